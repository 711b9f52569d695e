"""The compiled side of a match: it deals, checks and makes moves, and keeps the score sheet.

Games come in sets, and in game k of a set the agent holds side k. Each sequence of deals goes to `sharing`
games in a row, which is a whole set unless the deals are independent. `first` numbers the first sequence.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_env import layout as at
from crib_env.engine import dealing, rules
from crib_env.engine.scoring import RankPoints
from crib_env.engine.short_deck import short_ranks
from crib_env.engine.shown import Shown, write_shown
from crib_env.engine.views import write_view
from crib_env.kernels.compiled import Kernel, row_function
from crib_env.kernels.rng import mix
from crib_env.layout import Row, Rows

# Whom a game waits for.
AGENT, OPPONENT, NOBODY, ILLEGAL = range(4)

# (games, AGENT or OPPONENT, role, entry): points summed over deals.
Tallies: TypeAlias = NDArray[np.int32]
ROLES = PONE, DEALER = range(2)
ENTRIES = DEALS, PLAY, HAND, CRIB = range(4)
# A deal is tallied if it starts with every side this far out. Leaving out only those that end a game
# would leave out the high-scoring ones.
FAR_OUT = 35

# (games, NOTED_DEALS, NOTE_SIZE): each deal's starting scores by seat, its crib and its plays.
Notes: TypeAlias = NDArray[np.int8]
NOTED_DEALS = 24
NOTED_SCORES = 0
NOTED_CRIB = at.MAX_SEATS
NOTED_PLAYS = NOTED_CRIB + at.KEPT
NOTE_SIZE = NOTED_PLAYS + at.MAX_PLAYS


@Kernel
def start_games(
    i: int,
    states: Rows,
    waiting: NDArray[np.int8],
    players: int,
    target: int,
    ranks: int,
    key: int,
    first: int,
    sharing: int,
) -> None:
    sides = rules.side_count(players)
    game_key = mix(key, first + i // sharing)
    dealing.start_game(states[i], players, target, game_key, ranks)
    if ranks:  # A game is one deal, so each set gives the agent both roles.
        dealing.deal(states[i], DEALER, game_key)
    waiting[i] = _awaited(states[i], i % sides)


@Kernel
def write_views(i: int, games: NDArray[np.int64], states: Rows, views: Rows) -> None:
    state = states[games[i]]
    write_view(state, state[at.TURN], views[i])


@Kernel
def make_moves(
    i: int,
    games: NDArray[np.int64],
    moves: NDArray[np.int8],
    states: Rows,
    waiting: NDArray[np.int8],
    deals: NDArray[np.int32],
    tallies: Tallies,
    notes: Notes,
    key: int,
    first: int,
    sharing: int,
    points: RankPoints,
    remembering: int,
    shown: Shown,
) -> None:
    """Make each game's move, then any forced cards, and deal again if the deal is over.

    `remembering` has a bit for AGENT and for OPPONENT. Such a one is asked even for its forced cards, as an
    environment would ask, and is to be told `shown`.
    """
    game = games[i]
    state = states[game]
    sides = rules.side_count(state[at.PLAYERS])
    card, second = moves[i, 0], moves[i, 1]
    two_cards = state[at.HELD + state[at.TURN]] == at.MAX_DEALT
    second_fits = (second != card and rules.is_legal(state, second)) if two_cards else second == at.NONE
    if not (second_fits and rules.is_legal(state, card)):
        waiting[game] = ILLEGAL
        return
    rules.step(state, card, points)
    if two_cards:
        rules.step(state, second, points)
    while rules.legal_count(state) == 1 and not _has_bit(remembering, _awaited(state, game % sides)):
        rules.step(state, state[rules.hand_at(state[at.TURN])], points)

    if state[at.PHASE] >= at.DEAL_OVER:
        if deals[game] < NOTED_DEALS:
            _close_deal(state, game % sides, notes[game, deals[game]], tallies[game])
        if remembering:
            write_shown(state, shown[game])
        deals[game] += 1
    if state[at.PHASE] == at.DEAL_OVER and not short_ranks(state):
        dealing.next_deal(state, mix(key, first + game // sharing), deals[game])
        if deals[game] < NOTED_DEALS:
            for seat in range(at.MAX_SEATS):
                notes[game, deals[game], NOTED_SCORES + seat] = state[at.SCORES + seat]
    waiting[game] = _awaited(state, game % sides)


@row_function
def note_cards(state: Row, note: Notes) -> None:
    crib = rules.shown_cards(state, state[at.PLAYERS])
    note[NOTED_CRIB], note[NOTED_CRIB + 1], note[NOTED_CRIB + 2], note[NOTED_CRIB + 3] = crib
    for play in range(state[at.LAID]):
        note[NOTED_PLAYS + play] = state[at.PLAYS + play]


@row_function
def noted_crib(note: Notes) -> int:
    """A noted deal's crib, as a set of cards."""
    cards = 0
    for slot in range(NOTED_CRIB, NOTED_CRIB + at.KEPT):
        cards |= 1 << note[slot]
    return cards


@row_function
def _has_bit(bits: int, place: int) -> bool:
    return (bits >> place) & 1 == 1


@row_function
def _awaited(state: Row, agent_side: int) -> int:
    """AGENT or OPPONENT, whichever is to move, or NOBODY once the game is over."""
    if state[at.PHASE] >= at.DEAL_OVER:
        return NOBODY
    return AGENT if rules.side_of(state[at.PLAYERS], state[at.TURN]) == agent_side else OPPONENT


@row_function
def _close_deal(state: Row, agent_side: int, note: NDArray[np.int8], tally: Tallies) -> None:
    """Note a finished deal's cards, and tally its points if it began far from the target."""
    players = state[at.PLAYERS]
    note_cards(state, note)
    for seat in range(players):
        if state[at.TARGET] - note[NOTED_SCORES + seat] < FAR_OUT:
            return
    for side in range(rules.side_count(players)):
        _add(tally, state, agent_side, side, DEALS, 1)
    laid = state[at.LAID]
    for step in range(1 + laid + state[at.SHOWN]):
        seat, points = rules.ledger_entry(state, step)
        entry = PLAY if step <= laid else HAND if step <= laid + players else CRIB
        _add(tally, state, agent_side, seat, entry, points)


@row_function
def _add(tally: Tallies, state: Row, agent_side: int, seat: int, entry: int, amount: int) -> None:
    side = rules.side_of(state[at.PLAYERS], seat)
    role = DEALER if side == rules.side_of(state[at.PLAYERS], state[at.DEALER]) else PONE
    tally[AGENT if side == agent_side else OPPONENT, role, entry] += amount
