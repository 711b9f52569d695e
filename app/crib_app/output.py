"""Results go to stdout; notes and progress go to stderr. Rich is imported late, to keep `--help` quick."""

import contextlib
import json
import os
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

if TYPE_CHECKING:
    from rich.console import Console

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone.")]


def console(stderr: bool = False) -> "Console":
    """A console that prints text as it is, never as markup. Style with `rich.text.Text`."""
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    # A file has no width, so tables need not be squeezed into one.
    width = None if stream.isatty() else 160
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def note(text: str) -> None:
    """Nobody may be listening any more, which is no reason to stop working."""
    try:
        print(text, file=sys.stderr, flush=True)
    except OSError:
        silence(sys.__stderr__)


def silence(stream: TextIO | None) -> None:
    """Send whatever is still written to a broken stream nowhere. Python flushes it once more at exit."""
    with contextlib.suppress(OSError, ValueError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        if stream:
            os.dup2(nowhere.fileno(), stream.fileno())


@contextlib.contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar with the time left, on a terminal only. Yields a function that adds to the work done."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(
        *columns, console=console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda done: bar.advance(task, done)
