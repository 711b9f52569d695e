import tempfile
from pathlib import Path
from typing import Annotated

import typer

from crib_app.commands.options import Overwrite, Seed
from crib_app.output import AsJson, print_json, progress

LEAST_EFFORT = 0.001
MOST_EFFORT = 20


def tables(
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The file to write, or a folder to put it in.")
    ] = Path("expert-tables.safetensors"),
    seed: Seed = 0,
    effort: Annotated[
        float, typer.Option(help="Scales the number of deals. The shipped tables took 1.")
    ] = 1.0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Remake the expert's tables from its own play, for two, three and four players.

    The defaults made the shipped file. Example: crib tables --out my-tables.safetensors --seed 1
    """
    from crib_agents.expert.fitting import STEPS, fit_tables
    from crib_agents.expert.tables import FILE_NAME, read_header, write_tables
    from crib_env.engine.checks import PLAYER_COUNTS
    from crib_env.errors import BadInput
    from crib_env.formats.files import user_path

    if not LEAST_EFFORT <= effort <= MOST_EFFORT:
        raise BadInput(f"--effort must be from {LEAST_EFFORT} to {MOST_EFFORT}, not {effort}")
    out = user_path(out)
    if out.suffix != ".safetensors" and not out.is_file():
        out /= FILE_NAME
    # Find out about a bad path before the work, not after it.
    if out.exists():
        try:
            read_header(out)
        except BadInput:
            raise BadInput(
                f"{out} exists and does not hold the expert's tables: choose another --out"
            ) from None
        if not overwrite:
            raise BadInput(f"{out} exists: choose another --out, or add --overwrite to replace it")
    out.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=out.parent).close()

    with progress("Fitting", STEPS * len(PLAYER_COUNTS)) as advance:
        fitted = {players: fit_tables(players, seed, effort, advance) for players in PLAYER_COUNTS}
    write_tables(out, fitted, seed=seed, effort=effort)
    if as_json:
        print_json({"file": str(out), "bytes": out.stat().st_size, "seed": seed, "effort": effort})
    else:
        print(f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB)")
