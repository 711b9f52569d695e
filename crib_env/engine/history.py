"""Going back over a deal. Its moves are numbered from 0: each seat's throw, from pone, then each card."""

import numpy as np

from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.dealing import clear_table
from crib_env.engine.short_deck import set_short_ranks, short_ranks
from crib_env.kernels.compiled import row_function
from crib_env.layout import Row, Rows


def go_back(states: Rows, number: int) -> tuple[Rows, Rows]:
    """Each state as it was before that move, and the move's cards (n, 2), which are NONE until made."""
    earlier = np.empty_like(states)
    moves = np.empty((len(states), 2), np.int8)
    _go_back(states, number, earlier, moves)
    return earlier, moves


@row_function
def _go_back(states: Rows, number: int, earlier: Rows, moves: Rows) -> None:
    for i in range(len(states)):
        state = states[i]
        # A view has no ledger, so a replay from 0 finds what has been pegged in this deal.
        replay(state, at.MAX_SEATS + at.MAX_PLAYS, False, earlier[i], moves[i])
        for seat in range(at.MAX_SEATS):
            # A position that someone typed may have a score below what the seat has pegged.
            earlier[i, at.SCORES + seat] = max(state[at.SCORES + seat] - earlier[i, at.SCORES + seat], 0)
        replay(state, number, True, earlier[i], moves[i])


@row_function
def replay(state: Row, count: int, keep_scores: bool, again: Row, move: Row) -> None:
    """Deal a state's cards to `again`, make up to `count` of its moves, and leave the next one in `move`."""
    players = state[at.PLAYERS]
    for field in range(at.SCORES if keep_scores else at.HELD):
        again[field] = state[field] if field < at.SCORES else 0
    if not keep_scores:
        again[at.TARGET] = 121
    clear_table(again, state[at.DEALER])
    set_short_ranks(again, short_ranks(state))
    again[at.STARTER] = state[at.STARTER]
    again[at.CRIB_EXTRA] = state[at.CRIB_EXTRA]
    for seat in range(players):
        first = rules.hand_at(seat)
        for slot in range(first, first + rules.cards_dealt(players)):
            place = slot  # An insertion sort, since a hand is kept in order.
            while place > first and again[place - 1] > state[slot]:
                again[place] = again[place - 1]
                place -= 1
            again[place] = state[slot]
    for made in range(count + 1):
        hand = rules.hand_at(again[at.TURN])
        move[0] = move[1] = at.NONE
        if made < players and state[at.HELD + again[at.TURN]] <= at.KEPT:
            move[0] = state[hand + at.KEPT]
            move[1] = state[hand + at.KEPT + 1]
        elif players <= made < players + state[at.LAID]:
            move[0] = state[at.PLAYS + made - players]
        if made == count or move[0] == at.NONE:
            return
        for card in move:
            if card != at.NONE:
                rules.move(again, card)
