"""From what a seat has seen to a whole deal that fits it, and the moves that led there."""

import numpy as np

from crib_env import layout as at
from crib_env.engine import dealing, reading, rules
from crib_env.engine.bits import rank_of
from crib_env.engine.scoring import rank_points
from crib_env.engine.short_deck import set_short_ranks, short_ranks
from crib_env.errors import BadInput
from crib_env.kernels.rng import mix
from crib_env.layout import Row

# At worst one card in 46 lets the seat to move play, so a view that fails this often has no deal behind it.
_ATTEMPTS = 5000


def state_behind(view: Row, key: int) -> Row:
    """A state drawn uniformly from those that fit the view of an unfinished deal. Its ledger is blank."""
    for attempt in range(_ATTEMPTS):
        state = view.copy()
        # The seat to move did not say go, and everyone saw that too.
        if dealing.deal_unseen(state, mix(key, attempt)) and rules.legal_count(state):
            return state
    raise BadInput("no deal fits this: there are too few unseen cards to explain its gos")


def dealt_to(state: Row, seat: int) -> list[int]:
    first = rules.hand_at(seat)
    return sorted(state[first : first + rules.cards_dealt(int(state[at.PLAYERS]))].tolist())


def seats_from_pone(state: Row) -> list[int]:
    players = int(state[at.PLAYERS])
    dealer = int(state[at.DEALER])
    return [(dealer + 1 + places) % players for places in range(players)]


def replayed(state: Row) -> Row:
    """The same deal played again from scores of 0, so that its ledger and its scores tell what was pegged."""
    seats = seats_from_pone(state)
    again = np.zeros(at.SIZE, np.int8)
    again[at.PLAYERS] = state[at.PLAYERS]
    again[at.TARGET] = 121
    dealing.clear_table(again, int(state[at.DEALER]))
    set_short_ranks(again, short_ranks(state))
    again[at.STARTER : at.HANDS] = state[at.STARTER : at.HANDS]
    for seat in seats:
        cards = dealt_to(state, seat)
        again[rules.hand_at(seat) :][: len(cards)] = cards
    thrown = [(seat, card) for seat in seats for card in reading.discards(state, seat)]
    for seat, card in thrown + reading.plays(state):
        named = 4 * rank_of(card) if short_ranks(state) else card  # as the seat's view would name it
        if seat != again[at.TURN] or not rules.is_legal(again, named):
            raise BadInput("no deal fits this: its cards were not played in turn")
        rules.step(again, card, rank_points())
    return again
