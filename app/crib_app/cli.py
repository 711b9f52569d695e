"""The `crib` command: its subcommands, and how each kind of failure ends."""

import functools
import importlib
import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NoReturn

import typer

from crib_app.output import note

COMMANDS = (
    *("play", "score", "analyze", "review", "verify"),
    *("train", "eval", "tournament", "exploit", "bot", "tables"),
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
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        status = app(args, prog_name="crib", standalone_mode=False)
        sys.stdout.flush()
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more at exit.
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
    sys.exit(status)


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
