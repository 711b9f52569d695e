"""What each part of the solver's endgame is worth: what a best response takes with it and without.

    python benchmarks/solver.py --standings 6

The response is exact, but within the solver's own fullest model of the pegging. Figures are in pp of win
rate over a game, from the deals that begin with a side past 90.
"""

import argparse
import contextlib
import math
from concurrent.futures import Executor, ThreadPoolExecutor
from unittest import mock

import numpy as np

from crib_agents.core.public_pegging import DEALER, PONE
from crib_agents.core.rank_sets import MOST_HANDS, Weights
from crib_agents.features.sparse import Floats
from crib_agents.network.lookahead import LEADING
from crib_agents.solving import cfr, whole_play
from crib_agents.solving.model import Endgame, Model, Opening, any_card, game_after, holding
from crib_agents.solving.priors import Prior, Start, ways_in_order
from crib_agents.solving.solutions import Solutions
from crib_agents.solving.solver import ITERATIONS, SolverAgent
from crib_agents.solving.tree import SETS
from crib_env import layout as at
from crib_env.kernels.devices import usable_cores
from crib_training.arena.best_response.scores import draw_scores

SHIPPED, CUT_SHORT = "All three", "Cut short after five iterations, as a slow machine's table may be"
VARIANTS = {
    SHIPPED: Endgame(),
    CUT_SHORT: Endgame(),
    "Without its own flush, nobs and throw": Endgame(buckets=0),
    "Without the real ranges": Endgame(real_ranges=0),
    "Without solving the first two cards": Endgame(first_cards=0),
    "None": Endgame(0, 0, 0),
}
LATE = 91
KEEPS, OPTIONS = np.array([holding(rank) for rank in range(13)]).transpose(1, 0, 2)


def first_cards(model: Model, start: Start, solutions: Solutions) -> Floats:
    """By the lead (or LEADING), the keep, the option and the bucket."""
    if model.endgame.solves_first_cards(start):
        probs = np.array([solutions.solve_first(lead) for lead in range(LEADING + 1)])
    else:
        probs = np.array([model.first_probs(start, lead) for lead in (*range(13), None)])[..., None]
    probs = for_every_bucket(probs[..., : model.prior(start).buckets.max() + 1])
    probs /= probs.sum(axis=2, keepdims=True).clip(min=1e-9)
    return probs


def for_every_bucket(probs: np.ndarray) -> Floats:
    return np.broadcast_to(probs, (*probs.shape[:-1], cfr.BUCKETS)).astype(np.float32, order="C")


def taken_in_a_deal(model: Model, start: Start, real: Prior, pool: Executor) -> float:
    """By a best response in the pegging, on average over both seats."""
    solutions = Solutions(model, start, ITERATIONS)
    probs = first_cards(model, start, solutions)
    weights = real.weights[[DEALER] * 13 + [PONE]]
    laying = (weights[:, :, None] * probs)[:, KEEPS, OPTIONS]
    left = 4 - (np.arange(13) == start.starter)
    stakes = real.stakes()

    def values_after(cards: tuple[int, ...]) -> Weights:
        """By whether the seat responds, the seat, the set and the bucket."""
        lead, reply = cards
        ranges = np.concatenate([laying[LEADING, lead], laying[lead, reply]])
        game = game_after(Opening(start, lead, reply), stakes, ranges)
        strategy = cfr.playing(game, for_every_bucket(solutions.solve(lead, reply).probs))
        values = [
            sum(cfr.first_values(game, strategy, seat, responding) for seat in (PONE, DEALER))
            for responding in (False, True)
        ]
        found: Weights = np.array(values, np.float64) * left[lead] * (left[reply] - (lead == reply))
        return found.reshape(2, 2, SETS, cfr.BUCKETS)

    found = np.array(list(pool.map(values_after, np.ndindex(13, 13))))
    found = np.moveaxis(found.reshape(13, 13, *found.shape[1:]), (2, 3), (0, 1))
    own, responding = values = np.zeros((2, LEADING + 1, MOST_HANDS, at.KEPT, cfr.BUCKETS))
    values[:, LEADING, KEEPS, OPTIONS] = found[:, PONE].sum(axis=2)
    values[:, :LEADING, KEEPS, OPTIONS] = found[:, DEALER]
    best = np.where(any_card()[:, :, None] > 0, responding, -np.inf).max(axis=2)
    gains = (best - (own * probs).sum(axis=2)) * weights
    # Both whole ranges, less the pairs of hands that share a card.
    deals = (
        (real.weights.sum(axis=2) @ ways_in_order(start.starter)).prod() * math.comb(47, 4) / math.comb(51, 4)
    )
    return float(gains.sum() / deals / 2)


def cut_short(iterations: int) -> contextlib.AbstractContextManager[object]:
    efforts = {name: getattr(whole_play, name) for name in ("FROM_THE_LEAD", "FROM_THE_REPLY")}
    shorter = {name: effort._replace(iterations=iterations) for name, effort in efforts.items()}
    return mock.patch.dict(vars(whole_play), shorter)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--standings", type=int, default=6, help="about how many late scores to solve at")
    parser.add_argument("--seed", type=int, default=2071)
    given = parser.parse_args()
    fullest = SolverAgent().model
    network = fullest.net.trunk
    draws = draw_scores(network.choose, network.table.values, 600, round(1.6 * given.standings), given.seed)
    late = [drawn for drawn in draws if max(drawn.scores) >= LATE]
    starters = np.random.default_rng(given.seed).integers(13, size=len(late)).tolist()
    starts = [
        Start(121 - one.scores[0], 121 - one.scores[1], rank)
        for one, rank in zip(late, starters, strict=True)
    ]
    scales = np.array([100 * drawn.deals * len(late) / len(draws) for drawn in late])
    print("Needs:", ", ".join(f"{start.pone_need}-{start.dealer_need}" for start in starts))
    taken = {}
    with ThreadPoolExecutor(usable_cores()) as pool:
        for name, endgame in VARIANTS.items():
            model = Model(fullest.net, endgame=endgame)
            with cut_short(5) if name == CUT_SHORT else contextlib.nullcontext():
                taken[name] = scales * [
                    taken_in_a_deal(model, start, fullest.prior(start), pool) for start in starts
                ]
            worse = (taken[name] > taken[SHIPPED]).sum()
            print(
                f"{name}: {taken[name].mean():.2f}, and worse at {worse} of {len(starts)} scores", flush=True
            )


if __name__ == "__main__":
    main()
