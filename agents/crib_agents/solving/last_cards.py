"""Who pegs what, once neither seat holds over two cards, for every two hands and at any score.

Where a seat still has a choice, it lays the card that gains most points against any hand at all. That is
exact when the other has no cards. Points of the pegging with the same future share a table.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.public_pegging import (
    DEALER,
    PONE,
    Play,
    before_the_lead,
    lay,
    needs_of,
    ranks_that_fit,
    say_go,
)
from crib_agents.core.rank_sets import rank_sets
from crib_env import layout as at
from crib_env.engine.bits import rank_at
from crib_env.engine.scoring import rank_pips
from crib_env.kernels.compiled import inlined, row_function

MOST_HELD = 2
HANDS = 1, 13, 91  # by the cards held
GO = 13
MOST_PEGGED = 31  # Nobody can peg so many points in a deal.
# An *outcome* is the points that are pegged, in order. Its columns are the first seat to score, the points
# that it makes before the other scores, the outcome after those, and pone's points less the dealer's.
SCORER, POINTS, REST, MARGIN = range(4)
_MOST_OUTCOMES = 1 << 15
_FAR = 1000  # a need that is never met


class LastCards(NamedTuple):
    keys: NDArray[np.int64]  # ascending: `key_of` each point of the pegging
    starts: NDArray[np.int64]  # of each one's table
    tables: NDArray[np.uint16]  # [pone's hand, the dealer's hand]: the number of the outcome
    outcomes: NDArray[np.int64]  # Number 0 is no points, and each comes after its REST.


class _Outcomes(NamedTuple):
    rows: NDArray[np.int64]
    longer: NDArray[np.uint16]  # [rest, scorer, points]: its number, or 0 if it has none yet
    used: NDArray[np.int64]


@functools.cache
def last_cards() -> LastCards:
    keys = _reachable_keys()
    sizes, stages = np.empty((2, len(keys)), np.int64)
    _measure(keys, sizes, stages)
    found = _Outcomes(
        np.zeros((_MOST_OUTCOMES, 4), np.int64),
        np.zeros((_MOST_OUTCOMES, 2, MOST_PEGGED + 1), np.uint16),
        np.ones(1, np.int64),
    )
    last = LastCards(keys, sizes.cumsum() - sizes, np.zeros(sizes.sum(), np.uint16), found.rows)
    order = np.argsort(stages, kind="stable")
    _fill(last, order[sizes[order] > 0], rank_sets(2), found)
    return last._replace(outcomes=found.rows[: found.used[0]].copy())


@inlined
@row_function
def table_of(last: LastCards, play: Play) -> int:
    """Where the table for this point of the pegging starts."""
    start: int = last.starts[np.searchsorted(last.keys, _key_of(play))]
    return start


@inlined
@row_function
def held_by(play: Play, seat: int) -> int:
    return play.held if play.seat == seat else play.other_held


def _reachable_keys() -> NDArray[np.int64]:
    keys = frontier = np.array([_key_of(before_the_lead(_FAR, _FAR))])
    while len(frontier):
        after = np.empty((len(frontier), GO + 1), np.int64)
        _next_keys(frontier, after)
        frontier = np.setdiff1d(after, keys)
        keys = np.union1d(keys, frontier)
    return keys


@row_function
def _key_of(play: Play) -> int:
    """All that decides the points to come, as one number."""
    key = _live_history(play)
    key = key << 5 | play.total
    key = (key << 3 | play.held) << 3 | play.other_held
    return ((key << 1 | play.seat) << 1 | play.laid_last) << 1 | play.other_passed


@row_function
def _play_of(key: int) -> Play:
    seat, laid_last, passed = key >> 2 & 1, key >> 1 & 1, key & 1
    return Play(
        seat, key >> 9 & 31, key >> 14, laid_last, passed, key >> 6 & 7, 0, _FAR, key >> 3 & 7, 0, _FAR
    )


@row_function
def _live_history(play: Play) -> int:
    """The latest ranks of the count, as far back as a pair or a run could still reach."""
    room = at.MAX_COUNT - play.total
    latest = rank_at(play.history, 0)
    live = length = ranks = 0
    low = high = latest
    while rank_at(play.history, length) != at.NONE and not ranks >> rank_at(play.history, length) & 1:
        rank = rank_at(play.history, length)
        ranks |= 1 << rank
        length += 1
        low = min(low, rank)
        high = max(high, rank)
        pips = 0  # of the cards that would fill the gaps
        for gap in range(low, high):
            pips += 0 if ranks >> gap & 1 else rank_pips(gap)
        if (pips or rank_pips(low - 1)) <= room and high - low + 1 - length <= play.held + play.other_held:
            live = length
    if length and rank_pips(latest) <= room:
        while rank_at(play.history, live) == latest and length == 1:
            live += 1
    return play.history & ((1 << 4 * live) - 1)


@row_function
def _after(play: Play, move: int) -> Play:
    return say_go(play) if move == GO else lay(play, move)


@row_function
def _next_keys(keys: NDArray[np.int64], after: NDArray[np.int64]) -> None:
    """A move that cannot be made changes nothing."""
    for i in range(len(keys)):
        play = _play_of(keys[i])
        for move in range(GO + 1):
            possible = ranks_that_fit(play) < 13 if move == GO else move < ranks_that_fit(play)
            after[i, move] = _key_of(_after(play, move)) if possible and play.held else keys[i]


@row_function
def _measure(keys: NDArray[np.int64], sizes: NDArray[np.int64], stages: NDArray[np.int64]) -> None:
    """Every move leads to a lower stage."""
    for i in range(len(keys)):
        play = _play_of(keys[i])
        has_table = max(play.held, play.other_held) <= MOST_HELD
        sizes[i] = HANDS[play.held] * HANDS[play.other_held] if has_table else 0
        gos_to_come = (play.total > 0) * (1 + (play.other_held > 0 and not play.other_passed))
        stages[i] = 3 * (play.held + play.other_held) + gos_to_come


@row_function
def _fill(last: LastCards, order: NDArray[np.int64], pairs: NDArray[np.int64], found: _Outcomes) -> None:
    for number in order:
        play = _play_of(last.keys[number])
        for hand in range(HANDS[play.held] if play.held else 0):
            low, high = (pairs[hand, 0], pairs[hand, 1]) if play.held == 2 else (hand, hand)
            # A move, and the number of the hand that it leaves.
            move, kept = (low, high * (play.held - 1)) if low < ranks_that_fit(play) else (GO, hand)
            if low < high < ranks_that_fit(play) and _gain(last, play, high, low) >= _gain(
                last, play, low, high
            ):
                move, kept = high, low
            after = _after(play, move)
            pone_need, dealer_need = needs_of(after)
            scorer = DEALER if dealer_need < _FAR else PONE
            points = 2 * _FAR - pone_need - dealer_need
            own, own_step = _line_of(last, play, play.seat, hand)
            later, later_step = _line_of(last, after, play.seat, kept)
            for theirs in range(HANDS[play.other_held]):
                rest = last.tables[later + theirs * later_step]
                last.tables[own + theirs * own_step] = _scoring_first(found, scorer, points, rest)


@row_function
def _line_of(last: LastCards, play: Play, seat: int, hand: int) -> tuple[int, int]:
    """The start and the step of a hand's outcomes, which are a row or a column of a table."""
    width = HANDS[held_by(play, DEALER)]
    start = table_of(last, play)
    return (start + hand, width) if seat == DEALER else (start + hand * width, 1)


