"""What the end of the pegging is worth: the leaf values of every search.

`Leaves.of` counts a state's own cards, `Leaves.averaged` averages over the cards that one seat cannot see,
and a show table serves the searches that know only ranks.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core import options
from crib_agents.core.public_pegging import Play, needs_of
from crib_agents.core.rank_sets import Weights, cards_at, set_numbers
from crib_agents.core.win_table import MAX_NEED, WinProbs, WinTable, value_at_end
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.dealing import lowest_card, unseen_cards
from crib_env.engine.scoring import RankPoints, hand_points, rank_points
from crib_env.engine.short_deck import short_ranks
from crib_env.envs.rewards import lead_of
from crib_env.kernels.compiled import inlined, row_function
from crib_env.layout import Row, Rows

# The last axis of `Values`. WIN is the probability of winning or, with a short deck, the lead in points.
# STAKE is what is left to play for once that is settled: the lead, and the skunk.
# PEGGING is the lead before the show.
WIN, STAKE, PEGGING = range(3)
Values: TypeAlias = NDArray[np.float64]
# Pone's probability of winning once both hands are counted, by what pone and the dealer then still need.
ShowTable: TypeAlias = NDArray[np.float32]

SHOW_SCORES = 30  # A hand or a crib counts from 0 to 29.
# A skunk is half a win on the tables' scale, and early in a game a point is about a fortieth of one.
_POINTS_A_WIN = 40
# This share of a show table goes by the lead in points, so that a game which is decided is still played well.
_FOR_POINTS = 0.004


class Leaves(NamedTuple):
    """The tables that value a deal's end: the one that is played for, and one that counts skunks."""

    wins: WinTable
    stakes: WinTable

    def of(self, ends: Rows, seats: int | NDArray[np.int64]) -> Values:
        """(n, 3), for states whose pegging is over."""
        values = np.empty((len(ends), 3))
        tables = self.wins.values, int(self.wins.skunks), self.stakes.values, int(self.stakes.skunks)
        _count_out(ends.copy(), np.full(len(ends), seats), rank_points(), *tables, values)
        return values

    def averaged(self, view: Row, hand_probs: Weights, crib_probs: Weights) -> Callable[[Rows], Values]:
        """Two-handed, from the probability of each count of the other hand and of the crib, by its keep."""
        seat = int(view[at.VIEWER])
        if short_ranks(view):  # Nobody pegs out, so the show has no bearing on the pegging.
            return functools.partial(self.of, seats=seat)
        holes = int(view[at.TARGET]) + 1
        finals = np.repeat(view[None], holes**2, axis=0)
        finals[:, at.PHASE] = at.DEAL_OVER
        pone_and_dealer = at.SCORES + np.array([1 - view[at.DEALER], view[at.DEALER]])
        finals[:, pone_and_dealer] = np.indices((holes, holes)).reshape(2, -1).T
        by_scores = self.of(finals, seat).reshape(holes, holes, 3)
        own_points = int(show_points(cards_at(view[None], seat)[:, : at.KEPT], view[at.STARTER])[0])

        def leaf_values(ends: Rows) -> Values:
            keeps = set_numbers(cards_at(ends, 1 - seat)[:, : at.KEPT])
            values = np.zeros((len(ends), 3))
            _average_shows(ends, seat, own_points, keeps, hand_probs, crib_probs, by_scores, values)
            return values

        return leaf_values


def show_counts(states: Rows) -> NDArray[np.int64]:
    """(n, players + 1): what each hand counts, from pone's on, and then the crib."""
    counts = np.empty((len(states), states[0, at.PLAYERS] + 1), np.int64)
    _count_shows(states, rank_points(), counts)
    return counts


def hand_scores(view: Row, option: int) -> list[int]:
    """What the hand kept by a discard option counts with each possible starter."""
    dealt = options.dealt_cards(view)
    kept = options.kept_cards(dealt, *options.thrown_cards(view, dealt, option))
    starters = np.array([card for card in range(52) if not dealt >> card & 1])
    scores: list[int] = show_points(np.tile(kept, (len(starters), 1)), starters).tolist()
    return scores


def show_points(
    cards: NDArray[np.integer], starters: NDArray[np.integer] | int, crib: bool = False
) -> NDArray[np.int64]:
    """What each row of four cards counts in the show."""
    five = np.empty((len(cards), at.KEPT + 1), np.int8)
    five[:, : at.KEPT] = cards
    five[:, at.KEPT] = starters
    points = np.empty(len(cards), np.int64)
    _count_hands(five, crib, rank_points(), points)
    return points


