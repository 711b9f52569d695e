"""A noted deal with its gaps filled, so that the rules can run. Whatever fills a gap is marked as such."""

from crib_env import layout as at
from crib_env.deck.cards import Written
from crib_env.deck.suits import deal_with_suits
from crib_env.engine.bits import rank_of
from crib_env.errors import BadInput
from crib_records.notes.deal import NotedDeal
from crib_records.notes.pegging import gathered, without
from crib_records.notes.plays import written_text
from crib_records.record import Deal


def with_stand_ins(noted: NotedDeal, may_stop_at_the_throw: bool) -> Deal:
    """The deal's cards and plays, with no scores."""
    players = noted.game.players
    if noted.starter is None and noted.laid:
        raise BadInput("cards were laid, so the starter must be given")
    still_to_throw = may_stop_at_the_throw and noted.starter is None and not noted.scores
    splits = [_split(noted, seat, still_to_throw) for seat in range(players)]
    hands = [hand for hand, _ in splits]
    # The throws to the crib are each seat's and then, three-handed, the deck's.
    throws = [*(thrown for _, thrown in splits), list(noted.from_deck)]
    room = [0 if len(hand) > at.KEPT else noted.to_throw for hand in hands] + [int(players == 3)]
    unplaced = _share_out(noted.crib, throws, room)

    written = [hand + throw for hand, throw in zip([*hands, []], throws, strict=True)]
    starter, suited = deal_with_suits(written, noted.starter)
    pairs = [pair for group in zip(suited, written, strict=True) for pair in zip(*group, strict=True)]
    if starter is not None and noted.starter:
        pairs.append((starter, noted.starter))
    kept = [cards[: len(hand)] for cards, hand in zip(suited, hands, strict=False)]
    discards = [cards[len(hand) :] for cards, hand in zip(suited, [*hands, []], strict=True)]
    unplaced_cards = [discards[holder][place] for holder, place in unplaced]

    deck = _StandIns(sorted(set(range(52)) - {card for card, _ in pairs}))
    after_play = noted.pegging.state_after(noted.laid, noted.passing)
    for seat, cards in enumerate(kept):
        # Cards as low as the seat's gos allow, since a higher one could give a go that nobody saw.
        size = at.KEPT + noted.to_throw - room[seat]
        cards += deck.draw(size - len(cards), int(after_play[at.GO_ROOM + seat]))
    for cards, size in zip(discards, room, strict=True):
        cards += deck.draw(size - len(cards))
    if starter is None:
        (starter,) = deck.draw(1)  # Too low to be a jack, so there is no his heels.

    to_lay = [iter(cards) for cards in kept]
    return Deal.model_construct(
        dealer=noted.dealer,
        hands=[cards + thrown for cards, thrown in zip(kept, discards, strict=False)],
        starter=starter,
        crib=discards[-1][0] if players == 3 else None,
        discards=[sorted(cards) for cards in discards[:players]],
        plays=[(seat, next(to_lay[seat])) for seat, _ in noted.laid],
        unseen=sorted(deck.drawn) or None,
        unsuited=sorted(card for card, as_written in pairs if as_written.suit is None) or None,
        unplaced=sorted(unplaced_cards) or None,
    )


class _StandIns:
    def __init__(self, cards: list[int]) -> None:
        self._cards = cards
        self.drawn: list[int] = []

    def draw(self, count: int, lowest_rank: int = 0) -> list[int]:
        cards = [card for card in self._cards if rank_of(card) >= lowest_rank and card not in self.drawn]
        if len(cards) < count:
            raise BadInput("the deck has too few high cards left for the gos that were said")
        self.drawn += cards[:count]
        return cards[:count]


def _split(noted: NotedDeal, seat: int, still_to_throw: bool) -> tuple[list[Written], list[Written]]:
    """The cards that a seat is known to have kept, starting with those that it laid, and to have thrown."""
    cards, places = gathered(noted.hands[seat], [card for who, card in noted.laid if who == seat])
    laid = [cards[place] for place in places]
    rest = without(cards, places)
    thrown = list(noted.thrown[seat])
    if len(cards) <= at.KEPT or (still_to_throw and not thrown):
        return laid + rest, thrown
    # Until four are laid, there is no telling which of the rest were thrown.
    return laid, thrown + rest if len(laid) == at.KEPT else thrown


def _share_out(crib: list[Written], throws: list[list[Written]], room: list[int]) -> list[tuple[int, int]]:
    """Add the crib's cards to the throws that lack them. Returns each (throw, place) that was a guess."""
    cards, places = gathered(crib, [card for throw in throws for card in throw])
    if len(cards) > at.KEPT:
        raise BadInput(f"{written_text(cards[-1])} was thrown, but is not among the crib's cards")
    with_suits = iter(cards[place] for place in places)
    for throw in throws:
        throw[:] = [next(with_suits) for _ in throw]
    gaps = [
        (holder, place) for holder, throw in enumerate(throws) for place in range(len(throw), room[holder])
    ]
    spare = without(cards, places)
    if len(spare) > len(gaps):
        raise BadInput("the crib is given, so say what was thrown from each hand that is given in full")
    for card, (holder, _) in zip(spare, gaps, strict=False):
        throws[holder].append(card)
    return gaps[: len(spare)] if len({holder for holder, _ in gaps}) > 1 else []