@row_function
def _gain(last: LastCards, play: Play, rank: int, kept: int) -> float:
    """The mover's points less the other's, on average over the other's hands."""
    after = lay(play, rank)
    start, step = _line_of(last, after, play.seat, kept)
    hands = HANDS[play.other_held]
    margins = 0
    for theirs in range(hands):
        margins += last.outcomes[last.tables[start + theirs * step], MARGIN]
    return _FAR - min(after.need, after.other_need) + (1 - 2 * play.seat) * margins / hands


@inlined
@row_function
def _scoring_first(found: _Outcomes, scorer: int, points: int, rest: int) -> int:
    """The number of the outcome in which these points come before the rest."""
    if not points:
        return rest
    if rest and found.rows[rest, SCORER] == scorer:
        points += found.rows[rest, POINTS]
        rest = found.rows[rest, REST]
    points = min(points, MOST_PEGGED)  # The tables also have hands with five of a rank.
    if not found.longer[rest, scorer, points]:
        found.longer[rest, scorer, points] = found.used[0]
        row = found.rows[found.used[0]]
        row[SCORER], row[POINTS], row[REST] = scorer, points, rest
        row[MARGIN] = found.rows[rest, MARGIN] + (1 - 2 * scorer) * points
        found.used[0] += 1
    return int(found.longer[rest, scorer, points])
