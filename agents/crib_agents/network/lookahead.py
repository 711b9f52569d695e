"""Features of the opponent's range: each card's worth over every hand that the other seat could still hold.

They apply two-handed, once the other seat has two cards or one. A hand's weight is the ways to deal it, times
how often the network keeps it and lays what was laid. Each card is then played out against each hand, with
both seats following the network's habits, and the show table values the end.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.core import options
from crib_agents.core.leaves import SHOW_SCORES, pones_win_prob, show_table
from crib_agents.core.public_pegging import (
    DEALER,
    Play,
    at_card,
    before_the_lead,
    finish,
    lay,
    needs_of,
    play_of,
    ranks_that_fit,
    say_go,
)
from crib_agents.core.rank_sets import Hands, hand_numbers, possible_hands
from crib_agents.core.win_table import WinProbs, point_scale
from crib_agents.features.sparse import Floats
from crib_agents.network.checkpoints import Checkpoint
from crib_agents.network.habits import CELLS, Habits, card_worth, habit_stage, ranks_in_hand
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.bits import remove_slot
from crib_env.engine.dealing import set_size, unseen_cards
from crib_env.engine.scoring import RankPoints, hand_points, rank_points
from crib_env.errors import BadInput
from crib_env.kernels.compiled import row_function
from crib_env.layout import Row, Rows

LEADING = 13  # in place of the lead, for pone's first card
# Two cards against one, two against two, or three: far from the end, or near it. Stage 0 has no lookahead.
STAGES = 1 + 3 * 2
SHAPES = {
    "openings": (14, 13, 455),  # by the lead, a seat's first card and the other three: a range's weights
    "habits": (CELLS,),  # a card's worth here is its log odds of being laid
    "cribs": (13, SHOW_SCORES),  # by the starter: the chance of each score
    "blend": (STAGES, 2),  # the weights of the network's value and of the lookahead's
}
_NEAR_THE_END = 20
_WHIM = 0.02
_LEAST_HAND, _LEAST_REPLY = 0.003, 0.08  # Anything less likely is not played out.


class _Tables(NamedTuple):
    openings: Floats
    habits: Habits
    shows: Floats  # a show table for each starter
    wins: WinProbs
    points: RankPoints
    hands: Hands
    numbers: Hands


class Lookahead:
    def __init__(self, checkpoint: Checkpoint, wins: WinProbs) -> None:
        check_game(checkpoint)
        stored = (checkpoint.tensor(name, *shape) for name, shape in stored_shapes().items())
        openings, habits, cribs, self.blend = stored
        shows = np.array([show_table(wins, scores) for scores in cribs.astype(np.float64)])
        self._tables = _Tables(
            openings, habits, shows, wins, rank_points(), possible_hands(), hand_numbers(3)
        )

    def features(self, views: Rows) -> tuple[NDArray[np.int64], Floats]:
        """Each view's stage, and its options' worth in points, less their mean."""
        stages, worths = (
            np.zeros(len(views), np.int64),
            np.zeros((len(views), options.MAX_OPTIONS), np.float32),
        )
        _look_ahead(np.ascontiguousarray(views), self._tables, np.empty((2, 91)), stages, worths)
        return stages, worths

    def __call__(self, views: Rows) -> tuple[Floats, Floats]:
        """What to multiply each view's values by, and what then to add to them."""
        stages, worths = self.features(views)
        return np.where(stages > 0, self.blend[stages, 0], 1)[:, None], self.blend[stages, 1:] * worths


def check_game(checkpoint: Checkpoint, part: str = "a lookahead") -> None:
    if (checkpoint.header.players, checkpoint.header.objective) != (2, "win"):
        raise BadInput(f"{checkpoint.source}: {part} is only for two players who play to win")


def stored_shapes() -> dict[str, tuple[int, ...]]:
    return {f"lookahead.{name}": shape for name, shape in SHAPES.items()}


@row_function
def _look_ahead(
    views: Rows, tables: _Tables, scratch: NDArray[np.float64], stages: NDArray[np.int64], worths: Floats
) -> None:
    weights, shows = scratch[0], scratch[1]
    for i in range(len(views)):
        view = views[i]
        if view[at.PHASE] != at.PLAYING or rules.legal_count(view) < 2:
            continue
        play, seat = play_of(view), view[at.TURN]
        if not 0 < play.other_held <= 2 or play.held == at.KEPT:
            continue
        if options.rank_held(view, 0) == options.rank_held(view, rules.legal_count(view) - 1):
            continue
        count, total = _weigh_hands(view, tables, weights, shows)
        if not total > 0:
            continue
        near_the_end = min(play.need, play.other_need) <= _NEAR_THE_END
        stages[i] = 1 + 2 * (2 if play.held == 3 else play.other_held - 1) + near_the_end
        first, hand, table = rules.hand_at(seat), ranks_in_hand(view), tables.shows[view[at.STARTER] >> 2]
        a, b, c, d = view[first], view[first + 1], view[first + 2], view[first + 3]
        own_show = hand_points(tables.points, a, b, c, d, view[at.STARTER], False)
        worth, per_point = point_scale(tables.wins, view, seat)
        mean, choices = 0.0, 0
        for option in range(play.held):
            if options.can_lay(view, option):
                after, value, mass = lay(play, options.rank_held(view, option)), 0.0, 0.0
                for k in range(count):
                    if weights[k] >= _LEAST_HAND * total:
                        held = remove_slot(hand, option), tables.hands[play.other_held, k]
                        shown = (
                            (int(shows[k]), own_show) if play.seat == DEALER else (own_show, int(shows[k]))
                        )
                        value += weights[k] * _play_out(
                            after, play.seat, held, shown, tables.habits, table, per_point
                        )
                        mass += weights[k]
                worths[i, option] = (1 - 2 * play.seat) * value / mass / worth
                mean, choices = mean + worths[i, option], choices + 1
        for option in range(play.held):
            worths[i, option] -= options.can_lay(view, option) * mean / choices


