"""A view as an array for learners, and back. Seats are counted leftwards from the viewer, who is 0."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crib_env import layout as at
from crib_env.deck.cards import FEWEST_RANKS
from crib_env.engine.bits import rank_of, unsigned
from crib_env.engine.dealing import clear_table, deck_of, set_size, unseen_cards
from crib_env.engine.rules import cards_dealt, hand_at, legal_count, places_left, seat_after
from crib_env.engine.scoring import rank_pips
from crib_env.engine.short_deck import set_short_ranks, short_ranks
from crib_env.errors import BadInput
from crib_env.kernels.compiled import Kernel, inlined, row_function
from crib_env.layout import Row, Rows

Observation: TypeAlias = NDArray[np.int8]
Mask: TypeAlias = NDArray[np.int8]

# By card.
HAND = 0
DISCARDS = HAND + 52
STARTER = DISCARDS + 52
LAID = STARTER + 52  # a plane for each seat: 1 for the deal's first card laid, 2 for the second...
SHORT_DECK = LAID + 52 * 3  # A short deck has no fourth seat, and marks its own cards in that plane.
# By seat.
SCORES = LAID + 52 * at.MAX_SEATS
HELD = SCORES + at.MAX_SEATS
SAID_GO = HELD + at.MAX_SEATS
GO_ROOM = SAID_GO + at.MAX_SEATS
# Single numbers.
COUNT = GO_ROOM + at.MAX_SEATS
CARDS_IN_COUNT = COUNT + 1
PHASE = CARDS_IN_COUNT + 1
DEALER = PHASE + 1
TURN = DEALER + 1
SEAT = TURN + 1  # the viewer's own number at the table
PLAYERS = SEAT + 1
TARGET = PLAYERS + 1
SIZE = TARGET + 1


def upper_bounds() -> Observation:
    """The largest value of each entry. The smallest is 0."""
    high = np.ones(SIZE, np.int8)
    high[LAID:SCORES] = high[CARDS_IN_COUNT] = at.MAX_PLAYS
    high[SCORES:HELD] = high[TARGET] = 121
    high[HELD:SAID_GO] = at.MAX_DEALT
    high[GO_ROOM:COUNT] = 9
    high[COUNT] = at.MAX_COUNT
    high[PHASE] = at.GAME_OVER
    high[DEALER] = high[TURN] = high[SEAT] = at.MAX_SEATS - 1
    high[PLAYERS] = at.MAX_SEATS
    return high


@inlined
@row_function
def write_observation(view: Row, out: Observation) -> None:
    players = view[at.PLAYERS]
    seat = unsigned(view[at.VIEWER])
    hand = hand_at(seat)
    held = view[at.HELD + seat]
    for entry in range(SIZE):
        out[entry] = 0
    # A loop of a length that varies from game to game costs more than the writes that it would save.
    for slot in range(at.KEPT):
        out[HAND + unsigned(view[hand + slot])] = slot < held
    for slot in range(at.KEPT, cards_dealt(players)):
        out[(HAND if slot < held else DISCARDS) + unsigned(view[hand + slot])] = 1
    out[STARTER + max(view[at.STARTER], 0)] = view[at.STARTER] != at.NONE
    for play in range(view[at.LAID]):
        plane = LAID + 52 * places_left(players, seat, view[at.PLAYED_BY + play])
        out[plane + unsigned(view[at.PLAYS + play])] = play + 1
    ranks = short_ranks(view)
    if ranks:
        for card in range(52):
            out[SHORT_DECK + card] = (ranks >> rank_of(card)) & 1
    for places in range(players):
        other = seat_after(players, seat, places)
        out[SCORES + places] = view[at.SCORES + other]
        out[HELD + places] = view[at.HELD + other]
        out[SAID_GO + places] = view[at.SAID_GO + other]
        out[GO_ROOM + places] = view[at.GO_ROOM + other]
    out[COUNT] = view[at.COUNT]
    out[CARDS_IN_COUNT] = view[at.LAID] - view[at.COUNT_START]
    out[PHASE] = view[at.PHASE]
    out[DEALER] = places_left(players, seat, view[at.DEALER])
    out[TURN] = places_left(players, seat, view[at.TURN])
    out[SEAT] = seat
    out[PLAYERS] = players
    out[TARGET] = view[at.TARGET]


@inlined
@row_function
def write_mask(view: Row, out: Mask) -> None:
    for card in range(52):
        out[card] = 0
    if view[at.TURN] == view[at.VIEWER]:
        for slot in range(legal_count(view)):
            out[unsigned(view[hand_at(view[at.TURN]) + slot])] = 1


@inlined
@Kernel
def _observe(i: int, views: Rows, observations: Observation, masks: Mask) -> None:
    write_observation(views[i], observations[i])
    write_mask(views[i], masks[i])


def observe(views: Rows) -> tuple[Observation, Mask]:
    """Observations (n, SIZE) and action masks (n, 52) of views."""
    observations = np.empty((len(views), SIZE), np.int8)
    masks = np.empty((len(views), 52), np.int8)
    _observe(len(views), np.ascontiguousarray(views), observations, masks)
    return observations, masks


def views_from(observations: ArrayLike) -> Rows:
    """The views (n, layout.SIZE) behind observations (n, SIZE) of any numeric type."""
    given = np.asarray(observations)
    if given.ndim != 2 or given.shape[1] != SIZE or given.dtype.kind not in "iuf":
        raise BadInput(f"an observation is {SIZE} numbers; got {given.dtype} of shape {given.shape}")
    with np.errstate(invalid="ignore"):
        whole = np.ascontiguousarray(given, np.int8)
    views = np.zeros((len(whole), at.SIZE), np.int8)
    sound = np.empty(len(whole), np.bool_)
    _read(len(whole), whole, _HIGH, views, sound)
    if whole is not given:
        sound &= (whole == given).all(axis=1)
    if not sound.all():
        raise BadInput(
            f"observation {sound.argmin()} is not one that a game can give: "
            "agents need it as the environment made it, not scaled or wrapped"
        )
    return views


_HIGH = upper_bounds()


@Kernel
def _read(
    i: int, observations: Observation, high: Observation, views: Rows, sound: NDArray[np.bool_]
) -> None:
    """Rebuild a view, and say whether a game could give its observation."""
    seen = observations[i]
    view = views[i]
    in_range = True
    for entry in range(SIZE):
        in_range &= (seen[entry] >= 0) & (seen[entry] <= high[entry])
    sound[i] = in_range and _read_numbers(seen, view) and _read_deck(seen, view) and _read_cards(seen, view)


@row_function
def _read_numbers(seen: Observation, view: Row) -> bool:
    """Read all but the cards."""
    players = seen[PLAYERS]
    seat = seen[SEAT]
    if players < 2 or max(seat, seen[DEALER], seen[TURN]) >= players:
        return False
    view[at.PLAYERS] = players
    clear_table(view, seat_after(players, seat, seen[DEALER]))
    view[at.TARGET] = seen[TARGET]
    view[at.VIEWER] = seat
    view[at.TURN] = seat_after(players, seat, seen[TURN])
    view[at.PHASE] = seen[PHASE]
    view[at.COUNT] = seen[COUNT]
    for places in range(players):
        other = seat_after(players, seat, places)
        view[at.SCORES + other] = seen[SCORES + places]
        view[at.HELD + other] = seen[HELD + places]
        view[at.SAID_GO + other] = seen[SAID_GO + places]
        view[at.GO_ROOM + other] = seen[GO_ROOM + places]
        if seen[SCORES + places] > seen[TARGET] - (seen[PHASE] != at.GAME_OVER):
            return False
        fewest, most = (at.KEPT, cards_dealt(players)) if seen[PHASE] == at.DISCARDING else (0, at.KEPT)
        if not fewest <= seen[HELD + places] <= most:
            return False
    return bool(seen[PHASE] != at.DISCARDING or seen[HELD + seen[TURN]] > at.KEPT)


@row_function
def _read_deck(seen: Observation, view: Row) -> bool:
    """Read a short deck's ranks, if there are any."""
    if view[at.PLAYERS] != 2:
        return True
    ranks = 0
    for rank in range(13):
        ranks |= (seen[SHORT_DECK + 4 * rank] & 1) << rank
    whole_ranks = True
    for card in range(52):
        whole_ranks &= seen[SHORT_DECK + card] == (ranks >> rank_of(card)) & 1
    set_short_ranks(view, ranks)
    return whole_ranks and (ranks == 0 or set_size(ranks) >= FEWEST_RANKS)


