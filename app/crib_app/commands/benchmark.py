import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from crib_app.commands.options import AGENT_HELP, Cores, Overwrite, Resume, Timeout
from crib_app.output import AsJson, console, note, progress


def benchmark(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=AGENT_HELP)],
    out: Annotated[Path, typer.Option(help="The JSON file for the result.")],
    minutes: Annotated[float, typer.Option(help="Leave out any part that would take longer.")] = 60.0,
    resume: Resume = False,
    overwrite: Overwrite = False,
    cores: Cores = None,
    timeout: Timeout = 60,
    as_json: AsJson = False,
) -> None:
    """Run the fixed benchmark, and write one file with every sample.

    It measures win rates against three baselines, exploitability in the full game, and exact exploitability
    on a short deck. It saves as it goes. If it is stopped, give the same command with --resume.

    Example: crib benchmark net --out net.json
    """
    from crib_env.formats.files import user_path
    from crib_training.arena.benchmark.protocol import benchmark_text, run_benchmark, write_benchmark
    from crib_training.arena.benchmark.report import print_benchmark
    from crib_training.arena.journal import check_new_file, journal_for
    from crib_training.arena.seating import seated

    check_new_file(out := user_path(out), overwrite)
    with (
        contextlib.redirect_stdout(sys.stderr),  # A user's agent may print.
        journal_for("benchmark", [agent, out.name], resume, overwrite, out.parent) as journal,
        seated([agent], 2, timeout) as (player,),
    ):
        found = run_benchmark(player, minutes=minutes, cores=cores, journal=journal, progress=progress)
        write_benchmark(out, found)
    if as_json:
        print(benchmark_text(found), end="")
    else:
        print_benchmark(found, console())
    note(f"The result is in {out}")
