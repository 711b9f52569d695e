"""Compiled passes over one role's pegging sequences.

Each sequence holds a vector, with an entry for each (starter, own throw) that the seat may have seen. Values
are counterfactual: weighted by the probabilities of the deal and of the opponent's moves, but not the seat's.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.short_deck.tree import Indices
from crib_env.kernels.compiled import row_function

Vectors: TypeAlias = NDArray[np.float32]  # (sequences, starters * throws)


@row_function
def spread_reach(parents: Indices, starts: Indices, policy: Vectors, reach: Vectors) -> None:
    """From the reach of each keep, the probability that the seat plays each later sequence."""
    for decision in range(len(parents)):
        before = reach[parents[decision]]
        for sequence in range(starts[decision], starts[decision + 1]):
            for entry in range(len(before)):
                reach[sequence, entry] = before[entry] * policy[sequence, entry]


@row_function
def add_leaf_values(
    role: int,
    keeps: Indices,
    sequences: Indices,
    payoffs: NDArray[np.float32],
    hand_of: Indices,
    deal_probs: NDArray[np.float64],
    other_reach: Vectors,
    block: NDArray[np.float32],
    values: Vectors,
) -> None:
    """Add each leaf's payoff to the role's last sequence on the way there.

    `block` (starters * other's throws, own throws) is scratch, for the probabilities of one pair of keeps.
    """
    throws = hand_of.shape[1]
    own_keep = other_keep = -1
    for leaf in range(len(payoffs)):
        if keeps[role, leaf] != own_keep or keeps[1 - role, leaf] != other_keep:
            own_keep = keeps[role, leaf]
            other_keep = keeps[1 - role, leaf]
            _write_block(hand_of[own_keep], hand_of[other_keep], deal_probs, block)
        if payoffs[leaf] == 0:
            continue
        own_values = values[sequences[role, leaf]]
        reach = other_reach[sequences[1 - role, leaf]]
        for start in range(0, len(reach), throws):
            at_starter = own_values[start : start + throws]
            for entry in range(start, start + throws):
                if reach[entry] != 0:
                    weight = payoffs[leaf] * reach[entry]
                    probs = block[entry]
                    for throw in range(throws):
                        at_starter[throw] += weight * probs[throw]


@row_function
def _write_block(
    own_hands: Indices, other_hands: Indices, deal_probs: NDArray[np.float64], block: NDArray[np.float32]
) -> None:
    throws = len(own_hands)
    for other in range(throws):
        for own in range(throws):
            by_starter = deal_probs[other_hands[other], own_hands[own]]
            for starter in range(len(by_starter)):
                block[starter * throws + other, own] = by_starter[starter]


@row_function
def back_up_policy(
    parents: Indices, starts: Indices, policy: Vectors, values: Vectors, expected: Vectors
) -> None:
    """Add each decision's value under `policy` to its parent. `expected` gets that value, by decision."""
    for decision in range(len(parents) - 1, -1, -1):
        mean = expected[decision]
        for entry in range(len(mean)):
            mean[entry] = 0
        for sequence in range(starts[decision], starts[decision + 1]):
            for entry in range(len(mean)):
                mean[entry] += policy[sequence, entry] * values[sequence, entry]
        parent = values[parents[decision]]
        for entry in range(len(mean)):
            parent[entry] += mean[entry]


@row_function
def back_up_best(parents: Indices, starts: Indices, values: Vectors, policy: Vectors) -> None:
    """Add each decision's best value to its parent, and mark that choice in `policy`, which starts as 0."""
    for decision in range(len(parents) - 1, -1, -1):
        for entry in range(values.shape[1]):
            best = starts[decision]
            for sequence in range(best + 1, starts[decision + 1]):
                if values[sequence, entry] > values[best, entry]:
                    best = sequence
            policy[best, entry] = 1
            values[parents[decision], entry] += values[best, entry]


@row_function
def add_regrets(
    starts: Indices, values: Vectors, expected: Vectors, discount: np.float32, regrets: Vectors
) -> None:
    """Discount the regrets, add each choice's value less its decision's, and floor the sum at 0."""
    for decision in range(len(expected)):
        mean = expected[decision]
        for sequence in range(starts[decision], starts[decision + 1]):
            regret = regrets[sequence]
            value = values[sequence]
            for entry in range(len(mean)):
                updated = discount * regret[entry] + value[entry] - mean[entry]
                regret[entry] = max(updated, np.float32(0))


@row_function
def normalise(starts: Indices, weights: Vectors, total: NDArray[np.float32], policy: Vectors) -> None:
    """Each decision's choices in proportion to `weights`, or evenly if all are 0. `total` is scratch."""
    for decision in range(len(starts) - 1):
        choices = range(starts[decision], starts[decision + 1])
        even = np.float32(1 / len(choices))
        for entry in range(len(total)):
            total[entry] = 0
        for sequence in choices:
            for entry in range(len(total)):
                total[entry] += weights[sequence, entry]
        for sequence in choices:
            for entry in range(len(total)):
                policy[sequence, entry] = weights[sequence, entry] / total[entry] if total[entry] else even
