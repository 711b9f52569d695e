"""The rest of the two-handed pegging as a public tree, once each seat has laid a card.

A node's sequences go by the rank laid, and then by the number of the ranks kept. A go is no choice, so it
makes none: it only rules out the low hands, and the rest are a tail of the numbering. A *leaf* is where the
tree ends, and a table of `last_cards` takes over.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.public_pegging import DEALER, PONE, Play, lay, needs_of, ranks_that_fit, say_go
from crib_agents.core.rank_sets import hand_numbers, rank_sets
from crib_agents.solving import cfr
from crib_agents.solving.last_cards import GO, LastCards, held_by, last_cards, table_of
from crib_env import layout as at
from crib_env.engine.bits import nibble, rank_of
from crib_env.kernels.compiled import inlined, row_function

MOST_HELD = 3
SETS = 455  # of three ranks. The first sequences are pone's sets, and then the dealer's.
FULL_DECK = 0x4444444444444  # how many of each rank are left, at four bits a rank
# A node's columns after those that `cfr` reads: the count, the ranks that may be laid, the cards held, and
# then the node after each rank and after a go, or NONE.
COUNT, LOWEST, BEYOND, HELD, CHILDREN = range(6, 11)
# A leaf's columns: the ranks left; the ways to deal what was laid; its table; then, for pone and the dealer,
# the points needed, the cards held, the first hand possible, and the sequence of hand 0.
LEFT, WAYS, TABLE = range(3)
NEED, SIZE, FIRST, BEFORE, _LEAF_COLUMNS = range(3, 13, 2)
# With room to spare over the largest tree. Memory that is never written costs nothing.
MOST_NODES, MOST_SEQUENCES, MOST_LEAVES = 20_000, 800_000, 100_000
# What is noted of a node while it waits to be expanded: its `Play`, and then as for a leaf.
_LEFT, _WAYS, _BEFORE, _NOTES = 11, 12, 13, 15
_NODES, _SEQUENCES, _LEAVES = range(3)


class Numbering(NamedTuple):
    tails: NDArray[np.int64]  # [size, rank]: the first set with no lower rank. At 13, their count.
    adding: NDArray[np.uint16]  # [size, rank, set]: the number of the set one larger


class Pegging(NamedTuple):
    nodes: NDArray[np.int32]
    hands: NDArray[np.uint16]  # as in `cfr.Tree`
    origins: NDArray[np.uint16]  # by sequence: the first sequence, from which it follows
    leaves: NDArray[np.int64]


@functools.cache
def numbering() -> Numbering:
    tails = np.zeros((MOST_HELD + 1, 14), np.int64)
    adding = np.zeros((MOST_HELD, 13, 91), np.uint16)
    tails[0, 13] = 1
    for size in range(MOST_HELD):
        tails[size + 1] = np.searchsorted(rank_sets(size + 1)[:, 0], np.arange(14))
        digits = 13 * (rank_sets(size) @ 13 ** np.arange(size)) + np.arange(13)[:, None]
        adding[size, :, : digits.shape[1]] = hand_numbers(size + 1)[digits]
    return Numbering(tails, adding)


def build(play: Play, seen: tuple[int, ...], depth_limited: bool = False) -> Pegging:
    """`seen` is the ranks of the starter and of the cards laid.

    The tree has every choice made against a hidden card or, if `depth_limited`, all but each seat's last.
    """
    if (play.held, play.other_held) != (MOST_HELD, MOST_HELD):
        raise ValueError("the tree starts when each seat has laid one card")
    notes = np.empty((MOST_NODES, _NOTES), np.int64)
    notes[0] = *play, functools.reduce(without_one, seen, FULL_DECK), 1, 0, SETS
    tree = Pegging(
        np.empty((MOST_NODES, CHILDREN + GO + 1), np.int32),
        np.empty(MOST_SEQUENCES, np.uint16),
        np.empty(MOST_SEQUENCES, np.uint16),
        np.empty((MOST_LEAVES, _LEAF_COLUMNS), np.int64),
    )
    tree.hands[: 2 * SETS] = tree.origins[: 2 * SETS] = np.arange(2 * SETS)
    used = np.array([1, 2 * SETS, 0])
    _grow(tree, notes, used, numbering(), last_cards(), depth_limited)
    nodes, sequences, leaves = used
    parts = tree.nodes[:nodes], tree.hands[:sequences], tree.origins[:sequences], tree.leaves[:leaves]
    return Pegging._make(part.copy() for part in parts)


@row_function
def node_of(nodes: NDArray[np.int32], view: at.Row, first_play: int) -> int:
    """The node of a mover's view, in a tree that starts at that card of the pegging. NONE past the last."""
    node = 0
    for number in range(first_play, view[at.LAID] + 1):
        now = number == view[at.LAID]
        seat = int((view[at.TURN] if now else view[at.PLAYED_BY + number]) == view[at.DEALER])
        rank = 0 if now else rank_of(view[at.PLAYS + number])
        while node != at.NONE and (
            nodes[node, cfr.SEAT] != seat
            or (nodes[node, COUNT] != view[at.COUNT] if now else rank >= nodes[node, BEYOND])
        ):
            node = nodes[node, CHILDREN + GO]
        if node != at.NONE and not now:
            node = nodes[node, CHILDREN + rank]
    return node