def show_table(wins: WinProbs, crib_probs: Weights) -> ShowTable:
    """From a two-handed win table, and the probability of each count of the crib."""
    needs = np.arange(MAX_NEED + 1)
    after_crib = np.zeros((MAX_NEED + 1, MAX_NEED + 1))
    lead = 0.5 + (needs[None, 1:] - needs[1:, None]) / (2 * MAX_NEED)
    after_crib[1:, 1:] = (1 - _FOR_POINTS) * wins[:, :, 0, 1].T + _FOR_POINTS * lead  # Pone deals next.
    mean = sum(prob * after_crib[:, np.maximum(needs - points, 0)] for points, prob in enumerate(crib_probs))
    table = np.ascontiguousarray(mean, np.float32)
    table[0] = 1  # Pone counts first.
    return table


@inlined
@row_function
def pones_win_prob(table: ShowTable, play: Play, pones_hand: int, dealers_hand: int) -> float:
    """Once the pegging is over, with hands that count so much."""
    pone, dealer = needs_of(play)
    pone = max(pone - pones_hand * (dealer > 0), 0)
    win_prob: float = table[np.uint64(pone), np.uint64(max(dealer - dealers_hand, 0))]
    return win_prob


@row_function
def outcome(
    state: Row, seat: int, any_starter: bool, points: RankPoints, table: WinProbs, skunks: int
) -> tuple[float, float]:
    """A played-out deal's value to a seat, and its lead in points. This spoils the state.

    With `any_starter`, the show is averaged over every card that could have been cut.
    """
    if state[at.PHASE] != at.SHOWING:
        return value_at_end(table, skunks, state, seat), lead_of(state, seat)
    starters = 1 << state[at.STARTER] | (unseen_cards(state) if any_starter else 0)
    scores = state[at.SCORES], state[at.SCORES + 1], state[at.SCORES + 2], state[at.SCORES + 3]
    value = lead = 0.0
    shows = 0
    while starters:
        state[at.STARTER] = lowest_card(starters)
        state[at.SCORES], state[at.SCORES + 1], state[at.SCORES + 2], state[at.SCORES + 3] = scores
        rules.show(state, points)
        value += value_at_end(table, skunks, state, seat)
        lead += lead_of(state, seat)
        shows += 1
        starters &= starters - 1
    return value / shows, lead / shows


@row_function
def _count_out(
    ends: Rows,
    seats: NDArray[np.int64],
    points: RankPoints,
    wins: WinProbs,
    wins_skunks: int,
    stakes: WinProbs,
    stakes_skunks: int,
    values: Values,
) -> None:
    for i in range(len(ends)):
        seat = seats[i]
        values[i, PEGGING] = lead_of(ends[i], seat)
        win, lead = outcome(ends[i], seat, False, points, wins, wins_skunks)
        values[i, WIN] = lead if short_ranks(ends[i]) else win
        values[i, STAKE] = _POINTS_A_WIN * value_at_end(stakes, stakes_skunks, ends[i], seat) + lead


@row_function
def _average_shows(
    ends: Rows,
    seat: int,
    own_points: int,
    keeps: NDArray[np.int64],
    hand_probs: Weights,
    crib_probs: Weights,
    by_scores: Values,
    values: Values,
) -> None:
    target = len(by_scores) - 1
    for i in range(len(ends)):
        dealing = ends[i, at.DEALER] == seat
        values[i, PEGGING] = lead_of(ends[i], seat)
        win = stake = 0.0
        for their_points in range(SHOW_SCORES):
            if hand_probs[keeps[i], their_points] == 0:
                continue
            # Pone counts first, and nobody counts once the game is won.
            dealer = ends[i, at.SCORES + ends[i, at.DEALER]] + 0
            pone = ends[i, at.SCORES + 1 - ends[i, at.DEALER]] + 0
            if dealer < target:
                pone = min(pone + (their_points if dealing else own_points), target)
            for crib in range(SHOW_SCORES):
                prob = hand_probs[keeps[i], their_points] * crib_probs[keeps[i], crib]
                shown = crib + (own_points if dealing else their_points)
                final = min(dealer + shown * (pone < target), target)
                win += prob * by_scores[np.uint8(pone), np.uint8(final), WIN]
                stake += prob * by_scores[np.uint8(pone), np.uint8(final), STAKE]
        values[i, WIN] = win
        values[i, STAKE] = stake


@row_function
def _count_hands(five: Rows, crib: bool, table: RankPoints, points: NDArray[np.int64]) -> None:
    for i in range(len(five)):
        points[i] = hand_points(table, five[i, 0], five[i, 1], five[i, 2], five[i, 3], five[i, 4], crib)


@row_function
def _count_shows(states: Rows, table: RankPoints, counts: NDArray[np.int64]) -> None:
    for i in range(len(states)):
        players = states[i, at.PLAYERS]
        for turn in range(players + 1):
            a, b, c, d = rules.shown_cards(states[i], turn)
            counts[i, turn] = hand_points(table, a, b, c, d, states[i, at.STARTER], turn == players)
