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
from crib_agents.core.rollouts import is_forced
from crib_agents.core.win_table import WinProbs, point_scale
from crib_agents.features.sparse import Floats
from crib_agents.network.checkpoints import Checkpoint
from crib_agents.network.habits import CELLS, Habits, card_worth, habit_stage, ranks_in_hand
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.bits import from_rank, of_rank, rank_at, rank_of, remove_slot
from crib_env.engine.dealing import set_size, unseen_cards
from crib_env.engine.scoring import RankPoints, hand_points, push_rank, rank_points
from crib_env.errors import BadInput
from crib_env.kernels.compiled import inlined, row_function
from crib_env.layout import Row, Rows

LEADING = 13  # in place of the lead, for pone's first card
# Two cards against one, two against two, or three: far from the end, or near it. Stage 0 has no lookahead.
STAGES = 1 + 3 * 2
SHAPES = {
    "openings": (14, 13, 455),  # by the lead, a seat's first card and the other three: a range's weights
    "habits": (CELLS,),  # a card's worth here is its log odds of being laid
    "cribs": (13, SHOW_SCORES),  # by the starter: the probability of each count
    "blend": (STAGES, 2),  # the weights of the network's value and of the lookahead's
}
_NEAR_THE_END = 20
_FLOOR = 0.02  # added to the probability of a card that was laid
_MOST_HANDS = 91  # sets of two ranks
_ONE_CARD = 15  # Packed ranks above this are two cards.
_LEAST_HAND, _LEAST_REPLY = 0.003, 0.08  # Anything less likely is not played out.


class _Tables(NamedTuple):
    openings: Floats
    habits: Habits
    shows: Floats  # a show table for each starter
    wins: WinProbs
    points: RankPoints
    hands: Hands
    numbers: Hands


class _Range(NamedTuple):
    """By each set of ranks that the other seat could still hold."""

    weights: NDArray[np.float64]
    show_points: NDArray[np.int64]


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
        stages = np.zeros(len(views), np.int64)
        worths = np.zeros((len(views), options.MAX_OPTIONS), np.float32)
        hidden = _Range(np.empty(_MOST_HANDS), np.empty(_MOST_HANDS, np.int64))
        _look_ahead(np.ascontiguousarray(views), self._tables, hidden, stages, worths)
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
    views: Rows, tables: _Tables, hidden: _Range, stages: NDArray[np.int64], worths: Floats
) -> None:
    for i in range(len(views)):
        view = views[i]
        if view[at.PHASE] != at.PLAYING or is_forced(view):
            continue
        play = play_of(view)
        if not 0 < play.other_held <= 2 or play.held == at.KEPT:
            continue
        count = _weigh_keeps(view, tables, hidden)
        total = _weigh_cards_laid(view, tables, hidden.weights[:count])
        if not total > 0:
            continue
        near_the_end = min(play.need, play.other_need) <= _NEAR_THE_END
        stages[i] = 1 + 2 * (2 if play.held == 3 else play.other_held - 1) + near_the_end

        first = rules.hand_at(view[at.TURN])
        a, b, c, d = view[first], view[first + 1], view[first + 2], view[first + 3]
        own_points = hand_points(tables.points, a, b, c, d, view[at.STARTER], False)
        table = tables.shows[rank_of(view[at.STARTER])]
        point_worth, lead_weight = point_scale(tables.wins, view, view[at.TURN])
        worth_sum = 0.0
        choices = 0
        for option in range(play.held):
            if not options.can_lay(view, option):
                continue
            after = lay(play, options.rank_held(view, option))
            rest = remove_slot(ranks_in_hand(view), option)
            value = mass = 0.0
            for k in range(count):
                if hidden.weights[k] >= _LEAST_HAND * total:
                    held = rest, tables.hands[play.other_held, k]
                    theirs = hidden.show_points[k]
                    shows = (theirs, own_points) if play.seat == DEALER else (own_points, theirs)
                    pones = _play_out(after, play.seat, held, shows, tables.habits, table, lead_weight)
                    value += hidden.weights[k] * pones
                    mass += hidden.weights[k]
            worths[i, option] = (-value if play.seat == DEALER else value) / mass / point_worth
            worth_sum += worths[i, option]
            choices += 1
        for option in range(play.held):
            worths[i, option] -= options.can_lay(view, option) * worth_sum / choices


