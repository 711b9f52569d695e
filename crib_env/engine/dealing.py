"""Starting games, dealing, and redealing what a seat has not seen. Sets of cards are bit masks."""

from crib_env import layout as at
from crib_env.engine.bits import from_rank
from crib_env.engine.rules import cards_dealt, hand_at, seat_after
from crib_env.engine.short_deck import set_short_ranks, short_ranks
from crib_env.kernels.compiled import row_function
from crib_env.kernels.rng import below, mix
from crib_env.layout import Row

DECK = (1 << 52) - 1


@row_function
def set_size(cards: int) -> int:
    """How many cards a set has: a population count, summing bits in pairs, nibbles and bytes."""
    pairs = cards - ((cards >> 1) & 0x5555555555555555)
    nibbles = (pairs & 0x3333333333333333) + ((pairs >> 2) & 0x3333333333333333)
    octets = (nibbles + (nibbles >> 4)) & 0x0F0F0F0F0F0F0F0F
    return (octets * 0x0101010101010101) >> 56


@row_function
def lowest_card(cards: int) -> int:
    lowest_bit = cards & -cards
    return set_size(lowest_bit - 1)


@row_function
def deck_of(row: Row) -> int:
    """The set of cards that a game is played with."""
    ranks = short_ranks(row)
    if not ranks:
        return DECK
    cards = 0
    while ranks:
        cards |= 15 << (4 * lowest_card(ranks))
        ranks &= ranks - 1
    return cards


@row_function
def start_game(row: Row, players: int, target: int, game_key: int, ranks: int = 0) -> None:
    """Draw the first dealer and deal, from a short deck if `ranks` names one.

    `game_key` is `mix(seed_key(seed), game's number)`.
    """
    row[at.PLAYERS] = players
    row[at.TARGET] = target
    set_short_ranks(row, ranks)
    for seat in range(at.MAX_SEATS):
        row[at.SCORES + seat] = 0
    deal(row, below(game_key, players), mix(game_key, 0))


@row_function
def next_deal(row: Row, game_key: int, number: int) -> None:
    """Pass the deal left. `number` counts the game's deals from 0."""
    deal(row, seat_after(row[at.PLAYERS], row[at.DEALER], 1), mix(game_key, number))


@row_function
def deal(row: Row, dealer: int, key: int) -> None:
    """Deal afresh from the same deck, keeping the scores. A short deck's deal is a game, so starts at 0."""
    ranks = short_ranks(row)
    clear_table(row, dealer)
    if ranks:
        set_short_ranks(row, ranks)
        row[at.SCORES] = row[at.SCORES + 1] = 0
    deck = deck_of(row)
    draws = 0
    for seat in range(row[at.PLAYERS]):
        deck, draws = _draw(row, hand_at(seat), row[at.HELD + seat], deck, deck, key, draws)
    deck, draws = _draw(row, at.STARTER, 1, deck, deck, key, draws)
    if row[at.PLAYERS] == 3:
        _draw(row, at.CRIB_EXTRA, 1, deck, deck, key, draws)


@row_function
def clear_table(row: Row, dealer: int) -> None:
    """The start of a deal from the full deck, all unseen. Place any cards, then call `deal_unseen`."""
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
    cards = deck_of(row)
    for field in range(at.CARDS, hand_at(row[at.PLAYERS])):
        # The shift is masked because the card may be NONE, and a negative shift is undefined.
        cards &= ~(int(row[field] >= 0) << (row[field] & 63))
    return cards


@row_function
def deal_unseen(row: Row, key: int) -> bool:
    """Turn a view into a state, uniformly among those that fit it. False if none does.

    A go rules out a hand's low cards. Those limits nest, so dealing the most limited hand first is uniform.
    """
    players = row[at.PLAYERS]
    deck = unseen_cards(row)
    draws = 0
    for room in range(9, -1, -1):
        for seat in range(players):
            held = row[at.HELD + seat]
            if row[at.GO_ROOM + seat] == room and held and row[hand_at(seat)] == at.NONE:
                allowed = from_rank(deck, room)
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
    drawn = 0
    missing = count
    while missing:  # Rejection sampling: `card` is 0 if the draw is not allowed, or is a repeat.
        card = (1 << below(mix(key, draws), 52)) & allowed & ~drawn
        drawn |= card
        missing -= card != 0
        draws += 1
    deck &= ~drawn
    for slot in range(field, field + count):
        row[slot] = lowest_card(drawn)
        drawn &= drawn - 1
    return deck, draws
