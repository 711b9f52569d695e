"""The fields of a state: one row of int8. Import this as `at`, and read `row[at.TURN]`.

A view is a state with what one seat has not seen set to NONE.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Row: TypeAlias = NDArray[np.int8]  # (SIZE,)
Rows: TypeAlias = NDArray[np.int8]  # (games, SIZE)

NONE = -1
MAX_SEATS = 4
MAX_DEALT = 6
KEPT = 4
MAX_PLAYS = MAX_SEATS * KEPT
MAX_COUNT = 31

# Phases. SHOWING lasts only from the last card until `rules.show`.
DISCARDING, PLAYING, SHOWING, DEAL_OVER, GAME_OVER = range(5)

PLAYERS = 0
TARGET = 1
DEALER = 2
TURN = 3
PHASE = 4
VIEWER = 5  # whose view this is; NONE in a state
COUNT = 6
LAID = 7  # cards laid in this deal
COUNT_START = 8  # cards laid before the count last restarted

# By seat.
SCORES = 9
HELD = SCORES + MAX_SEATS  # cards in hand
SAID_GO = HELD + MAX_SEATS  # 1 once skipped in this count
GO_ROOM = SAID_GO + MAX_SEATS  # the most room under 31 that the seat could not use: all it holds is higher
# A short deck's ranks, which `engine/short_deck.py` reads. They take two fields of the seats that it lacks.
SHORT_DECK = GO_ROOM + 2

# The ledger of the deal's points, before any cap at the target. It is blank in a view.
HEELS = GO_ROOM + MAX_SEATS
PEGGED = HEELS + 1  # by card laid, with the point for a go or last card
SHOWN = PEGGED + MAX_PLAYS  # how many of the hands and the crib have been counted
SHOW_POINTS = SHOWN + 1  # in the order counted: from the dealer's left, then the crib

# Cards, NONE where there is none or it is unseen.
CARDS = SHOW_POINTS + MAX_SEATS + 1
STARTER = CARDS
CRIB_EXTRA = STARTER + 1  # the deck's card in a three-handed crib
# MAX_DEALT slots a seat: the cards held, ascending; then those laid, latest first; then, from slot KEPT,
# the discards. So the first KEPT slots are always the hand for the show.
HANDS = CRIB_EXTRA + 1
PLAYS = HANDS + MAX_SEATS * MAX_DEALT  # in the order laid
PLAYED_BY = PLAYS + MAX_PLAYS

SIZE = PLAYED_BY + MAX_PLAYS
