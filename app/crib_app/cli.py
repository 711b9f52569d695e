"""The `crib` command: its subcommands, and how each kind of failure ends."""

import contextlib
import functools
import importlib
import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, NoReturn

import typer

from crib_app.output import note, silence

COMMANDS = (
    *("play", "serve", "results", "score", "analyze", "review", "verify"),
    *("train", "eval", "tournament", "exploit", "exploitability", "benchmark", "solve"),
    *("baseline", "dataset", "bot", "tables"),
)
BAD_INPUT, INTERRUPTED = 2, 130

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


@app.callback(invoke_without_command=True)
def crib(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Train, evaluate and play cribbage agents.

    Example: crib eval net expected
    """
    if version:
        print(importlib.import_module("importlib.metadata").version("cribbage-rl"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main(args: Sequence[str] | None = None) -> NoReturn:
    _prepare_streams()
    try:
        with _ending_in_order():
            status = app(args, prog_name="crib", standalone_mode=False)
        sys.stdout.flush()
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    except BrokenPipeError:
        status = 1
    except MemoryError:
        note("crib: out of memory: ask for fewer games, rollouts or cores")
        status = 1
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "crib")
        status = _refuse(f"{error.format_message()}\nTry '{command} --help'.")
    except OSError as error:
        status = _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ValueError as error:
        from crib_env.errors import BadInput

        if not isinstance(error, BadInput):
            raise
        status = _refuse(str(error))
    finally:
        try:
            sys.stdout.flush()
        except OSError:
            silence(sys.stdout)
    sys.exit(status)


def _prepare_streams() -> None:
    """One that is closed gets the null device, which also keeps a run's files from taking its number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
            os.set_inheritable(getattr(sys, name).fileno(), True)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


@contextlib.contextmanager
def _ending_in_order() -> Iterator[None]:
    """SIGTERM and SIGHUP unwind as Ctrl-C does, so that bots are stopped and finished matches printed."""

    def end(number: int, _: object) -> NoReturn:
        # A second SIGTERM ends it at once. A closing terminal hangs up twice, and means it once.
        signal.signal(number, signal.SIG_DFL if number == signal.SIGTERM else signal.SIG_IGN)
        sys.exit(128 + number)

    names = ("SIGTERM", "SIGHUP", "SIGBREAK") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    heeded = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]  # not under nohup
    for number in heeded:
        signal.signal(number, end)
    try:
        yield
    finally:
        for number in heeded:
            signal.signal(number, signal.SIG_DFL)


def _refuse(message: str) -> int:
    note(f"crib: {message}")
    return BAD_INPUT


@functools.cache
def _announce_compiling() -> None:
    from crib_env.kernels.compiled import on_first_compile

    on_first_compile(lambda: note("Compiling for this machine. This happens once, and can take a minute."))


def _compiled(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def announced(**arguments: Any) -> None:
        _announce_compiling()
        command(**arguments)

    return announced


for _name in COMMANDS:
    _command = getattr(importlib.import_module(f"crib_app.commands.{_name}"), _name)
    # Counting a hand needs no compiled code, so it should not wait for the compiler to load.
    app.command(_name, short_help=(_command.__doc__ or "").partition("\n")[0])(
        _command if _name == "score" else _compiled(_command)
    )
