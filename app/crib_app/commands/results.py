from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crib_app.output import AsJson, console, print_json

if TYPE_CHECKING:
    from crib_app.table.results import AgentRecord


def results(
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A table's data folder. [default: your data folder]")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Give each agent's record against people.

    Example: crib results --data table
    """
    from dataclasses import asdict

    from crib_app.table import results as counting
    from crib_app.table.archive import read_games
    from crib_training.arena.report import print_table

    found = counting.results(read_games(data))
    if as_json:
        print_json(asdict(found))
        return
    out = console()
    if found.agents:
        headings = ["Agent", "People", "Won", "Lost", "Win rate", "Less luck"]
        print_table(out, headings, [_row(record) for record in found.agents])
        out.print("Wins are the agent's, in finished games. Intervals are 95%.")
    else:
        out.print("Nobody has played an agent here.")
    for record in found.agents:
        if remarks := _remarks(record):
            out.print(f"{_title(record)}: {' '.join(remarks)}")
    if found.left_out:
        out.print(f"Left out: {', '.join(f'{games} {reason}' for reason, games in found.left_out.items())}.")


def _title(record: "AgentRecord") -> str:
    table = [f"{record.players} players"] * (record.players != 2) + ["to 61"] * (record.target == 61)
    return ", ".join([record.agent, *table])


def _rate(rate: float | None, interval: tuple[float, float] | None) -> str:
    return f"{rate:.1%} ({100 * interval[0]:.1f}-{100 * interval[1]:.1f})" if interval else "-"


def _row(record: "AgentRecord") -> list[str]:
    counts = map(str, (record.people, record.wins, record.losses))
    adjusted = _rate(record.adjusted.win_rate, record.adjusted.interval) if record.adjusted else "-"
    return [_title(record), *counts, _rate(record.win_rate, record.interval), adjusted]


def _remarks(record: "AgentRecord") -> list[str]:
    remarks = []
    if record.abandoned and record.with_abandoned:
        low, high = record.with_abandoned
        remarks += [
            f"{record.abandoned} abandoned, {record.abandoned_behind} with the person behind.",
            f"Counting them as lost, the win rate is {low:.1%}, and as won, {high:.1%}.",
        ]
    if record.resigned:
        remarks.append(f"{record.resigned} won by resignation.")
    if record.hinted:
        remarks.append(f"{record.hinted} played with hints.")
    if record.hinted and (unaided := record.without_hints):
        remarks.append(f"In the rest, the win rate is {_rate(unaided.win_rate, unaided.interval)}.")
    if record.in_progress:
        remarks.append(f"{record.in_progress} still being played.")
    return remarks