@row_function
def _weigh_hands(
    view: Row, tables: _Tables, weights: NDArray[np.float64], shows: NDArray[np.float64]
) -> tuple[int, float]:
    """The weight and the show of each hand that the other seat could hold. Returns their number and sum."""
    other, unseen, starter = 1 - view[at.TURN], unseen_cards(view), view[at.STARTER] >> 2
    held, laid = view[at.HELD + other], rules.hand_at(other)
    first, later, hands = view[laid + 3] >> 2, 0, tables.hands[held]
    for slot in range(held, 3):
        later = 13 * later + (view[laid + slot] >> 2)
    opening = tables.openings[view[at.PLAYS] >> 2 if other == view[at.DEALER] else LEADING, first]
    count = 0
    while hands[count]:
        hand, digits, ways, left = (
            hands[count],
            later,
            1.0,
            unseen >> 4 * view[at.GO_ROOM + other] << 4 * view[at.GO_ROOM + other],
        )
        while hand:
            rank = (hand & 15) - 1
            suits = left & 15 << 4 * rank
            ways, left = ways * set_size(suits), left - (suits & -suits)
            hand, digits = hand >> 4, 13 * digits + rank
        weights[count] = ways * opening[tables.numbers[digits]]
        shows[count] = tables.points[13 * (13 * digits + first) + starter]
        count += 1

    play = before_the_lead(121, 121)
    for number in range(view[at.LAID]):
        rank, seat = view[at.PLAYS + number] >> 2, view[at.PLAYED_BY + number]
        play = at_card(play, view, number)
        if seat == other and play.held < at.KEPT:
            since = 0 if play.held == held + 1 else (view[laid + held] >> 2) + 1
            for k in range(count):
                if weights[k] > 0:
                    rest = hands[k] << 4 | since if since else hands[k]
                    weights[k] *= _WHIM + _odds_of(play, rank, rest, tables.habits)
        play = lay(play, rank)
    total = 0.0
    for k in range(count):
        total += weights[k]
    return count, total


@row_function
def _odds_of(play: Play, rank: int, rest: int, habits: Habits) -> float:
    """Of laying a rank, and not one of the `rest`, which are one card or two."""
    stage, against, seen = habit_stage(play), 1.0, 1 << rank
    own = card_worth(habits, stage, play.history, play.total, rank, rest)
    for slot in range(play.held - 1):
        other = (rest >> 4 * slot & 15) - 1
        if other < ranks_that_fit(play) and not seen >> other & 1:
            kept, seen = remove_slot(rest, slot) << 4 | rank + 1, seen | 1 << other
            against += math.exp(card_worth(habits, stage, play.history, play.total, other, kept) - own)
    return 1 / against


@row_function
def _play_out(
    play: Play,
    seat: int,
    held: tuple[int, int],
    shows: tuple[int, int],
    habits: Habits,
    table: Floats,
    per_point: float,
) -> float:
    """Pone's value, where `seat` and the other hold at most two ranks each, packed."""
    value, mass = 0.0, 0.0
    for order in range(1 + (held[1] > 15)):  # of the other seat's cards
        now, (own, theirs), odds = play, held, 1.0
        while max(own, theirs) > 15 and odds >= _LEAST_REPLY:
            hand = own if now.seat == seat else theirs
            low, high, fit = (hand & 15) - 1, (hand >> 4) - 1, ranks_that_fit(now)
            if low >= fit:
                now = say_go(now)
                continue
            chance = _odds_of(now, low, high + 1, habits) if low < high < fit else 1.0
            high_first = chance < 0.5
            if now.seat != seat and high >= 0:
                high_first, odds = order == 1, 1 - chance if order else chance
            rest = low + 1 if high_first else high + 1
            own, theirs = (rest, theirs) if now.seat == seat else (own, rest)
            now = lay(now, high if high_first else low)
        if odds >= _LEAST_REPLY:
            end = finish(now, seat, own - 1, theirs - 1)
            pone, dealer = needs_of(end)
            value += odds * (pones_win_prob(table, end, shows[0], shows[1]) + per_point * (dealer - pone))
            mass += odds
        if odds > 1 - _LEAST_REPLY:
            break
    return value / mass