@inlined
@row_function
def _weigh_keeps(view: Row, tables: _Tables, hidden: _Range) -> int:
    """Fill in the range, from the ways to deal each hand and the first card laid. Returns its size."""
    other = 1 - view[at.TURN]
    held = view[at.HELD + other]
    slots = rules.hand_at(other)
    first_laid = rank_of(view[slots + 3])
    later_laid = 0  # as digits in base 13, which is how the tables number hands
    for slot in range(held, 3):
        later_laid = 13 * later_laid + rank_of(view[slots + slot])
    lead = rank_of(view[at.PLAYS]) if other == view[at.DEALER] else LEADING
    opening = tables.openings[lead, first_laid]
    allowed = from_rank(unseen_cards(view), view[at.GO_ROOM + other])
    count = 0
    while tables.hands[held, count]:
        digits = later_laid
        ways = 1.0
        left = allowed
        for slot in range(held):
            rank = rank_at(tables.hands[held, count], slot)
            suits = of_rank(left, rank)
            ways *= set_size(suits)
            left -= suits & -suits  # One of them is dealt.
            digits = 13 * digits + rank
        hidden.weights[count] = ways * opening[tables.numbers[digits]]
        hidden.show_points[count] = tables.points[13 * (13 * digits + first_laid) + rank_of(view[at.STARTER])]
        count += 1
    return count


@inlined
@row_function
def _weigh_cards_laid(view: Row, tables: _Tables, weights: NDArray[np.float64]) -> float:
    """Multiply in the probability of the other seat's second and third cards. Returns the weights' sum."""
    other = 1 - view[at.TURN]
    held = view[at.HELD + other]
    hands = tables.hands[held]
    play = before_the_lead(121, 121)
    for number in range(view[at.LAID]):
        rank = rank_of(view[at.PLAYS + number])
        play = at_card(play, view, number)
        if view[at.PLAYED_BY + number] == other and play.held < at.KEPT:
            laid_since = play.held > held + 1
            latest = rank_of(view[rules.hand_at(other) + held])
            for k in range(len(weights)):
                if weights[k] > 0:
                    rest = push_rank(hands[k], latest) if laid_since else hands[k]
                    weights[k] *= _FLOOR + _prob_of_laying(play, rank, rest, tables.habits)
        play = lay(play, rank)
    total = 0.0
    for weight in weights:
        total += weight
    return total


@inlined
@row_function
def _prob_of_laying(play: Play, rank: int, rest: int, habits: Habits) -> float:
    """The softmax of the habits, for a rank against the `rest`, which are one card or two."""
    stage = habit_stage(play)
    own = card_worth(habits, stage, play.history, play.total, rank, rest)
    total = 1.0
    counted = 1 << rank
    for slot in range(play.held - 1):
        other = rank_at(rest, slot)
        if other < ranks_that_fit(play) and not (counted >> other) & 1:
            counted |= 1 << other
            kept = push_rank(remove_slot(rest, slot), rank)
            total += math.exp(card_worth(habits, stage, play.history, play.total, other, kept) - own)
    return 1 / total


@inlined
@row_function
def _play_out(
    play: Play,
    seat: int,
    held: tuple[int, int],
    shows: tuple[int, int],
    habits: Habits,
    table: Floats,
    lead_weight: float,
) -> float:
    """Pone's value, where `seat` and the other hold at most two ranks each, packed.

    The seat lays its likelier card first. Each order of the other's cards counts by its probability.
    """
    value = mass = 0.0
    for order in range(2 if held[1] > _ONE_CARD else 1):
        now = play
        own, theirs = held
        prob = 1.0
        while max(own, theirs) > _ONE_CARD and prob >= _LEAST_REPLY:
            hand = own if now.seat == seat else theirs
            low = rank_at(hand, 0)
            high = rank_at(hand, 1)
            if low >= ranks_that_fit(now):
                now = say_go(now)
                continue
            low_first = 1.0
            if low < high < ranks_that_fit(now):
                low_first = _prob_of_laying(now, low, remove_slot(hand, 0), habits)
            slot = int(low_first < 0.5)
            if now.seat != seat and high != at.NONE:
                slot = order
                prob = 1 - low_first if order else low_first
            if now.seat == seat:
                own = remove_slot(hand, slot)
            else:
                theirs = remove_slot(hand, slot)
            now = lay(now, rank_at(hand, slot))
        if prob >= _LEAST_REPLY:
            end = finish(now, seat, rank_at(own, 0), rank_at(theirs, 0))
            pone, dealer = needs_of(end)
            value += prob * (pones_win_prob(table, end, shows[0], shows[1]) + lead_weight * (dealer - pone))
            mass += prob
        if prob > 1 - _LEAST_REPLY:
            break
    return value / mass
