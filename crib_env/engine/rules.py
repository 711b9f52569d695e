"""The rules of cribbage, as row functions over one state. They trust their input."""

from crib_env import layout as at
from crib_env.deck.cards import JACK
from crib_env.engine.bits import rank_of, suit_of, unsigned
from crib_env.engine.scoring import RankPoints, hand_index, peg_points, push_rank, rank_pips, suit_points
from crib_env.engine.short_deck import short_ranks
from crib_env.kernels.compiled import inlined, row_function
from crib_env.layout import Row

HIS_HEELS = 2
SKUNK_GAP = 31
DOUBLE_SKUNK_GAP = 61


@row_function
def cards_dealt(players: int) -> int:
    return 6 if players == 2 else 5


@row_function
def side_count(players: int) -> int:
    return 3 if players == 3 else 2


@row_function
def side_of(players: int, seat: int) -> int:
    return seat if players == 3 else seat & 1


@row_function
def seat_after(players: int, seat: int, places: int) -> int:
    """The seat `places` to the left, for `places` from 0 to `players`."""
    seat += places
    return unsigned(seat - players if seat >= players else seat)


@row_function
def places_left(players: int, origin: int, seat: int) -> int:
    """How far to the left of `origin` a seat is."""
    return unsigned(seat - origin if seat >= origin else seat - origin + players)


@row_function
def hand_at(seat: int) -> int:
    """The field at which a seat's cards start."""
    return at.HANDS + at.MAX_DEALT * unsigned(seat)


@row_function
def history_of(row: Row) -> int:
    """The cards of the current count, as packed ranks with the latest in slot 0."""
    history = 0
    for play in range(unsigned(row[at.COUNT_START]), row[at.LAID]):
        history = push_rank(history, rank_of(row[at.PLAYS + play]))
    return history


@row_function
def first_too_high(count: int) -> int:
    """The lowest card that would take the count past 31, or 52 if none would."""
    room = at.MAX_COUNT - count
    return 4 * room if room < 10 else 52


@row_function
def legal_count(row: Row) -> int:
    """How many cards the seat to move may choose from. They are the first in its hand, which is sorted."""
    if row[at.PHASE] > at.PLAYING:
        return 0
    seat = unsigned(row[at.TURN])
    held: int = row[at.HELD + seat]
    too_high = first_too_high(row[at.COUNT])
    if too_high == 52:
        return held
    legal = 0
    for slot in range(at.KEPT):  # A loop of a fixed length has no branch to guess wrong.
        legal += (slot < held) & (row[hand_at(seat) + slot] < too_high)
    return legal


@row_function
def is_legal(row: Row, card: int) -> bool:
    """Whether the seat to move may choose a card, named as in that seat's view."""
    hand = hand_at(row[at.TURN])
    found = False
    copies = 0
    for slot in range(legal_count(row)):
        found |= row[hand + slot] == card
        copies += rank_of(row[hand + slot]) == rank_of(card)
    # A short deck's view gives the cards held the lowest suits of their rank.
    return suit_of(card) < copies if short_ranks(row) else found


@inlined
@row_function
def step(row: Row, card: int, points_table: RankPoints) -> None:
    """Make a legal move, and count the hands if it was the deal's last."""
    move(row, card)
    if row[at.PHASE] == at.SHOWING:
        show(row, points_table)


@row_function
def move(row: Row, card: int) -> None:
    """Discard or lay a legal card, stopping short of the show. In a short deck only its rank is read."""
    seat = unsigned(row[at.TURN])
    hand = hand_at(seat)
    last = unsigned(row[at.HELD + seat] - 1)
    if short_ranks(row):  # The highest copy goes, so that a view keeps its lowest suits for the cards held.
        for slot in range(hand, hand + last + 1):
            if rank_of(row[slot]) == rank_of(card):
                card = row[slot]
    for slot in range(hand, hand + last):  # Close the gap that the card leaves.
        row[slot] = row[slot + (row[slot] >= card)]
    row[hand + last] = card
    row[at.HELD + seat] = last
    if row[at.PHASE] == at.PLAYING:
        _lay(row, seat, card)
    elif last == at.KEPT:
        end_discard(row, seat)


@row_function
def show(row: Row, points_table: RankPoints) -> None:
    """Count each hand and then the crib, until someone pegs out."""
    players = row[at.PLAYERS]
    starter = row[at.STARTER]
    row[at.PHASE] = at.DEAL_OVER
    for turn in range(players + 1):
        a, b, c, d = shown_cards(row, turn)
        points = points_table[hand_index(a, b, c, d) + rank_of(starter)]
        if not short_ranks(row):
            points += suit_points(a, b, c, d, suit_of(starter), turn == players)
        row[at.SHOW_POINTS + turn] = points
        row[at.SHOWN] = turn + 1
        if peg(row, shown_by(row, turn), points):
            return


