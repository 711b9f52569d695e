"""The solver's values near the end, against the real rules with real cards."""

import itertools
import math

import numpy as np
import pytest

from crib_agents.core.keeps import deal_behind, discard_view
from crib_agents.core.leaves import SHOW_SCORES, WIN, show_points, show_table
from crib_agents.core.probs import option_moves
from crib_agents.core.public_pegging import DEALER, PONE
from crib_agents.core.rank_sets import cards_at, set_numbers
from crib_agents.core.rollouts import make_moves
from crib_agents.network.net import ShippedNet
from crib_agents.search.evaluation import leaves_of
from crib_agents.solving import cfr
from crib_agents.solving.model import Endgame, Model, Opening, game_after, holding
from crib_agents.solving.payoffs import stakes_of
from crib_agents.solving.priors import Start, buckets_of, points_of_ranks, ways_in_order
from crib_agents.solving.solutions import Solution
from crib_env import layout as at
from crib_env.deck.cards import parse_cards
from crib_env.engine.views import mover_views

NET = ShippedNet().network(2)
(STARTER,) = parse_cards("8S")
LEAD, REPLY = 3, 6  # a four and a seven
# One hand for each bucket. Pone has nothing in suits, nobs, a flush, and a flush with the starter.
PONES = ["4C 2D 9C JD  AH QH", "4C 2D 9C JS  AH QH", "4C 2C 9C JC  AH QH", "4S 3S 6S TS  AH QH"]
# The dealer's differ in their flushes and in their cribs.
DEALERS = ["7H 3H 5D KD  2H TH", "7H 3H 5H KH  2H TH", "7D 6D 9D TD  5C 5S", "7D AD 4D 8H  QC QD"]


def cards_of(text):
    kept, thrown = text.split("  ")
    return np.int8(sorted(parse_cards(kept)) + sorted(parse_cards(thrown)))


HANDS = np.array([[cards_of(text) for text in texts] for texts in (PONES, DEALERS)])


