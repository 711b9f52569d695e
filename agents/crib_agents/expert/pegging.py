"""The expert's pegging: rollouts of each card, in the same sampled worlds.

A world is a guess at the hidden hands, drawn from their ranges. This is Monte Carlo rollout search (Tesauro
and Galperin, 1996), in which every seat finishes the pegging by the rollout policy, on its own cards alone.
"""

import math
from typing import NamedTuple

import numpy as np

from crib_agents.agent import Moves
from crib_agents.core import options
from crib_agents.core.rank_sets import MOST_HANDS, Hands, Weights, give_cards, with_suits
from crib_agents.core.win_table import needs_of, order_of
from crib_agents.expert.beliefs import Keeps, sample_hands, weigh_hands
from crib_agents.expert.cribs import CribProbs, crib_row
from crib_agents.expert.rollout_policy import PolicyWeights, card_value, ranks_in_hand, roll_out, stage_in
from crib_agents.expert.show import (
    CRIB_SIZES,
    NEAR_END,
    TIE_BREAK,
    ByCrib,
    WinsAfterDeal,
    add_show,
    in_byte,
    mean_over_cribs,
    packed_needs,
)
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.bits import rank_of, remove_slot
from crib_env.engine.dealing import lowest_card, unseen_cards
from crib_env.engine.scoring import RankPoints, hand_points
from crib_env.engine.views import copy_row
from crib_env.kernels.compiled import row_function
from crib_env.kernels.rng import below, fraction, mix
from crib_env.layout import Row, Rows

_FEW_CARDS = 5  # With no more than this to come, half the worlds do as well.


class Scratch(NamedTuple):
    world: Row
    rollout: Row
    weights: Weights  # of one seat's possible hands
    hands: Hands  # each seat's hand in each world
    priors: Weights  # each option's value to the rollout policy
    totals: ByCrib  # each option's win probabilities, summed over the worlds


def scratch_for(worlds: int) -> Scratch:
    return Scratch(
        world=np.zeros(at.SIZE, np.int8),
        rollout=np.zeros(at.SIZE, np.int8),
        weights=np.zeros(MOST_HANDS),
        hands=np.zeros((at.MAX_SEATS, worlds), np.int64),
        priors=np.zeros(at.KEPT),
        totals=np.zeros((at.KEPT, CRIB_SIZES)),
    )


@row_function
def choose_cards(
    views: Rows,
    points_table: RankPoints,
    possible_hands: Hands,
    keeps: Keeps,
    policy: PolicyWeights,
    cribs: CribProbs,
    wins: WinsAfterDeal,
    scratch: Scratch,
    moves: Moves,
) -> None:
    """`keeps` and `cribs` have a first axis for the place from the dealer."""
    for i in range(len(views)):
        view = views[i]
        hand = rules.hand_at(view[at.TURN])
        candidates = _candidates(view, policy, scratch.priors)
        option = lowest_card(candidates)
        if candidates != 1 << option:
            key = _key_of(view)
            cards_to_come = at.KEPT * view[at.PLAYERS] - view[at.LAID]
            worlds = scratch.hands.shape[1]
            if cards_to_come <= _FEW_CARDS:
                worlds = (worlds + 1) // 2
            _sample_worlds(view, worlds, possible_hands, keeps, policy, key, scratch)
            _roll_out_candidates(view, candidates, worlds, points_table, policy, wins, key, scratch)
            throw = crib_row(view[hand + at.KEPT], view[hand + at.KEPT + 1], rank_of(view[at.STARTER]))
            place = rules.places_left(view[at.PLAYERS], view[at.DEALER], view[at.TURN])
            option = _best(candidates, cribs[place, throw], worlds, cards_to_come, scratch)
        moves[i, 0] = view[hand + option]
        moves[i, 1] = at.NONE


@row_function
def _candidates(view: Row, policy: PolicyWeights, priors: Weights) -> int:
    """A bit for each option that is worth a search. The policy's value of each option goes in `priors`."""
    held = view[at.HELD + view[at.TURN]]
    if held == 1:
        return 1
    winner = options.pegging_out(view)
    if winner != at.NONE:
        return 1 << winner
    stage = stage_in(view)
    history = rules.history_of(view)
    hand = ranks_in_hand(view)
    candidates = 0
    best = 0
    for option in range(held):
        if options.can_lay(view, option):
            rank = options.rank_held(view, option)
            rest = remove_slot(hand, option)
            priors[option] = card_value(policy, stage, history, view[at.COUNT], rank, rest)
            candidates |= 1 << option
            best = option if priors[option] > priors[best] else best
    # Nothing is known at the lead, so a search is slow there and adds little but a sense of the score.
    return candidates if view[at.LAID] or min(needs_of(view)) <= NEAR_END else 1 << best


