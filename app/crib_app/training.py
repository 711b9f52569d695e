"""What `crib train` and `crib exploit` share: their options, and showing a run as it goes."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from crib_app.output import console, note

if TYPE_CHECKING:
    from crib_training.running import Method, Onlookers

Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The run's folder. [default: a new one in runs/]")
]
Minutes = Annotated[float | None, typer.Option(help="Train for this long, not counting compiling.")]
Resume = Annotated[bool, typer.Option("--resume", help="Carry on the run in DIR, or the latest in runs/.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one of the config's settings.")
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="local|ADDRESS", help="Play the deals on Ray: started here, or your own."),
]


def changes_asked(settings: list[str] | None, **flags: object) -> dict[str, Any]:
    """Changes to a config: those of --set, and then the flags that were given."""
    from crib_training.selfplay.config import parse_settings

    return parse_settings(settings or []) | {key: value for key, value in flags.items() if value is not None}


@contextlib.contextmanager
def in_view() -> Iterator["Onlookers"]:
    """Shows a run by a progress bar, or a line for each tenth in a log. Exits if it cannot go on."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    from crib_training.run_folder import RunStopped
    from crib_training.running import Onlookers

    columns = TextColumn("Training"), BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}")
    bar = Progress(*columns, console=console(stderr=True), disable=not sys.stderr.isatty(), transient=True)
    task, tenths_told = bar.add_task("getting ready", total=1), set()

    def watch(method: "Method") -> None:
        deals, seconds, done = method.deals, method.seconds, method.done
        minutes_left, seconds_left = divmod(round(seconds * (1 - done) / done), 60)
        text = f"{deals:,} deals, {deals / seconds:,.0f} a second, {minutes_left}:{seconds_left:02} left"
        bar.update(task, completed=done, description=text)
        if bar.disable and done >= 0.1 and int(10 * done) not in tenths_told:
            tenths_told.add(int(10 * done))
            note(f"Training {done:.0%}: {text}")

    try:
        with contextlib.redirect_stdout(sys.stderr), contextlib.nullcontext() if bar.disable else bar:
            yield Onlookers(note, watch)
    except RunStopped as error:
        note(f"crib: {error}")
        raise typer.Exit(1) from None