@row_function
def sequence_of(node: NDArray[np.int32], rank: int, kept: int, tails: NDArray[np.int64]) -> int:
    """The sequence on which a rank is laid and the set numbered `kept` stays in hand."""
    first = tails[node[HELD] - 1, node[LOWEST]]
    sets = tails[node[HELD] - 1, 13]
    sequence: int = node[cfr.START] + (rank - node[LOWEST]) * (sets - first) + kept - first
    return sequence


@row_function
def _grow(
    tree: Pegging,
    notes: NDArray[np.int64],
    used: NDArray[np.int64],
    sets: Numbering,
    last: LastCards,
    depth_limited: bool,
) -> None:
    """Expand the nodes breadth first. `used` counts the nodes, sequences and leaves so far."""
    number = 0
    while number < used[_NODES]:
        node = tree.nodes[number]
        note = notes[number]
        play = _noted_play(note)
        _add_sequences(tree, node, play, note[_BEFORE + play.seat], used, sets)
        for move in range(GO + 1):
            node[CHILDREN + move] = at.NONE
            child = notes[used[_NODES]]
            if move == GO:
                possible = node[BEYOND] < 13
            else:
                possible = play.lowest <= move < node[BEYOND] and copies_left(note[_LEFT], move) > 0
            if not possible:
                continue
            after = say_go(play) if move == GO else lay(play, move)
            for field in range(_NOTES):
                child[field] = after[field] if field < _LEFT else note[field]
            if move != GO:
                child[_WAYS] *= copies_left(note[_LEFT], move)
                child[_LEFT] -= 1 << (4 * move)
                child[_BEFORE + play.seat] = sequence_of(node, move, 0, sets.tails)
            most_held = max(after.held, after.other_held)
            if most_held <= 1 or (most_held == 2 and (depth_limited or after.other_held == 0)):
                _write_leaf(tree.leaves[used[_LEAVES]], after, child, sets, last)
                used[_LEAVES] += 1
            else:
                node[CHILDREN + move] = used[_NODES]
                used[_NODES] += 1
        number += 1


@row_function
def _add_sequences(
    tree: Pegging, node: NDArray[np.int32], play: Play, before: int, used: NDArray[np.int64], sets: Numbering
) -> None:
    node[cfr.SEAT] = play.seat
    node[cfr.BEFORE] = before
    node[cfr.FIRST_HAND] = sets.tails[play.held, play.lowest]
    node[cfr.HANDS] = sets.tails[play.held, 13]
    node[COUNT] = play.total
    node[HELD] = play.held
    node[LOWEST] = play.lowest
    node[BEYOND] = ranks_that_fit(play)
    node[cfr.START] = sequence = used[_SEQUENCES]
    for rank in range(play.lowest, node[BEYOND]):
        for kept in range(sets.tails[play.held - 1, play.lowest], sets.tails[play.held - 1, 13]):
            hand = sets.adding[play.held - 1, rank, kept]
            tree.hands[sequence] = hand
            tree.origins[sequence] = tree.origins[before + hand]
            sequence += 1
    node[cfr.STOP] = used[_SEQUENCES] = sequence


@row_function
def _write_leaf(
    leaf: NDArray[np.int64], play: Play, note: NDArray[np.int64], sets: Numbering, last: LastCards
) -> None:
    leaf[LEFT] = note[_LEFT]
    leaf[WAYS] = note[_WAYS]
    leaf[TABLE] = table_of(last, play)
    leaf[NEED + PONE], leaf[NEED + DEALER] = needs_of(play)
    for seat in (PONE, DEALER):
        size = leaf[SIZE + seat] = held_by(play, seat)
        leaf[FIRST + seat] = sets.tails[size, play.lowest if play.seat == seat else play.other_lowest]
        leaf[BEFORE + seat] = note[_BEFORE + seat]


@inlined
@row_function
def copies_left(left: int, rank: int) -> int:
    return nibble(left, rank)


@inlined
@row_function
def without_one(left: int, rank: int) -> int:
    return left - (int(copies_left(left, rank) > 0) << (4 * rank))


@row_function
def _noted_play(n: NDArray[np.int64]) -> Play:
    return Play(n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7], n[8], n[9], n[10])
