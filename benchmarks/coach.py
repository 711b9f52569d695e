"""How far the coach can be trusted: its chances against results, and its waits.

    python benchmarks/coach.py calibration --plot docs/images/calibration.png
    python benchmarks/coach.py waits
    python benchmarks/coach.py levels
    python benchmarks/coach.py cribs AVERAGES.csv

AVERAGES.csv is a published table, with the columns rank1, rank2, own_crib and opponent_crib.
"""

import argparse
import csv
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from crib_agents import Agent, load
from crib_agents.analysis import REVIEW_ROLLOUTS, analyze
from crib_agents.review import has_choice, review
from crib_env.deck.cards import RANKS
from crib_env.engine import reading
from crib_env.engine.game import Game
from crib_records.record import VERSION, Record
from crib_records.replay import RecordedGame

LATE = 100  # Both scores have reached this.
SURE = 0.97
EDGES = (0, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 1.001)

Calls = NDArray[np.float64]  # rows of the chance said, whether the game was won, and its number


def move_of(agent: Agent, game: Game) -> list[int]:
    return reading.cards_of(agent.choose(game.view(game.turn)[None])[0])


def late_calls(opponent: str, seed: int) -> Iterator[tuple[float, bool, int]]:
    """Seat 0 plays as `net` until the game is late, and then takes the coach's advice."""
    agents = load("net"), load(opponent, seed)
    for number in range(1 << 30):
        game, said = Game(seed=seed, number=number), []
        while not game.over:
            if game.deal_over:
                game.next_deal()
            if game.turn == 0 and min(game.scores) >= LATE and has_choice(view := game.view(0)):
                best = analyze(view, REVIEW_ROLLOUTS).moves[0]
                said.append(best.win_probability)
                cards = list(best.cards)
            else:
                cards = move_of(agents[game.turn], game)
            for card in cards:
                game.play(card)
        yield from ((chance, game.scores[0] == game.target, number) for chance in said)


def calibration(options: argparse.Namespace) -> None:
    found = {}
    for place, opponent in enumerate(options.opponents):
        calls = late_calls(opponent, options.seed + place)
        found[opponent] = np.array([next(calls) for _ in range(options.positions)], float)
    print("opponent, positions, mean said, won, sure calls, wrong, wrong by their own odds")
    for name, rows in (found | {"all": np.concatenate(list(found.values()))}).items():
        said, won = rows[:, 0], rows[:, 1]
        doubt = np.minimum(said, 1 - said)
        sure = doubt <= 1 - SURE
        wrong = int(((said > 0.5) != won)[sure].sum())
        means = f"{said.mean():.3f}, {won.mean():.3f}"
        print(f"{name}, {len(rows)}, {means}, {sure.sum()}, {wrong}, {doubt[sure].sum():.1f}")
    if options.save:
        np.savez(options.save, **found)
    if options.plot:
        plot(found).savefig(options.plot, dpi=130)


