"""The pegging in sequence form (von Stengel, 1996), found by playing every pair of keeps in the engine.

A *decision* is a seat's cards in hand and the cards laid so far, where it has two ranks or more to choose
from. A *sequence* is a seat's keep, or one choice at a decision. Neither knows the starter or the seat's
throw, since those do not change which cards can be laid or what they score.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.probs import option_moves
from crib_agents.core.rollouts import make_moves
from crib_agents.short_deck.deck import Deck
from crib_env import layout as at
from crib_env.engine.bits import rank_of
from crib_env.engine.dealing import clear_table
from crib_env.engine.rules import hand_at
from crib_env.engine.short_deck import set_short_ranks
from crib_env.layout import Row, Rows

Indices: TypeAlias = NDArray[np.int64]

# In the tree's states, a role's number is also its seat.
ROLES = PONE, DEALER = range(2)
_MOST_LAID = 2 * at.KEPT - 2  # before a decision, which needs two cards in hand


class Decisions(NamedTuple):
    """One role's decisions, each after its ancestors. Its first sequences are its keeps."""

    keys: Indices  # ascending, from `decision_keys`
    parents: Indices  # the role's sequence that leads to each
    starts: Indices  # decision d's choices are the sequences from starts[d] up to starts[d + 1]
    states: Rows  # a state at each, with no starter or throws


class Leaves(NamedTuple):
    """The ends of the pegging, in order of the pair of keeps."""

    keeps: Indices  # (roles, leaves)
    sequences: Indices  # (roles, leaves): each role's last
    margins: NDArray[np.float32]  # the dealer's points in the pegging, less pone's


def build_tree(deck: Deck) -> tuple[list[Decisions], Leaves]:
    """Each role's decisions, and the leaves. The tree grows breadth first, by one card at a time."""
    # Each state has a column of both roles' keeps, and one of their latest sequences.
    keeps = np.array(np.nonzero(deck.can_coexist(deck.keeps)))
    sequences = keeps.copy()
    states = _before_the_lead(deck, keeps)
    none = np.zeros(0, np.int64)
    by_role = [Decisions(none, none, np.array([len(deck.keeps)]), states[:0]) for _ in ROLES]
    for _ in range(2 * at.KEPT):
        # Each choice of each state becomes a state of the next level.
        moves = option_moves(states)
        origins, options, nth_choice = choices_in(moves)
        choices = np.bincount(origins)
        next_sequences = sequences[:, origins]
        for role in ROLES:
            deciding = (states[:, at.TURN] == role) & (choices > 1)
            by_role[role], first_choices = _with_decisions(
                by_role[role], states[deciding], sequences[role, deciding], choices[deciding]
            )
            chosen = deciding[origins]
            next_sequences[role, chosen] = first_choices.repeat(choices[deciding]) + nth_choice[chosen]
        keeps = keeps[:, origins]
        sequences = next_sequences
        states = states[origins]
        make_moves(len(states), states, moves[origins, options])
    margins = (states[:, at.SCORES + DEALER] - states[:, at.SCORES + PONE]).astype(np.float32)
    return by_role, Leaves(np.ascontiguousarray(keeps), np.ascontiguousarray(sequences), margins)


def choices_in(moves: NDArray[np.int8]) -> tuple[Indices, Indices, Indices]:
    """From `option_moves` in the pegging: each open option's row, its number, and its place in that row."""
    is_open = moves[:, : at.KEPT, 0] != at.NONE
    rows, options = np.nonzero(is_open)
    return rows, options, is_open.cumsum(axis=1)[rows, options] - 1


def decision_keys(rows: Rows) -> Indices:
    """A number for the decision of the seat to move in each view or state. Solution files store these.

    Its digits in base 32 are the number of cards laid, each of those cards, and each card in hand.
    """
    seats = rows[:, at.TURN, None]
    laid = rank_of(rows[:, at.PLAYS :][:, :_MOST_LAID]) + 1
    by_other = (laid > 0) & (rows[:, at.PLAYED_BY :][:, :_MOST_LAID] != seats)
    slots = np.arange(at.KEPT)
    kept = np.take_along_axis(rows, at.HANDS + at.MAX_DEALT * seats + slots, axis=1)
    in_hand = slots < np.take_along_axis(rows, at.HELD + seats, axis=1)
    digits = np.column_stack([rows[:, at.LAID], laid + 16 * by_other, (rank_of(kept) + 1) * in_hand])
    keys: Indices = digits @ 32 ** np.arange(digits.shape[1], dtype=np.int64)[::-1]
    return keys


def blank_state(deck: Deck) -> Row:
    """The start of a deal with no cards placed."""
    state = np.zeros(at.SIZE, np.int8)
    state[at.PLAYERS] = 2
    state[at.TARGET] = 121
    clear_table(state, DEALER)
    set_short_ranks(state, deck.rank_set)
    return state


def _with_decisions(
    known: Decisions, states: Rows, parents: Indices, choices: Indices
) -> tuple[Decisions, Indices]:
    """`known` with the decisions of these states added, and the sequence of each state's first choice."""
    keys, examples, decisions = np.unique(decision_keys(states), return_index=True, return_inverse=True)
    ends = known.starts[-1] + choices[examples].cumsum()
    joined = Decisions(
        np.concatenate([known.keys, keys]),
        np.concatenate([known.parents, parents[examples]]),
        np.concatenate([known.starts, ends]),
        np.concatenate([known.states, states[examples]]),
    )
    return joined, joined.starts[len(known.keys) + decisions]


def _before_the_lead(deck: Deck, keeps: Indices) -> Rows:
    states = np.tile(blank_state(deck), (keeps.shape[1], 1))
    states[:, at.PHASE] = at.PLAYING
    for role in ROLES:
        # Pegging reads no suits, so any will do that keep a hand's cards distinct and ascending.
        states[:, hand_at(role) :][:, : at.KEPT] = 4 * deck.keeps[keeps[role]] + np.arange(at.KEPT)
        states[:, at.HELD + role] = at.KEPT
    return states
