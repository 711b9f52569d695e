"""The expert's play: try each card against the same likely hands, with every seat then pegging by habit."""

import math
from typing import NamedTuple

import numpy as np

from crib_agents.agent import Moves
from crib_agents.core import options
from crib_agents.core.rank_sets import MOST_HANDS, Hands, Weights, give_cards, with_suits
from crib_agents.core.win_table import needs_of, order_of
from crib_agents.expert.beliefs import Keeps, spread_hands, weigh_hands
from crib_agents.expert.cribs import CribOdds, crib_row
from crib_agents.expert.habits import Habits, card_worth, finish_by_habit, ranks_in_hand, stage_in, without
from crib_agents.expert.outlook import CRIBS, NEAR_END, ByCrib, Outlook, add_show, over_cribs
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.dealing import lowest_card, unseen_cards
from crib_env.engine.scoring import RankPoints, hand_points
from crib_env.engine.views import copy_row
from crib_env.kernels.compiled import row_function
from crib_env.kernels.rng import below, fraction, mix
from crib_env.layout import Row, Rows

# The least that a point is worth, so that habit decides when the game is as good as won or lost.
_PRIDE = 1e-6


class Scratch(NamedTuple):
    rows: Rows
    weights: Weights
    picks: Hands  # each seat's hand in each world
    worths: Weights  # of each option, by habit
    chances: ByCrib  # of each option, summed over the worlds


def scratch_for(worlds: int) -> Scratch:
    rows, picks = np.zeros((2, at.SIZE), np.int8), np.zeros((at.MAX_SEATS, worlds), np.int64)
    return Scratch(rows, np.zeros(MOST_HANDS), picks, np.zeros(at.KEPT), np.zeros((at.KEPT, CRIBS)))


@row_function
def choose_cards(
    views: Rows,
    table: RankPoints,
    hands: Hands,
    keeps: Keeps,
    habits: Habits,
    cribs: CribOdds,
    outlook: Outlook,
    scratch: Scratch,
    moves: Moves,
) -> None:
    """`keeps` and `cribs` have a first axis for the place from the dealer."""
    for i in range(len(views)):
        view = views[i]
        players, seat, hand = view[at.PLAYERS], view[at.TURN], rules.hand_at(view[at.TURN])
        candidates = _shortlist(view, habits, scratch.worths)
        option = lowest_card(candidates)
        if candidates != 1 << option:
            key, unplayed = _key_of(view), at.KEPT * players - view[at.LAID]
            # With few cards to come, half the worlds do as well.
            worlds = scratch.picks.shape[1] if unplayed > 5 else (scratch.picks.shape[1] + 1) // 2
            for other in range(players):
                if other != seat and view[at.HELD + other]:
                    possible = hands[view[at.HELD + other]]
                    place = rules.places_left(players, view[at.DEALER], other)
                    weigh_hands(view, other, possible, keeps[place], habits, scratch.weights)
                    picks = scratch.picks[other, :worlds]
                    spread_hands(possible, scratch.weights, fraction(mix(key, -other)), picks)
            _search(view, candidates, worlds, table, habits, outlook, key, scratch)
            throw = crib_row(view[hand + at.KEPT], view[hand + at.KEPT + 1], view[at.STARTER] >> 2)
            odds = cribs[rules.places_left(players, view[at.DEALER], seat), throw]
            option = _best(candidates, scratch.chances, odds, scratch.worths, worlds, unplayed)
        moves[i, 0], moves[i, 1] = view[hand + option], at.NONE


@row_function
def _shortlist(view: Row, habits: Habits, worths: Weights) -> int:
    """The set of options worth a search. Each open option's worth by habit goes in `worths`."""
    held, first = view[at.HELD + view[at.TURN]], rules.hand_at(view[at.TURN])
    if held == 1:
        return 1
    winner = options.pegging_out(view)
    if winner != at.NONE:
        return 1 << winner
    stage, history, hand = stage_in(view), rules.history_of(view), ranks_in_hand(view)
    candidates, best = 0, 0
    for option in range(held):
        if options.can_lay(view, option):
            rank = view[first + option] >> 2
            worths[option] = card_worth(habits, stage, history, view[at.COUNT], rank, without(hand, option))
            candidates |= 1 << option
            best = option if worths[option] > worths[best] else best
    # Nothing is known at the lead, so a search is slow there and adds little but a sense of the score.
    return candidates if view[at.LAID] or min(needs_of(view)) <= NEAR_END else 1 << best


@row_function
def _key_of(view: Row) -> int:
    key = unseen_cards(view)
    for play in range(view[at.LAID]):
        key = mix(key, view[at.PLAYS + play])
    return mix(key, 0)


@row_function
def _search(
    view: Row,
    candidates: int,
    worlds: int,
    table: RankPoints,
    habits: Habits,
    outlook: Outlook,
    key: int,
    scratch: Scratch,
) -> None:
    world, trial, chances, picks = scratch.rows[0], scratch.rows[1], scratch.chances, scratch.picks
    players, seat, unseen = view[at.PLAYERS], view[at.TURN], unseen_cards(view)
    side = order_of(players, view[at.DEALER], seat)
    for option in range(at.KEPT):
        for crib in range(CRIBS):
            chances[option, crib] = 0
    # Picks come in order, so shuffle those of all but one seat, or low hands would always meet low hands.
    for places in range(2, players):
        other = rules.seat_after(players, seat, places)
        for n in range(1, worlds):
            swap = below(mix(mix(key, -other), n), n + 1)
            picks[other, n], picks[other, swap] = picks[other, swap], picks[other, n]
    copy_row(view, world)
    for n in range(worlds):
        luck = mix(key, n + 1)
        if not _give_hands(world, picks[:, n], unseen, luck):
            continue
        counts = 0
        for turn in range(players):
            a, b, c, d = rules.shown_cards(world, turn)
            counts |= hand_points(table, a, b, c, d, view[at.STARTER], False) << 8 * turn
        for option in range(at.KEPT):
            if candidates >> option & 1:
                copy_row(world, trial)
                finish_by_habit(trial, view[rules.hand_at(seat) + option], habits, luck)
                first, second, third = needs_of(trial)
                add_show(chances[option], outlook, players, side, first | second << 8 | third << 16, counts)


@row_function
def _give_hands(world: Row, hands: Hands, unseen: int, luck: int) -> bool:
    """Give the other seats unseen cards of those ranks. False if between them they want too many of one."""
    for seat in range(world[at.PLAYERS]):
        if seat != world[at.TURN]:
            cards, ways = with_suits(hands[seat] if world[at.HELD + seat] else 0, unseen, mix(luck, seat))
            if not ways:
                return False
            unseen &= ~cards
            give_cards(world, rules.hand_at(seat), cards)
    return True


@row_function
def _best(candidates: int, chances: ByCrib, odds: ByCrib, worths: Weights, worlds: int, unplayed: int) -> int:
    # Habit counts in points, and a point is worth about what one more in the crib is.
    some, point = chances[lowest_card(candidates)], 0.0
    for crib in range(1, CRIBS):
        point += odds[crib] * abs(some[crib] - some[crib - 1]) / worlds
    # The more cards are to come, the noisier the search, so the more worlds habit counts for.
    say = unplayed * unplayed / 4 * (point + _PRIDE)
    best, best_value = 0, -math.inf
    for option in range(at.KEPT):
        if candidates >> option & 1:
            value = over_cribs(chances[option], odds) + say * worths[option]
            if value > best_value:
                best, best_value = option, value
    return best