def plot(found: dict[str, Calls]) -> Figure:
    figure = Figure((5.6, 5.4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 100], [0, 100], color="0.75", linewidth=1)
    for (name, rows), marker in zip(found.items(), "os^Dv", strict=False):
        bins = [rows[np.digitize(rows[:, 0], EDGES) == number] for number in range(1, len(EDGES))]
        said, won = 100 * np.array([each[:, :2].mean(axis=0) for each in bins if len(each)]).T
        # The positions of one game share its result, so a bin is only as large as its games.
        games = np.array([len(set(each[:, 2])) for each in bins if len(each)])
        reach = 1.96 * np.sqrt(said * (100 - said) / games)
        axes.errorbar(said, won, reach, fmt=marker, markersize=5, elinewidth=0.7, label=f"against {name}")
    total = sum(map(len, found.values()))
    axes.set(
        xlabel="Chance that the coach gave (%)", ylabel="Games then won (%)", xlim=(-2, 102), ylim=(-2, 102)
    )
    axes.set_title(
        f"{total:,} positions with both scores at {LATE} or more\nBars are what luck alone allows, 95%",
        fontsize=11,
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return figure


def game_of(spec: str, players: int, number: int) -> RecordedGame:
    table = {"players": players, "target": 121, "names": list("ABCD")[:players], "seed": f"{number:032x}"}
    played, agent = RecordedGame(Record(version=VERSION, deals=[], **table)), load(spec)
    while not played.game.over:
        if played.game.deal_over:
            played.next_deal()
        played.move(move_of(agent, played.game))
    return played


def levels(options: argparse.Namespace) -> None:
    """What each level gives up in a decision, playing itself."""
    for spec in ("greedy", "guide", "expert", "net"):
        games = (review(game_of(spec, 2, number)) for number in range(options.games))
        costs = np.array([decision.cost for game in games for decision in game.decisions])
        print(
            f"{spec}: {costs.mean():.5f} +/- {1.96 * costs.std() / len(costs) ** 0.5:.5f} in {len(costs)}",
            flush=True,
        )


def waits(options: argparse.Namespace) -> None:
    """CPU time. Hints and reviews are of different games, so neither finds the other's work done."""
    for players in (2, 3, 4):
        hints, reviews = [], []
        for number in range(options.games + 1):
            played = game_of("guide", players, number)
            for turn in played.turns[: 2 * players] if number == 0 else ():
                analyze(turn.view, 32)  # as the table does when it starts
            if number % 2 == 0:
                start, clock = time.process_time(), time.monotonic()
                review(played)
                reviews.append(
                    f"{time.process_time() - start:.1f} s ({time.monotonic() - clock:.1f} by the clock)"
                )
                continue
            for turn in played.turns:
                if turn.seat == 0 and has_choice(turn.view):
                    start = time.process_time()
                    analyze(turn.view)
                    hints.append(time.process_time() - start)
        print(
            f"{players} players: {len(hints)} hints, median {np.median(hints):.2f} s, "
            f"slowest {max(hints):.2f} s; reviews {', '.join(reviews)}"
        )


def cribs(options: argparse.Namespace) -> None:
    with options.averages.open(newline="") as file:
        table = {(RANKS.index(row["rank1"]), RANKS.index(row["rank2"])): row for row in csv.DictReader(file)}
    for dealer, column in enumerate(("own_crib", "opponent_crib")):
        gaps, of_best = [], []
        for number in range(options.hands):
            position = {"seat": 0, "dealer": dealer, "scores": [0, 0]}
            hand = " ".join(
                f"{RANKS[card // 4]}{'CDHS'[card % 4]}" for card in reading.hand(Game(number=number).state, 0)
            )
            for move in analyze(position | {"hand": hand}, 30).moves:
                low, high = sorted(card // 4 for card in move.cards)
                gaps.append((move.crib_average or 0) - float(table[low, high][column]))
            of_best.append(gaps[-15])
        print(f"{column}: every throw {np.mean(gaps):+.3f}, the throw ranked first {np.mean(of_best):+.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    (command := commands.add_parser("calibration")).set_defaults(run=calibration)
    command.add_argument("--opponents", nargs="+", default=["guide", "expected", "expert"])
    command.add_argument("--positions", type=int, default=1200, help="against each")
    command.add_argument("--seed", type=int, default=0)
    command.add_argument("--plot", type=Path)
    command.add_argument("--save", type=Path, help="an .npz file for every call")
    (command := commands.add_parser("waits")).set_defaults(run=waits)
    command.add_argument("--games", type=int, default=2)
    (command := commands.add_parser("levels")).set_defaults(run=levels)
    command.add_argument("--games", type=int, default=16)
    (command := commands.add_parser("cribs")).set_defaults(run=cribs)
    command.add_argument("averages", type=Path)
    command.add_argument("--hands", type=int, default=300)
    chosen = parser.parse_args()
    chosen.run(chosen)