@row_function
def _read_cards(seen: Observation, view: Row) -> bool:
    """Read the cards. They must be distinct, of the deck, as many as the hands need, and make the count."""
    players = view[at.PLAYERS]
    seat = view[at.VIEWER]
    hand = hand_at(seat)
    held = view[at.HELD + seat]
    first_discard = max(held, at.KEPT)
    thrown = cards_dealt(players) - first_discard
    cut = int(view[at.PHASE] != at.DISCARDING)
    if not (
        _read_plane(seen, HAND, view, hand, held)
        and _read_plane(seen, DISCARDS, view, hand + first_discard, thrown)
        and _read_plane(seen, STARTER, view, at.STARTER, cut)
    ):
        return False
    laid = 0
    for entry in range(52 * players):
        order = seen[LAID + entry]
        if order:
            view[at.PLAYS + order - 1] = entry % 52
            view[at.PLAYED_BY + order - 1] = seat_after(players, seat, entry // 52)
            laid += 1
    view[at.LAID] = laid
    view[at.COUNT_START] = laid - seen[CARDS_IN_COUNT]
    for other in range(players):
        slot = at.KEPT
        for play in range(min(laid, at.MAX_PLAYS)):
            if view[at.PLAYED_BY + play] == other:
                slot -= 1
                view[hand_at(other) + max(slot, 0)] = view[at.PLAYS + play]
        if slot != min(view[at.HELD + other], at.KEPT):
            return False
    distinct = set_size(deck_of(view)) - set_size(unseen_cards(view))
    if distinct != held + thrown + cut + laid or view[at.COUNT_START] < 0:
        return False
    count = 0
    for play in range(view[at.COUNT_START], laid):
        count += rank_pips(rank_of(view[at.PLAYS + play]))
    return bool(count == view[at.COUNT] and (cut or laid == 0))


@row_function
def _read_plane(seen: Observation, plane: int, view: Row, field: int, expected: int) -> bool:
    """Copy a plane's cards to the view from `field` on, and say whether there were as many as expected."""
    found = 0
    for card in range(52):
        if seen[plane + card]:
            if found < expected:
                view[field + found] = card
            found += 1
    return found == expected