@row_function
def shown_by(row: Row, turn: int) -> int:
    """Who scores the show's count number `turn`. The last is the crib."""
    return seat_after(row[at.PLAYERS], row[at.DEALER], min(turn + 1, row[at.PLAYERS]))


@row_function
def shown_cards(row: Row, turn: int) -> tuple[int, int, int, int]:
    """The four cards of the show's count number `turn`."""
    players = row[at.PLAYERS]
    if turn < players:
        hand = hand_at(shown_by(row, turn))
        return row[hand], row[hand + 1], row[hand + 2], row[hand + 3]
    first = hand_at(0) + at.KEPT
    second = hand_at(1) + at.KEPT
    if players == 2:
        return row[first], row[first + 1], row[second], row[second + 1]
    third = hand_at(2) + at.KEPT
    fourth = at.CRIB_EXTRA if players == 3 else hand_at(3) + at.KEPT
    return row[first], row[second], row[third], row[fourth]


@row_function
def ledger_entry(row: Row, step: int) -> tuple[int, int]:
    """Who scored at a step of the deal, and how much: his heels, then each card laid, then each count."""
    laid = row[at.LAID]
    if 0 < step <= laid:
        return row[at.PLAYED_BY + step - 1], row[at.PEGGED + step - 1]
    if laid < step <= laid + row[at.SHOWN]:
        return shown_by(row, step - laid - 1), row[at.SHOW_POINTS + step - laid - 1]
    return row[at.DEALER], row[at.HEELS] if step == 0 else 0


@row_function
def games_lost(score: int, target: int) -> int:
    """What a loss on `score` is worth: 1, or 2 for a skunk, or 3 for a double skunk."""
    gap = target - score
    return 1 + (gap >= SKUNK_GAP) + ((gap >= DOUBLE_SKUNK_GAP) & (target > DOUBLE_SKUNK_GAP))


@row_function
def peg(row: Row, seat: int, points: int) -> bool:
    """Add points, and say whether they end the game."""
    seat = unsigned(seat)
    score: int = min(row[at.SCORES + seat] + points, row[at.TARGET])
    row[at.SCORES + seat] = score
    if row[at.PLAYERS] == 4:
        partner = seat ^ 2
        row[at.SCORES + partner] = score
    if score < row[at.TARGET]:
        return False
    row[at.PHASE] = at.GAME_OVER
    return True


@row_function
def end_discard(row: Row, seat: int) -> None:
    """A seat has thrown all it must. After the dealer, the starter is turned up."""
    thrown = hand_at(seat) + at.KEPT
    if row[at.PLAYERS] == 2 and row[thrown] > row[thrown + 1]:  # The order of a discard means nothing.
        row[thrown], row[thrown + 1] = row[thrown + 1], row[thrown]
    row[at.TURN] = seat_after(row[at.PLAYERS], seat, 1)
    if seat == row[at.DEALER]:
        row[at.PHASE] = at.PLAYING
        if rank_of(row[at.STARTER]) == JACK:
            row[at.HEELS] = HIS_HEELS
            peg(row, seat, row[at.HEELS])


@inlined
@row_function
def _lay(row: Row, seat: int, card: int) -> None:
    """Score a card in the pegging and pass the turn. If nobody can follow it, the count restarts."""
    play = unsigned(row[at.LAID])
    points = peg_points(history_of(row), row[at.COUNT], rank_of(card))
    row[at.PLAYS + play] = card
    row[at.PLAYED_BY + play] = seat
    row[at.PEGGED + play] = points
    row[at.LAID] = play + 1
    row[at.COUNT] += rank_pips(rank_of(card))
    if peg(row, seat, points) or _pass_turn(row, seat):
        return
    if row[at.COUNT] < at.MAX_COUNT:  # One for the go, or for the last card.
        row[at.PEGGED + play] += 1
        if peg(row, seat, 1):
            return
    row[at.COUNT] = 0
    row[at.COUNT_START] = play + 1
    for other in range(at.MAX_SEATS):
        row[at.SAID_GO + other] = 0
    if not _pass_turn(row, seat):
        row[at.PHASE] = at.SHOWING


@inlined
@row_function
def _pass_turn(row: Row, seat: int) -> bool:
    """Give the turn to the next seat that can play, if any can. Those skipped say go."""
    room = at.MAX_COUNT - row[at.COUNT]
    for places in range(1, row[at.PLAYERS] + 1):
        other = seat_after(row[at.PLAYERS], seat, places)
        if row[at.HELD + other]:
            if row[hand_at(other)] < first_too_high(row[at.COUNT]):
                row[at.TURN] = other
                return True
            row[at.SAID_GO + other] = 1
            row[at.GO_ROOM + other] = max(row[at.GO_ROOM + other], room)
    return False
