"""Solve the whole two-handed play, far from the end of a game, for the solver's first two cards.

    python -m crib_training.openings solver-openings.safetensors

Each round solves all 169 openings at one score and starter. That values every first card of every hand, and
the corrections move towards those values by a running mean, as in smoothed fictitious play.
"""

import argparse
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from crib_agents.core.keeps import discard_view, ways_to_deal
from crib_agents.core.public_play import DEALER, PONE
from crib_agents.core.ranges import MOST_HANDS, Hands, Weights, possible_hands, rank_sets
from crib_agents.core.tensor_files import checksum
from crib_agents.core.win_table import point_scale
from crib_agents.network.lookahead import LEADING
from crib_agents.network.net import NetAgent, ShippedNet
from crib_agents.solving import cfr
from crib_agents.solving.model import Model, Opening, holding
from crib_agents.solving.opener import FILES, SHAPE, WHOLE_FROM, Corrections
from crib_env import layout as at
from crib_env.kernels.compiled import row_function
from crib_env.kernels.devices import usable_cores

ROUNDS = 13
_ITERATIONS = 10
_SETS = SHAPE[2]


def rounds(net: NetAgent, count: int, seed: int = 0) -> Iterator[tuple[Corrections, list[float]]]:
    """After each round: the corrections, and the points that each seat's first card gave up before it."""
    corrections, chance = np.zeros(SHAPE, np.float32), np.random.default_rng(seed)
    model, totals, counts = Model(net, corrections=corrections), np.zeros(SHAPE), np.ones(SHAPE)
    for starter in np.resize(chance.permutation(13), count).tolist():
        need = int(chance.integers(WHOLE_FROM + 10, 105))
        needs = need, need + int(chance.integers(-2, 10))
        values, regrets = _solved_values(model, needs, starter), np.zeros((2, 2))
        for lead in range(LEADING + 1):
            seat, opening = PONE if lead == LEADING else DEALER, Opening(*needs, starter, lead % LEADING, 0)
            errors, regret = _errors(model, opening, seat, values[lead])
            totals[lead] += np.nan_to_num(errors)
            counts[lead] += ~np.isnan(errors)
            regrets[seat] += regret
        corrections[:] = totals / counts
        yield corrections, (regrets[:, 0] / regrets[:, 1]).tolist()


def _solved_values(model: Model, needs: tuple[int, int], starter: int) -> Weights:
    """In points, shaped like the corrections. NaN where a hand cannot be held."""

    def solved(opening: Opening) -> Weights:
        """By seat: each hand's value, summed over the other's range, and the weight of that range."""
        game, found = model.game(opening), np.zeros((2, 2, _SETS))
        strategy, left = cfr.solve(game, _ITERATIONS), 4 - np.bincount(opening[2:], minlength=13)
        for seat in (PONE, DEALER):
            cfr.value_of(game, strategy, seat)
            found[seat, 0] = strategy.values[seat * _SETS :][:_SETS]
            _weigh_others(possible_hands()[3], left, game.ranges[(1 - seat) * _SETS :], found[seat, 1])
        found[PONE] *= model.weights_of(opening, DEALER).sum() * (left[opening.reply] + 1)
        return found

    with ThreadPoolExecutor(usable_cores()) as pool:
        openings = [Opening(*needs, starter, lead, reply) for lead, reply in np.ndindex(13, 13)]
        found = np.array(list(pool.map(solved, openings))).reshape(13, 13, 2, 2, _SETS)
    sums = np.concatenate([found[:, :, DEALER], found[None, :, :, PONE].sum(axis=2)])
    start = discard_view((121 - needs[PONE], 121 - needs[DEALER]), DEALER, PONE)
    worth, _ = point_scale(model.net.table.values, start, PONE)
    values: Weights = sums[:, :, 0] / np.where(sums[:, :, 1] > 0, sums[:, :, 1], np.nan) / worth
    return values


def _errors(model: Model, opening: Opening, seat: int, solved: Weights) -> tuple[Weights, Weights]:
    """Solved values less the network's, each against its hand's mean; and the regret with its weight."""
    keeps, ranks = np.arange(MOST_HANDS), rank_sets(at.KEPT)
    by_rank = np.full((MOST_HANDS, 13), np.nan)
    for rank in range(13):
        by_rank[holding(rank), rank] = solved[rank]
    views, possible = model.views(opening, seat, keeps)
    possible &= ~np.isnan(by_rank[keeps[:, None], ranks]).any(axis=1)
    keeps, ranks, views = keeps[possible], ranks[possible], views[possible]
    values, odds = by_rank[keeps[:, None], ranks], model.opener.odds(views)[:, : at.KEPT]
    is_open = np.diff(ranks, prepend=-1) > 0
    errors = values - model.net.values(views)[:, : at.KEPT]
    errors -= np.mean(errors, axis=1, where=is_open, keepdims=True)
    by_rank[:] = np.nan
    by_rank[keeps[is_open.nonzero()[0]], ranks[is_open]] = errors[is_open]
    weights = (model.keep_rates(seat, opening) * ways_to_deal(at.KEPT))[keeps]
    regret = np.array([weights @ (values.max(axis=1) - (odds * values).sum(axis=1)), weights.sum()])
    return np.array([by_rank[holding(rank), rank] for rank in range(13)]), regret


@row_function
def _weigh_others(hands: Hands, left: Hands, others: cfr.Vector, weights: Weights) -> None:
    """For each hand, the other's range, times the ways to deal both from the cards `left` of each rank."""
    copies = 0
    for rank in range(13):
        copies |= left[rank] << 4 * rank
    for own in range(_SETS):
        for other in range(_SETS):
            cards, unseen, ways = hands[own] << 12 | hands[other], copies, others[other] * 1.0
            while cards and ways:
                shift = 4 * ((cards & 15) - 1)
                ways, unseen, cards = ways * (unseen >> shift & 15), unseen - (1 << shift), cards >> 4
            weights[own] += ways


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    given = parser.parse_args()
    if given.rounds < 1 or given.out.is_dir() or not given.out.parent.is_dir():
        parser.error("--rounds must be above 0, and out a file in a folder that exists")
    for done, (corrections, (lead, reply)) in enumerate(rounds(ShippedNet().network(2), given.rounds), 1):
        tensors = {"corrections": corrections.astype(np.float16)}
        FILES.write(given.out, {"crc32": checksum(tensors.values()), "rounds": done}, tensors)
        print(f"Round {done}: the lead gave up {lead:.3f} points, and the reply {reply:.3f}", flush=True)


if __name__ == "__main__":
    main()
