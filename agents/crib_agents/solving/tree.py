"""The rest of the two-handed pegging as a `cfr.Game`, from a point where neither seat holds over three cards.

A node's sequences go by the rank laid, and then by the number of the ranks kept. A go is no choice, so it
makes none: it only rules out the low hands, and the rest are a tail of the numbering. Once no choice is
left to make against a hidden card, the last pegs, both shows and the show table give the payoffs.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.leaves import ShowTable, pones_win_prob
from crib_agents.core.public_pegging import DEALER, PONE, Play, finish, lay, lay_alone, ranks_that_fit, say_go
from crib_agents.core.rank_sets import hand_numbers, rank_sets
from crib_agents.solving import cfr
from crib_env import layout as at
from crib_env.engine.bits import nibble, rank_of
from crib_env.kernels.compiled import inlined, row_function

MOST_HELD = 3
GO = 13
FULL_DECK = 0x4444444444444  # how many of each rank are left, at four bits a rank
# A node's columns after those that `cfr` reads: the count, the ranks that may be laid, the cards held, and
# then the node after each rank and after a go, or NONE.
COUNT, LOWEST, BEYOND, HELD, CHILDREN = range(6, 11)
# With room to spare over the largest tree from the third card. Memory that is never written costs nothing.
MOST_NODES, MOST_SEQUENCES, MOST_PAYOFFS = 40_000, 800_000, 6_000_000
# What is noted of a node while it waits to be expanded: its `Play`, the ranks left, the ways to deal what
# was laid, and then for each seat its parent sequence and its ranks laid as digits in base 13.
_LEFT, _WAYS, _BEFORE, _LAID, _NOTES = 11, 12, 13, 15, 17
_NODES, _SEQUENCES, _BLOCKS, _PAYOFFS = range(4)


class Numbering(NamedTuple):
    tails: NDArray[np.int64]  # [size, rank]: the first set with no lower rank. At 13, their count.
    adding: NDArray[np.uint16]  # [size, rank, set]: the number of the set one larger
    pairs: NDArray[np.int64]  # the ranks of each set of two


class Stakes(NamedTuple):
    points: NDArray[np.int8]  # a hand's, with this starter, by its ranks as digits in base 13
    table: ShowTable
    level: float  # taken from every probability, to keep the precision for the differences


@functools.cache
def numbering() -> Numbering:
    tails = np.zeros((MOST_HELD + 1, 14), np.int64)
    adding = np.zeros((MOST_HELD, 13, 91), np.uint16)
    tails[0, 13] = 1
    for size in range(MOST_HELD):
        tails[size + 1] = np.searchsorted(rank_sets(size + 1)[:, 0], np.arange(14))
        digits = 13 * (rank_sets(size) @ 13 ** np.arange(size)) + np.arange(13)[:, None]
        adding[size, :, : digits.shape[1]] = hand_numbers(size + 1)[digits]
    return Numbering(tails, adding, rank_sets(2))


def build(
    play: Play, laid: list[list[int]], starter: int, ranges: list[cfr.Vector], stakes: Stakes
) -> cfr.Game:
    """`laid` and `ranges` are pone's and then the dealer's.

    A range weighs each order in which a hand could be dealt. The payoffs count the cards it could be.
    """
    if max(play.held, play.other_held) > MOST_HELD:
        raise ValueError("the pegging is too large to solve before each seat has laid a card")
    notes = np.empty((MOST_NODES, _NOTES), np.int64)
    left = functools.reduce(without_one, (starter, *laid[0], *laid[1]), FULL_DECK)
    digits = [functools.reduce(lambda number, rank: 13 * number + rank, ranks, 0) for ranks in laid]
    notes[0] = *play, left, 1, 0, len(ranges[PONE]), *digits
    game = cfr.Game(
        np.empty((MOST_NODES, CHILDREN + GO + 1), np.int32),
        np.zeros(MOST_SEQUENCES, np.uint16),
        np.empty((MOST_NODES, 6), np.int32),
        np.empty(MOST_PAYOFFS, np.float32),
        np.concatenate(ranges, dtype=np.float32),
    )
    used = np.array([1, len(game.ranges), 0, 0])
    _grow(game, notes, used, numbering(), stakes)
    nodes, sequences, blocks, payoffs = used
    return cfr.Game(
        game.nodes[:nodes], game.hands[:sequences], game.blocks[:blocks], game.payoffs[:payoffs], game.ranges
    )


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
    game: cfr.Game, notes: NDArray[np.int64], used: NDArray[np.int64], sets: Numbering, stakes: Stakes
) -> None:
    """Expand the nodes breadth first. `used` counts the nodes, sequences, blocks and payoffs so far."""
    number = 0
    while number < used[_NODES]:
        node = game.nodes[number]
        note = notes[number]
        play = _noted_play(note)
        _add_sequences(game, node, play, note[_BEFORE + play.seat], used, sets)
        last_choice = play.held == 2 and play.other_held == 1
        if last_choice:
            _pay_last_choice(game, node, play, note, used, stakes)
        for move in range(GO + 1):
            node[CHILDREN + move] = at.NONE
            child = notes[used[_NODES]]
            if move == GO:
                possible = node[BEYOND] < 13
            else:
                possible = (
                    not last_choice
                    and play.lowest <= move < node[BEYOND]
                    and copies_left(note[_LEFT], move) > 0
                )
            if not possible:
                continue
            after = say_go(play) if move == GO else lay(play, move)
            for field in range(_NOTES):
                child[field] = after[field] if field < _LEFT else note[field]
            if move != GO:
                child[_WAYS] *= copies_left(note[_LEFT], move)
                child[_LEFT] -= 1 << (4 * move)
                child[_LAID + play.seat] = 13 * note[_LAID + play.seat] + move
                child[_BEFORE + play.seat] = sequence_of(node, move, 0, sets.tails)
            if after.other_held == 0 and after.held == 2:
                _pay_last_two(game, after, child, used, sets, stakes)
            else:
                node[CHILDREN + move] = used[_NODES]
                used[_NODES] += 1
        number += 1


@row_function
def _add_sequences(
    game: cfr.Game, node: NDArray[np.int32], play: Play, before: int, used: NDArray[np.int64], sets: Numbering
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
            game.hands[sequence] = sets.adding[play.held - 1, rank, kept]
            sequence += 1
    node[cfr.STOP] = used[_SEQUENCES] = sequence


@row_function
def _pay_last_choice(
    game: cfr.Game,
    node: NDArray[np.int32],
    play: Play,
    note: NDArray[np.int64],
    used: NDArray[np.int64],
    stakes: Stakes,
) -> None:
    """The mover has two cards and the other has one."""
    seat = play.seat
    width = node[cfr.STOP] - node[cfr.START]
    rows = note[_BEFORE + 1 - seat] + play.other_lowest, 13 - play.other_lowest
    payoffs = game.payoffs[_add_block(game, used, 1 - seat, rows, (node[cfr.START] + 0, width)) :]
    their_points = stakes.points[13 * note[_LAID + 1 - seat] :]
    for rank in range(play.lowest, node[BEYOND]):
        after = lay(play, rank)
        own_points = stakes.points[13 * (13 * note[_LAID + seat] + rank) :]
        ways = note[_WAYS] * copies_left(note[_LEFT], rank)
        left = without_one(note[_LEFT], rank)
        for theirs in range(play.other_lowest, 13):
            start = (theirs - play.other_lowest) * width + (rank - play.lowest) * (13 - play.lowest)
            row = payoffs[start:]
            weight = ways * copies_left(left, theirs)
            rest = without_one(left, theirs)
            shown = their_points[theirs]
            replies = after.seat != seat and theirs < ranks_that_fit(after)
            replied = lay(after, theirs) if replies else after
            for kept in range(play.lowest, 13):
                end = lay_alone(replied, kept) if replies else finish(after, seat, kept, theirs)
                win_prob = _win_prob(stakes, end, seat, own_points[kept], shown)
                row[kept - play.lowest] = weight * copies_left(rest, kept) * win_prob


@row_function
def _pay_last_two(
    game: cfr.Game,
    play: Play,
    note: NDArray[np.int64],
    used: NDArray[np.int64],
    sets: Numbering,
    stakes: Stakes,
) -> None:
    """The other has no cards, so the mover lays its two in the better order."""
    seat = play.seat
    first = sets.tails[2, play.lowest]
    columns = note[_BEFORE + seat] + first, len(sets.pairs) - first
    payoffs = game.payoffs[_add_block(game, used, 1 - seat, (note[_BEFORE + 1 - seat], 1), columns) :]
    shown = stakes.points[note[_LAID + 1 - seat]]
    for hand in range(first, len(sets.pairs)):
        low = sets.pairs[hand, 0]
        high = sets.pairs[hand, 1]
        points = stakes.points[13 * (13 * note[_LAID + seat] + low) + high]
        best = -2.0
        # A hand that cannot play says go first, and one that can must.
        now = play if low < ranks_that_fit(play) else say_go(play)
        for order in range(1 + (high < ranks_that_fit(now))):
            end = lay_alone(lay(now, high if order else low), low if order else high)
            best = max(best, (1 - 2 * seat) * _win_prob(stakes, end, seat, points, shown))
        ways = note[_WAYS] * copies_left(note[_LEFT], low) * copies_left(without_one(note[_LEFT], low), high)
        payoffs[hand - first] = ways * (1 - 2 * seat) * best


@row_function
def _add_block(
    game: cfr.Game, used: NDArray[np.int64], row_seat: int, rows: tuple[int, int], columns: tuple[int, int]
) -> int:
    """Add a block of payoffs between these sequences, each a first and a count. Returns its offset."""
    block = game.blocks[used[_BLOCKS]]
    offset = used[_PAYOFFS]
    block[cfr.ROW_SEAT] = row_seat
    block[cfr.OFFSET] = offset
    block[cfr.ROW_START], block[cfr.ROWS] = rows
    block[cfr.COLUMN_START], block[cfr.COLUMNS] = columns
    used[_BLOCKS] += 1
    used[_PAYOFFS] += rows[1] * columns[1]
    return int(offset)


@inlined
@row_function
def _win_prob(stakes: Stakes, end: Play, seat: int, own_hand: int, their_hand: int) -> float:
    pone, dealer = (their_hand, own_hand) if seat == DEALER else (own_hand, their_hand)
    return pones_win_prob(stakes.table, end, pone, dealer) - stakes.level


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
