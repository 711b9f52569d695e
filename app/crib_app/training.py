"""What `crib train` and `crib exploit` share: their options, and showing a run as it goes."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from crib_app.output import console, note

if TYPE_CHECKING:
    from crib_training.running import Callbacks, Method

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
def in_view() -> Iterator["Callbacks"]:
    """Shows a run by a progress bar, or a line for each tenth in a log. Exits if it cannot go on."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    from crib_training.run_folder import RunStopped
    from crib_training.running import Callbacks

    stage = TextColumn("{task.fields[stage]}")
    columns = stage, BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}")
    bar = Progress(*columns, console=console(stderr=True), disable=not sys.stderr.isatty(), transient=True)
    task = bar.add_task("getting ready", total=1, stage="Training")
    logged: set[tuple[str, int]] = set()

    def watch(method: "Method") -> None:
        done = method.done
        label = f"Training ({method.stage})"
        minutes, seconds = divmod(round(method.seconds * (1 - done) / done), 60)
        speed = method.deals / method.seconds
        text = f"{method.deals:,} deals, {speed:,.0f} a second, {minutes}:{seconds:02} left"
        bar.update(task, completed=done, description=text, stage=label)
        tenth = (method.stage, int(10 * done))
        if bar.disable and done >= 0.1 and tenth not in logged:
            logged.add(tenth)
            note(f"{label} {done:.0%}: {text}")

    try:
        with contextlib.redirect_stdout(sys.stderr), contextlib.nullcontext() if bar.disable else bar:
            yield Callbacks(note, watch)
    except RunStopped as error:
        note(f"crib: {error}")
        raise typer.Exit(1) from None
