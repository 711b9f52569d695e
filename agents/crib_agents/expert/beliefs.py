"""The range of another seat: what it is likely to hold, judged from a view alone.

By Bayes' rule, a hand's weight is the ways to make it from the unseen cards, times how often such hands are
kept, times the probability that its holder would have laid what it has laid. The search engine does this too,
and the expert shares none of its code on purpose: it is the yardstick for that engine.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.rank_sets import Hands, Weights
from crib_agents.expert.rollout_policy import PolicyWeights, laying_prob, stage_of
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.bits import nibble, rank_at, rank_of
from crib_env.engine.dealing import set_size, unseen_cards
from crib_env.engine.scoring import push_rank, rank_pips
from crib_env.kernels.compiled import row_function
from crib_env.layout import Row

# (13 ** 4,): how many times more often than by chance four cards are kept, by their ranks as base-13 digits.
Keeps: TypeAlias = NDArray[np.float32]


@row_function
def weigh_hands(
    view: Row, seat: int, hands: Hands, keeps: Keeps, policy: PolicyWeights, weights: Weights
) -> None:
    """Weigh each of `hands`: the possible hands of the size that `seat` holds, and then a 0."""
    unseen = unseen_cards(view)
    copies = 0  # four bits a rank: how many the seat could hold. A go rules out the low ranks.
    for rank in range(view[at.GO_ROOM + seat], 13):
        copies |= set_size(nibble(unseen, rank)) << (4 * rank)
    laid_index = 0
    for slot in range(view[at.HELD + seat], at.KEPT):
        laid_index = _with_rank(laid_index, rank_of(view[rules.hand_at(seat) + slot]))
    n = 0
    while hands[n]:
        keep_index = laid_index
        ordered_ways = 1
        orderings = 1  # of cards of one rank, which make the same hand
        previous_rank = at.NONE
        taken = 0  # cards of this rank that are in the hand already
        for slot in range(view[at.HELD + seat]):
            rank = rank_at(hands[n], slot)
            taken = (taken + 1) * (rank == previous_rank)
            ordered_ways *= nibble(copies, rank) - taken
            orderings *= taken + 1
            keep_index = _with_rank(keep_index, rank)
            previous_rank = rank
        weights[n] = keeps[keep_index] * ordered_ways / orderings
        n += 1
    _weigh_by_cards_laid(view, seat, hands, policy, weights)


@row_function
def _with_rank(keep_index: int, rank: int) -> int:
    """An index into `Keeps`, with one more card."""
    return 13 * keep_index + rank


@row_function
def _weigh_by_cards_laid(view: Row, seat: int, hands: Hands, policy: PolicyWeights, weights: Weights) -> None:
    """Go through the pegging, and multiply each weight by the likelihood of each card that the seat laid."""
    left = rules.seat_after(view[at.PLAYERS], seat, 1)
    count = 0
    history = 0
    held = at.KEPT
    held_on_left = at.KEPT
    for play in range(view[at.LAID]):
        rank = rank_of(view[at.PLAYS + play])
        laid_by = view[at.PLAYED_BY + play]
        # A count restarts only when no card fits, so a card that does not fit began a new one.
        if count + rank_pips(rank) > at.MAX_COUNT:
            count = 0
            history = 0
        if laid_by == seat:
            stage = stage_of(held, held_on_left, count > 0 and view[at.PLAYED_BY + play - 1] == seat)
            held -= 1
            n = 0
            while hands[n]:
                if weights[n]:
                    rest = hands[n]
                    for slot in range(view[at.HELD + seat], held):  # the cards that it has laid since
                        rest = push_rank(rest, rank_of(view[rules.hand_at(seat) + slot]))
                    weights[n] *= laying_prob(policy, stage, history, count, rank, rest)
                n += 1
        held_on_left -= laid_by == left
        count += rank_pips(rank)
        history = push_rank(history, rank)


@row_function
def sample_hands(hands: Hands, weights: Weights, offset: float, samples: Hands) -> None:
    """Fill `samples` by systematic sampling (Madow, 1949), from one `offset` in [0, 1)."""
    total = 0.0
    size = 0
    while hands[size]:
        total += weights[size]
        size += 1
    n = 0
    cumulative = weights[0]
    for sample in range(len(samples)):
        while cumulative < (sample + offset) * total / len(samples) and n + 1 < size:
            n += 1
            cumulative += weights[n]
        samples[sample] = hands[n]
