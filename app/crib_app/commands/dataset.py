import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from crib_app.commands.options import Overwrite, Ranks
from crib_app.output import AsJson, print_json, progress

if TYPE_CHECKING:
    from crib_training.datasets.trajectories import Dataset

GAMES = 1000


def dataset(
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="An agent, as for crib eval, or a table's data folder.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .npz file to write.")],
    games: Annotated[int | None, typer.Option(help=f"How many an agent plays. [default: {GAMES}]")] = None,
    opponent: Annotated[
        str | None, typer.Option(metavar="AGENT", help="Its moves are left out. [default: self-play]")
    ] = None,
    reward: Annotated[str | None, typer.Option(help="win, skunk or points. [default: win]")] = None,
    players: Annotated[int | None, typer.Option(help="2, 3, or 4 in two partnerships. [default: 2]")] = None,
    target: Annotated[int | None, typer.Option(help="The score that wins: 121 or 61. [default: 121]")] = None,
    ranks: Ranks = None,
    seed: Annotated[int | None, typer.Option(help="The same seed deals the same cards. [default: 0]")] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write games as trajectories, for offline RL and imitation.

    An agent plays new games. A table's data folder gives those that people finished there.

    Example: crib dataset expert --games 1000 --out expert.npz
    """
    from crib_env.errors import BadInput
    from crib_env.formats.files import user_path
    from crib_training.arena.journal import check_new_file
    from crib_training.datasets.playing import played_dataset
    from crib_training.datasets.trajectories import write_dataset

    if (out := user_path(out)).suffix.lower() != ".npz":
        raise BadInput(f"--out must name a file that ends in .npz, not {out}")
    check_new_file(out, overwrite)
    given = dict(games=games, opponent=opponent, players=players, target=target, ranks=ranks, seed=seed)  # noqa: C408
    playing: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    left_out: Counter[str] = Counter()
    if folder := _data_folder(source):
        if playing:
            raise BadInput(
                f"--{next(iter(playing))} is for an agent, and {source} holds games already played"
            )
        arrays = _from_table(folder, reward or "win", left_out)
        about = {"source": "table"}
    else:
        playing = {"games": GAMES, "seed": 0} | playing
        with progress("Playing", playing["games"]) as advance:
            arrays = played_dataset(source, on_games=advance, reward=reward, **playing)
        about = {"source": source, **playing}
    write_dataset(out, arrays, about | {"reward": reward or ("points" if ranks else "win")})

    game_count = int(arrays["game"][-1]) + 1
    steps = len(arrays["game"])
    if as_json:
        print_json({"file": str(out), "games": game_count, "steps": steps, "left_out": left_out})
        return
    print(f"Wrote {steps:,} steps of {game_count:,} games to {out} ({out.stat().st_size / 1e6:.1f} MB)")
    if left_out:
        print(f"Left out: {_listed(left_out)}")


def _data_folder(source: str) -> Path | None:
    """The folder that `source` names, unless that is a run's folder or a folder of snapshots."""
    from crib_agents.loading import NAMES
    from crib_env.formats.files import user_path

    path = user_path(source)
    if source.strip().lower() in ("", *NAMES) or not os.path.exists(path):  # noqa: PTH110 (Path raises on odd text)
        return None
    if path.suffix == ".sqlite":
        return path.parent
    return path if path.is_dir() and not any(path.glob("*.safetensors")) else None


def _from_table(folder: Path, reward: str, left_out: Counter[str]) -> "Dataset":
    """Games that are left out are counted in `left_out`, by the reason."""
    from crib_app.table.archive import read_games
    from crib_env.errors import BadInput
    from crib_training.datasets.recorded import flaw_of, recorded_dataset

    games = []
    for game in read_games(folder):
        if game.deleted:
            left_out["deleted"] += 1
        elif game.handed_over:
            left_out["with a seat handed over"] += 1
        elif flaw := flaw_of(game.played):
            left_out[flaw] += 1
        else:
            games.append((game.played, game.people))
    if not games:
        raise BadInput(
            f"{folder} has no whole game to write" + (f": {_listed(left_out)}" if left_out else "")
        )
    return recorded_dataset(games, reward)


def _listed(left_out: Counter[str]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in left_out.most_common())
