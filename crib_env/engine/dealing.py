"""Starting games, dealing, and redealing what a seat has not seen. Sets of cards are bit masks."""

from crib_env import layout as at
from crib_env.engine.rules import cards_dealt, hand_at, seat_after
from crib_env.kernels.compiled import row_function
from crib_env.kernels.rng import below, mix
from crib_env.layout import Row

DECK = (1 << 52) - 1


@row_function
def set_size(cards: int) -> int:
    cards -= cards >> 1 & 0x5555555555555555
    cards = (cards & 0x3333333333333333) + (cards >> 2 & 0x3333333333333333)
    return ((cards + (cards >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56


@row_function
def lowest_card(cards: int) -> int:
    return set_size((cards & -cards) - 1)


@row_function
def start_game(row: Row, players: int, target: int, game_key: int) -> None:
    """Draw the first dealer and deal. `game_key` is `mix(seed_key(seed), game's number)`."""
    row[at.PLAYERS] = players
    row[at.TARGET] = target
    for seat in range(at.MAX_SEATS):
        row[at.SCORES + seat] = 0
    deal(row, below(game_key, players), mix(game_key, 0))


@row_function
def next_deal(row: Row, game_key: int, number: int) -> None:
    """Pass the deal left. `number` counts the game's deals from 0."""
    deal(row, seat_after(row[at.PLAYERS], row[at.DEALER], 1), mix(game_key, number))


@row_function
def deal(row: Row, dealer: int, key: int) -> None:
    """Deal afresh, keeping the scores."""
    clear_table(row, dealer)
    deck, draws = DECK, 0
    for seat in range(row[at.PLAYERS]):
        deck, draws = _draw(row, hand_at(seat), row[at.HELD + seat], deck, deck, key, draws)
    deck, draws = _draw(row, at.STARTER, 1, deck, deck, key, draws)
    if row[at.PLAYERS] == 3:
        _draw(row, at.CRIB_EXTRA, 1, deck, deck, key, draws)


@row_function
def clear_table(row: Row, dealer: int) -> None:
    """The start of a deal with every card unseen. Place any cards, then call `deal_unseen`."""
    players = row[at.PLAYERS]
    row[at.DEALER] = dealer
    row[at.TURN] = seat_after(players, dealer, 1)
    row[at.PHASE] = at.DISCARDING
    row[at.VIEWER] = at.NONE
    row[at.COUNT] = row[at.LAID] = row[at.COUNT_START] = 0
    for field in range(at.HELD, at.CARDS):
        row[field] = 0
    for field in range(at.CARDS, at.SIZE):
        row[field] = at.NONE
    for seat in range(players):
        row[at.HELD + seat] = cards_dealt(players)


@row_function
def unseen_cards(row: Row) -> int:
    """The cards that are nowhere in a view, or still in the deck in a state."""
    cards = DECK
    for field in range(at.CARDS, hand_at(row[at.PLAYERS])):
        cards &= ~(int(row[field] >= 0) << (row[field] & 63))
    return cards


@row_function
def deal_unseen(row: Row, key: int) -> bool:
    """Turn a view into a state, uniformly among those that fit it. False if none does.

    A go rules out a hand's low cards. Those limits nest, so dealing the most limited hand first is uniform.
    """
    players, deck, draws = row[at.PLAYERS], unseen_cards(row), 0
    for room in range(9, -1, -1):
        for seat in range(players):
            held = row[at.HELD + seat]
            if row[at.GO_ROOM + seat] == room and held and row[hand_at(seat)] == at.NONE:
                allowed = deck >> 4 * room << 4 * room
                if set_size(allowed) < held:
                    return False
                deck, draws = _draw(row, hand_at(seat), held, deck, allowed, key, draws)
    for seat in range(players):
        first = max(row[at.HELD + seat], at.KEPT)
        if first < cards_dealt(players) and row[hand_at(seat) + first] == at.NONE:
            thrown = cards_dealt(players) - first
            deck, draws = _draw(row, hand_at(seat) + first, thrown, deck, deck, key, draws)
    for field in range(at.STARTER, at.CRIB_EXTRA + (players == 3)):
        if row[field] == at.NONE:
            deck, draws = _draw(row, field, 1, deck, deck, key, draws)
    row[at.VIEWER] = at.NONE
    return True


@row_function
def _draw(row: Row, field: int, count: int, deck: int, allowed: int, key: int, draws: int) -> tuple[int, int]:
    """Put `count` of the allowed cards at `field`, ascending. Returns the deck left and the draws made."""
    drawn, missing = 0, count
    while missing:
        card = (1 << below(mix(key, draws), 52)) & allowed & ~drawn
        drawn |= card
        missing -= card != 0
        draws += 1
    deck &= ~drawn
    for slot in range(field, field + count):
        row[slot] = lowest_card(drawn)
        drawn &= drawn - 1
    return deck, draws
