"""A game that keeps its record as it is played, and that can be played again from one."""

import copy
from collections.abc import Sequence
from typing import NamedTuple, Self

from crib_env import layout as at
from crib_env.deck.cards import card_text, cards_text
from crib_env.engine import dealing, reading, rules
from crib_env.engine.events import Event
from crib_env.engine.game import Game
from crib_env.errors import BadInput, IllegalMove
from crib_env.formats.record import Deal, Record, hash_of_seed
from crib_env.layout import Row


class Turn(NamedTuple):
    """One whole move: all of a discard, or a card laid."""

    deal: int  # from 0
    seat: int
    view: Row  # what the seat had seen when it chose
    cards: tuple[int, ...]
    events: tuple[Event, ...]


class RecordedGame:
    """The game that a record tells of, as far as it goes. An impossible record is a `BadInput`.

    The cards come from the record. Deals beyond its end come from its seed.
    """

    def __init__(self, record: Record) -> None:
        self.record = record.model_copy(update={"deals": []})
        self.game = Game(record.players, record.target, int(record.seed or "0", 16))
        self.turns: list[Turn] = []
        for number, deal in enumerate(record.deals, 1):
            try:
                self._replay(deal)
            except BadInput as error:
                raise BadInput(f"deal {number} of the record is impossible: {error}") from None
        if not record.deals:
            if record.seed is None:
                raise BadInput("the record has no deals")
            self._note_deal()

    @property
    def discarding(self) -> bool:
        return bool(self.game.state[at.PHASE] == at.DISCARDING)

    @property
    def step(self) -> int:
        """Goes up by one with each move and each deal."""
        return len(self.turns) + len(self.record.deals)

    @property
    def cards_wanted(self) -> int:
        """How many cards the next move has."""
        return reading.cards_in_move(self.game.state)

    def move(self, cards: Sequence[int]) -> Turn:
        """Make the move of the seat whose turn it is. An illegal one changes nothing."""
        game, seat, deal = self.game.clone(), self.game.turn, self.record.deals[-1]
        if game.deal_over:
            raise IllegalMove(f"the {'game' if game.over else 'deal'} is over")
        if len(cards) != self.cards_wanted:
            wanted = "one card" if self.cards_wanted == 1 else "two cards"
            raise IllegalMove(f"this move takes {wanted}, not {len(cards)}")
        view, events = game.view(seat), [event for card in cards for event in game.play(card)]
        if self.discarding:
            deal.discards[seat] = sorted(cards)
            del events[: len(cards) - 1]  # One throw is told once.
        else:
            deal.plays.append((seat, cards[0]))
        self.game, deal.scores = game, game.scores
        self.turns.append(Turn(game.deal_number, seat, view, tuple(sorted(cards)), tuple(events)))
        return self.turns[-1]

    def next_deal(self) -> None:
        self.game.next_deal()
        self._note_deal()

    def clone(self) -> Self:
        twin, deals = copy.copy(self), self.record.deals
        twin.game, twin.turns = self.game.clone(), list(self.turns)
        twin.record = self.record.model_copy(update={"deals": [*deals[:-1], copy.deepcopy(deals[-1])]})
        return twin

    def _note_deal(self) -> None:
        self.record.deals.append(_as_dealt(self.game))

    def _replay(self, deal: Deal) -> None:
        if self.record.deals:
            if not self.game.deal_over or self.game.over:
                raise BadInput("the game was over" if self.game.over else "the deal before it is unfinished")
            self.game.next_deal()
            if deal.dealer != self.game.dealer:
                raise BadInput(f"the deal passes to seat {self.game.dealer}, not to seat {deal.dealer}")
        _lay_out(self.game.state, deal)
        self._note_deal()
        while self.discarding and deal.discards[self.game.turn]:
            self.move(deal.discards[self.game.turn])
        if self.discarding and (
            deal.plays or list(map(sorted, deal.discards)) != self.record.deals[-1].discards
        ):
            raise BadInput(f"seat {self.game.turn} has not discarded")
        for seat, card in deal.plays:
            if seat != self.game.turn and not self.game.deal_over:
                raise BadInput(f"seat {seat} lays {card_text(card)} on the turn of seat {self.game.turn}")
            self.move([card])
        if deal.scores not in (None, self.game.scores):
            raise BadInput(f"its moves lead to the scores {self.game.scores}, not {deal.scores!s:.60}")


def shuffle_fault(record: Record) -> str | None:
    """What shows that the cards did not come from the record's seed and hash. None if they did."""
    if record.seed is None or record.seed_hash is None:
        return "the record has no seed and hash"
    if hash_of_seed(record.seed) != record.seed_hash:
        return f"the seed's SHA-256 is {hash_of_seed(record.seed)}, not {record.seed_hash}"
    game = Game(record.players, record.target, int(record.seed, 16))
    for number, deal in enumerate(record.deals):
        if number:
            dealing.next_deal(game.state, game.key, number)
        if _cards_told(fair := _as_dealt(game)) != _cards_told(deal):
            return f"deal {number + 1} has {_cards_told(deal)}, but the seed gives {_cards_told(fair)}"
    return None


def _cards_told(deal: Deal) -> str:
    hands = " / ".join(cards_text(sorted(hand)) for hand in deal.hands)
    crib = "" if deal.crib is None else f", crib {card_text(deal.crib)}"
    return f"dealer {deal.dealer}, hands {hands}, starter {card_text(deal.starter)}{crib}"


def _as_dealt(game: Game) -> Deal:
    seats = range(game.players)
    return Deal.model_construct(
        dealer=game.dealer,
        hands=[reading.hand(game.state, seat) for seat in seats],
        starter=int(game.state[at.STARTER]),
        crib=int(game.state[at.CRIB_EXTRA]) if game.players == 3 else None,
        discards=[[] for _ in seats],
        plays=[],
        scores=game.scores,
    )


def _lay_out(state: Row, deal: Deal) -> None:
    players = int(state[at.PLAYERS])
    size = rules.cards_dealt(players)
    if deal.dealer >= players:
        raise BadInput(f"there is no seat {deal.dealer} to deal")
    if [len(hand) for hand in deal.hands] != [size] * players or len(deal.discards) != players:
        raise BadInput(f"each of the {players} seats needs a hand of {size} cards and a list of discards")
    if (deal.crib is None) == (players == 3):
        raise BadInput("the crib gets a card from the deck with three players, and only then")
    cards = [deal.starter, deal.crib, *(card for hand in deal.hands for card in hand)]
    for card in cards:
        if card is not None and cards.count(card) > 1:
            raise BadInput(f"{card_text(card)} is dealt twice")
    dealing.clear_table(state, deal.dealer)
    state[at.STARTER] = deal.starter
    state[at.CRIB_EXTRA] = at.NONE if deal.crib is None else deal.crib
    for seat, hand in enumerate(deal.hands):
        state[rules.hand_at(seat) : rules.hand_at(seat) + size] = sorted(hand)
