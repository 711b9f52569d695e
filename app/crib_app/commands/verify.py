from pathlib import Path
from typing import Annotated

import typer

from crib_app.output import AsJson, print_json

_LEAST_DIGITS = 12


def verify(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A game's record, as the table exports it.")],
    seen: Annotated[
        str | None,
        typer.Option("--hash", metavar="HEX", help="The hash shown before the game, or its first 12 digits."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check that a game's cards came from the seed that was sealed before it. Exits 1 if they did not.

    Example: crib verify game.json --hash 3f9a1c07be52
    """
    import re

    from crib_env.errors import BadInput
    from crib_records.record import read_record
    from crib_records.replay import RecordedGame, shuffle_fault

    seen = None if seen is None else "".join(seen.lower().split())
    if seen is not None and not re.fullmatch(f"[0-9a-f]{{{_LEAST_DIGITS},64}}", seen):
        raise BadInput(f"--hash takes from {_LEAST_DIGITS} to 64 hexadecimal digits, not {seen!r:.80}")
    record = read_record(file)
    fault = shuffle_fault(record)
    finished = None
    if fault is None:
        finished = RecordedGame(record).game.over
        if seen and not str(record.seed_hash).startswith(seen):
            fault = f"the record's hash is {record.seed_hash}, not the {seen} that you were shown"
    if as_json:
        shuffle = {"seed": record.seed, "seed_hash": record.seed_hash}
        print_json({"verified": fault is None, "fault": fault, "finished": finished} | shuffle)
    elif fault:
        print(f"Not verified: {fault}.")
    else:
        print(f"Verified: the moves are legal, and every deal follows from the seed {record.seed},")
        print(f"whose SHA-256 is {record.seed_hash}.")
        if not finished:
            stops = f"in deal {len(record.deals)}" if record.deals else "before the first deal"
            print(f"But the record is unfinished: it stops {stops}, and nobody has won.")
    if fault:
        raise typer.Exit(1)