def solved(needs):
    """The game of those hands, each with a weight of 1 for each way to deal its ranks."""
    kept = HANDS[:, :, :4]
    extras = [show_points(hands, STARTER) - points_of_ranks(hands // 4, STARTER // 4) for hands in kept]
    cribs = show_points(np.hstack(HANDS[:, :, 4:]), STARTER, crib=True)
    shows = [show_table(NET.table.values, np.eye(SHOW_SCORES)[points]) for points in extras[DEALER] + cribs]
    shows = np.array([[table[(np.arange(122) - own).clip(min=0)] for table in shows] for own in extras[PONE]])
    assert extras[PONE].tolist() == [0, 1, 4, 5] and len(set(extras[DEALER] + cribs)) == 4
    ranges = np.float32(
        [
            holding(first)[0][:, None] == set_numbers(hands)
            for first, hands in zip((LEAD, REPLY), kept, strict=True)
        ]
    )
    opening = Opening(Start(*needs, STARTER // 4), LEAD, REPLY)
    game = game_after(opening, stakes_of(needs, shows), ranges.reshape(-1, cfr.BUCKETS))
    return game, cfr.solve(game, 200)


def opened(needs, hands):
    """The state after the lead and the reply, and the ways to deal the six ranks still held."""
    state = discard_view([121 - need for need in needs], DEALER, PONE)[None]
    state[:, [at.PHASE, at.VIEWER, at.STARTER, at.HELD, at.HELD + 1]] = at.PLAYING, at.NONE, STARTER, 4, 4
    for seat in (PONE, DEALER):
        cards_at(state, seat)[:] = HANDS[seat, hands[seat]]
    for seat, first in ((PONE, LEAD), (DEALER, REPLY)):
        card = next(card for card in cards_at(state, seat)[0] if card // 4 == first)
        make_moves(1, state, np.int8([[card, at.NONE]]))
    held = np.bincount(
        np.hstack([cards_at(state, seat)[0, :3] for seat in (PONE, DEALER)]) // 4, minlength=13
    )
    left = 4 - np.bincount([STARTER // 4, LEAD, REPLY], minlength=13)
    return state, math.prod(map(math.perm, left, held))


def after(state, option):
    later = state.copy()
    make_moves(1, later, option_moves(mover_views(state))[:, option].copy())
    return later


def best_against(solution, seat, worlds):
    """A seat's most wins with one hand. Its worlds look alike to it: (state, weight, other's bucket)."""
    wins, own_turns, by_card = 0.0, {}, {}
    for state, weight, bucket in worlds:
        if state[0, at.PHASE] != at.PLAYING:
            wins += weight * leaves_of(NET).of(state, seat)[0, WIN]
        elif state[0, at.TURN] == seat:
            own_turns.setdefault(state[0, at.COUNT], []).append((state, weight, bucket))
        else:
            view = mover_views(state)
            moves = option_moves(view)[0, :4, 0]
            probs = solution.look_up(view, np.array([bucket]))[0]
            if not probs.any():  # Past the tree it has one card, or plays alone.
                tried = ([(after(state, option), weight, bucket)] for option in np.flatnonzero(moves >= 0))
                probs[
                    np.flatnonzero(moves >= 0)[
                        np.argmin([best_against(solution, seat, one) for one in tried])
                    ]
                ] = 1
            for option in np.flatnonzero(probs):
                seen = state[0, at.COUNT], moves[option] // 4
                by_card.setdefault(seen, []).append(
                    (after(state, option), weight * probs[option] / probs.sum(), bucket)
                )
    for alike in own_turns.values():
        options = np.flatnonzero(option_moves(mover_views(alike[0][0]))[0, :4, 0] >= 0)
        wins += max(
            best_against(solution, seat, [(after(state, option), *rest) for state, *rest in alike])
            for option in options
        )
    return wins + sum(best_against(solution, seat, alike) for alike in by_card.values())


@pytest.mark.slow
@pytest.mark.parametrize("needs", [(3, 4), (6, 3), (8, 15), (13, 17)])
def test_its_value_is_what_brute_force_finds_with_flushes_nobs_and_throws(needs):
    game, strategy = solved(needs)
    solution = Solution.of(game, strategy)
    deals = {hands: opened(needs, hands) for hands in itertools.product(range(4), repeat=2)}
    ways = sum(weight for _, weight in deals.values())
    best = [0.0, 0.0]
    for seat, own in itertools.product((PONE, DEALER), range(4)):
        worlds = [(*deal, hands[1 - seat]) for hands, deal in deals.items() if hands[seat] == own]
        best[seat] += best_against(solution, seat, worlds) / ways
    # Payoffs are less a constant, which a dealer that has pegged out is paid in full.
    stakes = game.pay._stakes
    value = cfr.value_of(game, strategy, PONE) / ways - stakes.payoffs[PONE][-1, 0]
    assert 0.02 < value < 0.98
    assert [best[PONE], 1 - best[DEALER]] == pytest.approx([value, value], abs=0.001)


@pytest.mark.slow
def test_its_ranges_and_cribs_are_those_of_real_deals_at_that_score():
    start = Start(4, 9, STARTER // 4)
    known = discard_view((117, 112), DEALER, PONE)
    known[at.STARTER] = STARTER
    states = deal_behind(known, 40_000, 0)
    for _ in (PONE, DEALER):
        make_moves(len(states), states, NET.choose(mover_views(states)))
    prior, banded = (Model(NET, endgame=Endgame(real_ranges=need)).prior(start) for need in (60, 0))
    buckets = []
    for seat in (PONE, DEALER):
        states[:, at.TURN] = seat
        buckets.append(buckets_of(prior.buckets, mover_views(states)))
        weights = prior.weights[seat] * ways_in_order(start.starter)[:, None]
        assert weights.sum(axis=0) / weights.sum() == pytest.approx(
            np.bincount(buckets[seat]) / len(states), abs=0.02
        )

    # What the dealer counts besides its ranks, by pone's throw and by its own bucket.
    kept = cards_at(states, DEALER)[:, :4]
    cribs = np.hstack([cards_at(states, seat)[:, 4:] for seat in (PONE, DEALER)])
    extras = show_points(kept, STARTER) - points_of_ranks(kept // 4, start.starter)
    extras += show_points(cribs, STARTER, crib=True)
    for pones, dealers in np.ndindex(2, 4):
        real = np.bincount(
            extras[(buckets[PONE] == pones) & (buckets[DEALER] == dealers)], minlength=SHOW_SCORES
        )
        table = show_table(NET.table.values, real / real.sum())
        assert prior.shows[pones, dealers, 3, 1:12] == pytest.approx(table[3, 1:12], abs=0.06)
    poor, rich = prior.shows[:2, :, 3, 5]
    assert poor[0] > poor[3] + 0.2 and poor[0] > rich[0] + 0.05
    assert not np.allclose(prior.weights.sum(axis=2), banded.weights.sum(axis=2), atol=0.1)