@row_function
def _key_of(view: Row) -> int:
    """The search's random numbers follow from the position, so it always gets the same move."""
    key = unseen_cards(view)
    for play in range(view[at.LAID]):
        key = mix(key, view[at.PLAYS + play])
    return mix(key, 0)


@row_function
def _sample_worlds(
    view: Row,
    worlds: int,
    possible_hands: Hands,
    keeps: Keeps,
    policy: PolicyWeights,
    key: int,
    scratch: Scratch,
) -> None:
    """Fill `scratch.hands` from each other seat's range."""
    players = view[at.PLAYERS]
    seat = view[at.TURN]
    hands = scratch.hands
    for other in range(players):
        if other != seat and view[at.HELD + other]:
            possible = possible_hands[view[at.HELD + other]]
            place = rules.places_left(players, view[at.DEALER], other)
            weigh_hands(view, other, possible, keeps[place], policy, scratch.weights)
            sample_hands(possible, scratch.weights, fraction(mix(key, -other)), hands[other, :worlds])
    # Samples come in order, so shuffle those of all but one seat, or low hands would always meet low hands.
    for places in range(2, players):
        other = rules.seat_after(players, seat, places)
        for n in range(1, worlds):
            swap = below(mix(mix(key, -other), n), n + 1)
            hands[other, n], hands[other, swap] = hands[other, swap], hands[other, n]


@row_function
def _roll_out_candidates(
    view: Row,
    candidates: int,
    worlds: int,
    points_table: RankPoints,
    policy: PolicyWeights,
    wins: WinsAfterDeal,
    key: int,
    scratch: Scratch,
) -> None:
    """Fill `scratch.totals`. In a world, every candidate meets the same random numbers."""
    world = scratch.world
    rollout = scratch.rollout
    totals = scratch.totals
    players = view[at.PLAYERS]
    seat = view[at.TURN]
    side = order_of(players, view[at.DEALER], seat)
    unseen = unseen_cards(view)
    for option in range(at.KEPT):
        for crib in range(CRIB_SIZES):
            totals[option, crib] = 0
    copy_row(view, world)
    for n in range(worlds):
        world_key = mix(key, n + 1)
        if not _give_hands(world, scratch.hands[:, n], unseen, world_key):
            continue
        counts = 0
        for turn in range(players):
            a, b, c, d = rules.shown_cards(world, turn)
            counts |= in_byte(hand_points(points_table, a, b, c, d, view[at.STARTER], False), turn)
        for option in range(at.KEPT):
            if candidates & (1 << option):
                copy_row(world, rollout)
                roll_out(rollout, view[rules.hand_at(seat) + option], policy, world_key)
                first, second, third = needs_of(rollout)
                add_show(totals[option], wins, players, side, packed_needs(first, second, third), counts)


@row_function
def _give_hands(world: Row, hands: Hands, unseen: int, key: int) -> bool:
    """Give the other seats unseen cards of those ranks. False if between them they want too many of one."""
    for seat in range(world[at.PLAYERS]):
        if seat != world[at.TURN]:
            cards, ways = with_suits(hands[seat] if world[at.HELD + seat] else 0, unseen, mix(key, seat))
            if not ways:
                return False
            unseen &= ~cards
            give_cards(world, rules.hand_at(seat), cards)
    return True


@row_function
def _best(candidates: int, crib_probs: ByCrib, worlds: int, cards_to_come: int, scratch: Scratch) -> int:
    """The best candidate, once the rollouts' totals are shrunk towards the policy's values."""
    # Those values are in points, and a point is worth about what one more in the crib is.
    any_totals = scratch.totals[lowest_card(candidates)]
    wins_a_point = 0.0
    for crib in range(1, CRIB_SIZES):
        wins_a_point += crib_probs[crib] * abs(any_totals[crib] - any_totals[crib - 1]) / worlds
    # The more cards are to come, the noisier a rollout, so the more worlds the prior counts for.
    prior_worlds = cards_to_come * cards_to_come / 4
    prior_weight = prior_worlds * (wins_a_point + TIE_BREAK)
    best = 0
    best_value = -math.inf
    for option in range(at.KEPT):
        if candidates & (1 << option):
            value = (
                mean_over_cribs(scratch.totals[option], crib_probs) + prior_weight * scratch.priors[option]
            )
            if value > best_value:
                best = option
                best_value = value
    return best
