"""Self-play of the pegging alone, on hands that were really kept.

It learns the rollout policy, by Monte Carlo estimates of each card's advantage, and how well each hand pegs.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core import options
from crib_agents.expert.rollout_policy import (
    PolicyWeights,
    card_value,
    policy_card,
    ranks_in_hand,
    roll_out,
    stage_in,
    weight_indices,
)
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.bits import nibble, rank_of, remove_slot
from crib_env.engine.dealing import clear_table, lowest_card
from crib_env.engine.views import copy_row
from crib_env.kernels.compiled import row_function
from crib_env.kernels.rng import below, mix
from crib_env.layout import Row, Rows

# (deals, players): sets of four cards, by place from the dealer, who is seat 0 here.
KeptHands: TypeAlias = NDArray[np.int64]
Totals: TypeAlias = NDArray[np.float64]

_LEARNING_RATE = 0.06
_EXPLORE_ONE_IN = 12  # One card in this many is laid at random, so that the policy covers poor play too.
_PRIOR_VISITS = 25  # A weight's step shrinks with the root of its visits, counted from here.


@row_function
def train_policy(
    policy: PolicyWeights,
    visits: PolicyWeights,
    kept: KeptHands,
    deals: int,
    rate_scale: float,
    key: int,
    rows: Rows,
    errors: Totals,
) -> None:
    """Play `deals`, and update the policy at each choice.

    `rate_scale`, up to 1, scales the learning rate. `visits` counts each weight's updates.
    `rows` (2) and `errors` (KEPT) are scratch.
    """
    state = rows[0]
    rollout = rows[1]
    for deal in range(deals):
        _seat_hands(state, kept, at.NONE, 0, mix(key, 2 * deal))
        while state[at.PHASE] == at.PLAYING:
            move_key = mix(mix(key, 2 * deal + 1), state[at.LAID])
            first = rules.hand_at(state[at.TURN])
            legal = rules.legal_count(state)
            has_choice = rank_of(state[first]) != rank_of(state[first + legal - 1])
            if has_choice:
                _update(policy, visits, state, rollout, errors, move_key, _LEARNING_RATE * rate_scale)
            card = policy_card(state, policy, mix(move_key, -2))
            if below(mix(move_key, -3), _EXPLORE_ONE_IN) == 0:
                card = state[first + below(mix(move_key, -4), legal)]
            rules.move(state, card)


@row_function
def add_pegging(
    pegging: Totals,
    policy: PolicyWeights,
    kept: KeptHands,
    place: int,
    hand: int,
    deals: int,
    key: int,
    state: Row,
) -> None:
    """Add to `pegging` what each side pegs, on average, when the set of cards `hand` is held at `place`."""
    for deal in range(deals):
        _seat_hands(state, kept, place, hand, mix(key, 2 * deal))
        deal_key = mix(key, 2 * deal + 1)
        roll_out(state, policy_card(state, policy, deal_key), policy, deal_key)
        for side in range(len(pegging)):
            pegging[side] += state[at.SCORES + side] / deals


@row_function
def _seat_hands(state: Row, kept: KeptHands, place: int, hand: int, key: int) -> None:
    """Start the pegging with `hand` at `place`, and at each other place a hand from a random deal."""
    players = kept.shape[1]
    state[at.PLAYERS] = players
    state[at.TARGET] = 121
    clear_table(state, 0)
    state[at.PHASE] = at.PLAYING
    taken = hand
    for seat in range(players):
        cards = hand if seat == place else 0
        draws = 0
        while not cards:
            cards = kept[below(mix(mix(key, seat), draws), len(kept)), seat]
            if cards & taken:
                cards = 0
            draws += 1
        taken |= cards
        state[at.SCORES + seat] = 0
        state[at.HELD + seat] = at.KEPT
        for slot in range(at.KEPT):
            card = lowest_card(cards)
            state[rules.hand_at(seat) + slot] = card
            cards &= ~(1 << card)


@row_function
def _update(
    policy: PolicyWeights,
    visits: PolicyWeights,
    state: Row,
    rollout: Row,
    errors: Totals,
    key: int,
    rate: float,
) -> None:
    """Roll out each card on the same hidden cards, and move its value towards its advantage there."""
    seat = state[at.TURN]
    count = state[at.COUNT]
    sides = rules.side_count(state[at.PLAYERS])
    stage = stage_in(state)
    history = rules.history_of(state)
    hand = ranks_in_hand(state)
    total_error = 0.0
    choices = 0
    for slot in range(state[at.HELD + seat]):
        if options.can_lay(state, slot):
            card = state[rules.hand_at(seat) + slot]
            copy_row(state, rollout)
            roll_out(rollout, card, policy, key)
            errors[slot] = -card_value(policy, stage, history, count, rank_of(card), remove_slot(hand, slot))
            for side in range(sides):
                errors[slot] += (rollout[at.SCORES + seat] - rollout[at.SCORES + side]) / (sides - 1)
            total_error += errors[slot]
            choices += 1
    for slot in range(state[at.HELD + seat]):
        if options.can_lay(state, slot):
            step = rate * (errors[slot] - total_error / choices)
            indices = weight_indices(stage, history, count, options.rank_held(state, slot))
            for index in indices[:3]:
                _step_weight(policy, visits, index, step)
            rest = remove_slot(hand, slot)
            for kept_slot in range(state[at.HELD + seat] - 1):
                for row_start in indices[3:]:
                    _step_weight(policy, visits, row_start + nibble(rest, kept_slot), step)


@row_function
def _step_weight(policy: PolicyWeights, visits: PolicyWeights, index: int, step: float) -> None:
    visits[index] += 1
    policy[index] += step / math.sqrt(visits[index] + _PRIOR_VISITS)
