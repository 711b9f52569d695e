"""The rollout policy: a quick way to peg that uses only what the seat to move knows.

It is linear in one-hot features, so a card's value, in points, is a sum of weights: one for what the card
scores, one for the count and the card that it follows, one for the run that it shapes, and two for each card
that stays in hand. Hands and histories are packed ranks, as in `crib_env.engine.bits`.

This is the search's inner loop. Loops of a fixed length and unsigned indices spare it branches.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.bits import nibble, rank_at, rank_of, remove_slot
from crib_env.engine.scoring import peg_points, push_rank, rank_pips
from crib_env.kernels.compiled import inlined, row_function
from crib_env.kernels.rng import mix
from crib_env.layout import Row

PolicyWeights: TypeAlias = NDArray[np.float32]  # (WEIGHT_COUNT,)

# Where each block of weights begins, with its axes. An axis of 14 is a rank + 1, or 0 for no card.
_STAGES = 9
_HEIGHTS = 4  # bands of the count after the card
_LAYING = 16  # stage, count, last card, card. The weights before it are by the points scored.
_SHAPING = _LAYING + _STAGES * 31 * 14 * 13  # height, the card before last, last card, card
_HOLDING = _SHAPING + _HEIGHTS * 14 * 14 * 13  # stage, count, card, a card kept back
_FOLLOWING = _HOLDING + _STAGES * 31 * 13 * 14  # height, last card, card, a card kept back
WEIGHT_COUNT = _FOLLOWING + _HEIGHTS * 14 * 13 * 14

# In a rollout, each card's value gets uniform noise of up to this many points.
NOISE = 0.3
# As a model of an opponent, the policy is a softmax of the values, mixed with uniform play.
TEMPERATURE = 0.25
UNIFORM_SHARE = 0.1


@row_function
def stage_of(held: int, held_on_left: int, laid_last: bool) -> int:
    """Two to four cards held, by whether the next seat is out of this count, holds fewer, or neither."""
    if laid_last or not held_on_left:
        return 3 * (held - 2)
    return 3 * (held - 2) + 1 + (held_on_left >= held)


@inlined
@row_function
def stage_in(row: Row) -> int:
    """The stage of the seat to move."""
    seat = row[at.TURN]
    laid_last = row[at.COUNT] > 0 and row[at.PLAYED_BY + row[at.LAID] - 1] == seat
    left = rules.seat_after(row[at.PLAYERS], seat, 1)
    return stage_of(row[at.HELD + seat], row[at.HELD + left], laid_last)


@inlined
@row_function
def ranks_in_hand(row: Row) -> int:
    """The packed ranks that the seat to move holds."""
    first = rules.hand_at(row[at.TURN])
    ranks = 0
    for slot in range(at.KEPT):
        ranks |= (rank_of(row[np.uint64(first + slot)]) + 1) << (4 * slot)
    held = int(row[at.HELD + row[at.TURN]])
    return ranks & ((1 << (4 * held)) - 1)


@row_function
def weight_indices(stage: int, history: int, count: int, rank: int) -> tuple[int, int, int, int, int]:
    """A card's three own weights, then where its two rows for the cards kept back begin."""
    last = nibble(history, 0)
    before_last = nibble(history, 1)
    moment = stage * 31 + count
    count_after = count + rank_pips(rank)
    height = (count_after > 14) + (count_after > 21) + (count_after > 26)
    return (
        peg_points(history, count, rank),
        _LAYING + (moment * 14 + last) * 13 + rank,
        _SHAPING + ((height * 14 + before_last) * 14 + last) * 13 + rank,
        _HOLDING + (moment * 13 + rank) * 14,
        _FOLLOWING + ((height * 14 + last) * 13 + rank) * 14,
    )


@inlined
@row_function
def card_value(policy: PolicyWeights, stage: int, history: int, count: int, rank: int, rest: int) -> float:
    """The value of laying `rank`, which leaves the packed ranks `rest` in hand."""
    points, laying, shaping, holding, following = weight_indices(stage, history, count, rank)
    value: float = policy[np.uint64(points)] + policy[np.uint64(laying)] + policy[np.uint64(shaping)]
    for slot in range(at.KEPT - 1):
        kept = nibble(rest, slot)
        value += policy[np.uint64(holding + kept)] + policy[np.uint64(following + kept)]
    return value


@row_function
def policy_card(state: Row, policy: PolicyWeights, noise_bits: int) -> int:
    """The legal card with the highest value, after noise. `noise_bits` has four random bits for each rank."""
    first = rules.hand_at(state[at.TURN])
    count = state[at.COUNT]
    held = state[at.HELD + state[at.TURN]]
    if held == 1 or count + rank_pips(rank_of(state[first + 1])) > at.MAX_COUNT:
        return int(state[first])
    stage = stage_in(state)
    history = rules.history_of(state)
    hand = ranks_in_hand(state)
    best = 0
    best_value = -math.inf
    for slot in range(held):
        rank = rank_of(state[first + slot])
        if count + rank_pips(rank) > at.MAX_COUNT:
            break
        value = card_value(policy, stage, history, count, rank, remove_slot(hand, slot))
        value += NOISE / 15 * nibble(noise_bits, rank)
        best = slot if value > best_value else best
        best_value = max(value, best_value)
    return int(state[first + best])


@row_function
def roll_out(state: Row, card: int, policy: PolicyWeights, key: int) -> None:
    """Lay a card, then finish the pegging by the policy."""
    while True:
        rules.move(state, card)
        if state[at.PHASE] != at.PLAYING:
            return
        card = policy_card(state, policy, mix(key, state[at.LAID]))


@row_function
def laying_prob(policy: PolicyWeights, stage: int, history: int, count: int, rank: int, rest: int) -> float:
    """How likely a seat was to lay `rank`, if that left it holding `rest` (in any order)."""
    value = card_value(policy, stage, history, count, rank, rest)
    softmax_total = 1.0
    choices = 1
    ranks_tried = 1 << rank
    for slot in range(at.KEPT - 1):
        other = rank_at(rest, slot)
        if other == at.NONE:
            break
        if not ranks_tried & (1 << other) and count + rank_pips(other) <= at.MAX_COUNT:
            other_rest = push_rank(remove_slot(rest, slot), rank)
            other_value = card_value(policy, stage, history, count, other, other_rest)
            softmax_total += math.exp((other_value - value) / TEMPERATURE)
            choices += 1
        ranks_tried |= 1 << other
    return (1 - UNIFORM_SHARE) / softmax_total + UNIFORM_SHARE / choices
