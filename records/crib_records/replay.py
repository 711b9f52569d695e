"""A game that keeps its record as it is played, and that can be played again from one."""

import copy
import operator
from collections.abc import Sequence
from typing import NamedTuple, Self

from crib_env import layout as at
from crib_env.deck.cards import card_text, cards_text
from crib_env.engine import dealing, reading, rules
from crib_env.engine.checks import checked_card, checked_scores
from crib_env.engine.events import Event, events_between
from crib_env.engine.game import Game
from crib_env.errors import BadInput, IllegalMove
from crib_env.layout import Row
from crib_records import club
from crib_records.record import Deal, Record, hash_of_seed
from crib_records.shuffle import cut_for_deal, shuffled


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
        self.record = record.model_copy(update={"deals": [], "resigned": None})
        self.game = _new_game(record)
        self.turns: list[Turn] = []
        self.events: tuple[Event, ...] = ()  # of this deal
        self.step = 0  # Goes up by one with each deal, move, claim and resignation.
        self.last_deal: RecordedGame | None = None  # the game as it stood at the end of the deal before
        for number, deal in enumerate(record.deals, 1):
            try:
                self.add_deal(deal)
            except BadInput as error:
                raise BadInput(f"deal {number} of the record is impossible: {error}") from None
        if not record.deals:
            if record.seed is None:
                raise BadInput("the record has no deals")
            self._note_deal()
        if record.resigned is not None:
            if self.game.over:
                raise BadInput(f"seat {record.resigned} cannot have resigned, since the game was played out")
            self.resign(record.resigned)

    @property
    def discarding(self) -> bool:
        return bool(self.game.state[at.PHASE] == at.DISCARDING)

    @property
    def showing(self) -> bool:
        """Whether the show is held up: by a claim, or by a crib that was not seen."""
        return bool(self.game.state[at.PHASE] == at.SHOWING)

    @property
    def to_claim(self) -> Event | None:
        """Under muggins, the count that is waiting for its claim."""
        state = self.game.state
        return club.count_of(state, int(state[at.SHOWN])) if self.record.muggins and self.showing else None

    @property
    def waiting_for(self) -> list[int]:
        """The seats that may act now. Everyone discards at once."""
        if self.discarding:
            seats = [(self.game.turn + places) % self.game.players for places in range(self.game.players)]
            return [seat for seat in seats if not self.record.deals[-1].discards[seat]]
        if due := self.to_claim:
            return [due.seat]
        return [] if self.game.deal_over or self.showing else [self.game.turn]

    @property
    def winners(self) -> list[int]:
        """No seats until the game is over. After a resignation, they are short of the target."""
        seats = range(self.game.players) if self.game.over else ()
        return [seat for seat in seats if not club.games_lost_by(self.events[-1], seat, self.game.target)]

    @property
    def cards_wanted(self) -> int:
        """How many cards the next move has."""
        return reading.cards_in_move(self.game.state)

    def view_to_move(self, seat: int) -> Row:
        """What a seat that has cards to choose has seen. A discard is shown as if its turn had come."""
        return self._at_turn_of(seat).view(seat)

    def move(self, cards: Sequence[int], seat: int | None = None) -> None:
        """A discard or a card, by default of the seat whose turn it is. An illegal one changes nothing."""
        seat = self.game.turn if seat is None else seat
        game = self._at_turn_of(seat)
        deal = self.record.deals[-1]
        if len(cards) != self.cards_wanted:
            wanted = "one card" if self.cards_wanted == 1 else "two cards"
            raise IllegalMove(f"this move takes {wanted}, not {len(cards)}")
        if self.discarding:
            for card in cards:
                game.play(card)
            deal.discards[seat] = sorted(cards)
            # The rules take discards in turn, so an early one waits in the record for its own.
            while self.discarding and deal.discards[self.game.turn]:
                self._take_turn(deal.discards[self.game.turn])
        else:
            self._take_turn(cards)
            deal.plays.append((seat, cards[0]))
            if not self.record.muggins:
                self._show_as_noted(deal)
        self._stepped()

    def claim(self, points: int, seat: int | None = None) -> None:
        """Under muggins, claim a total for the count that is due."""
        if not (due := self.to_claim) or seat not in (None, due.seat):
            raise IllegalMove("there is no count to claim" if not due else "it is not your count")
        if not 0 <= points <= club.MAX_CLAIM:
            raise IllegalMove(f"a claim is from 0 to {club.MAX_CLAIM}, not {points}")
        self._add_to_last_turn(club.claim(self.game.state, points, self.record.penalises_excess))
        deal = self.record.deals[-1]
        deal.claims = [*(deal.claims or []), points]
        self._stepped()

    def resign(self, seat: int) -> None:
        if self.game.over:
            raise IllegalMove("the game is over")
        self.events += (club.resign(self.game.state, seat),)
        if self.record.version == 1:  # It had no way to say this.
            self.record.version = 2
            self.record.shuffle = 1
        self.record.resigned = seat
        self._stepped()

    def take_scores(self, scores: list[int]) -> None:
        """End the deal on the scores that a real board had."""
        game = self.game
        checked_scores(scores, game.players, game.target + 1)
        before = self.last_deal.game.scores if self.last_deal else self.record.start or [0] * game.players
        if self.record.version >= 3 and any(map(operator.lt, scores, before)):
            raise BadInput(f"the scores go backwards, from {before} to {scores}")
        winners = [side for side in range(rules.side_count(game.players)) if scores[side] == game.target]
        if len(winners) > 1:
            raise BadInput(f"only one side can have reached {game.target}")
        game.state[at.SCORES : at.SCORES + game.players] = scores
        game.state[at.PHASE] = at.GAME_OVER if winners else at.DEAL_OVER
        won = [club.win_for(seat, game.state) for seat in winners]
        self.events = (*(event for event in self.events if event.kind != "win"), *won)
        self.record.deals[-1].as_pegged = True
        self._stepped()

    def next_deal(self) -> None:
        self._pass_the_deal()
        _deal_from_seed(self.game, self.record)
        self._note_deal()

    def clone(self) -> Self:
        twin = copy.copy(self)
        twin.game = self.game.clone()
        twin.turns = list(self.turns)
        *earlier, deal = self.record.deals
        deal = deal.model_copy(update={"discards": list(deal.discards), "plays": list(deal.plays)})
        twin.record = self.record.model_copy(update={"deals": [*earlier, deal]})
        return twin

    def _at_turn_of(self, seat: int) -> Game:
        if self.showing:
            raise IllegalMove("the play is over")
        if self.game.deal_over:
            raise IllegalMove(f"the {'game' if self.game.over else 'deal'} is over")
        if seat not in self.waiting_for:
            raise IllegalMove("it is not your turn")
        game = self.game.clone()
        while game.turn != seat:  # Whatever the others throw, the seat sees the same.
            rules.move(game.state, game.legal_cards()[0])
        return game

    def _take_turn(self, cards: Sequence[int]) -> None:
        game = self.game
        seat = game.turn
        view = game.view(seat)
        # Before version 3, the rules counted a noted deal's stand-ins, and such a record keeps its scores.
        noted = self.record.version >= 3 and self.record.deals[-1].is_noted
        for card in cards:  # One throw is told once, so only the last card's events are kept.
            if self.record.muggins or noted:  # Stop short of the show.
                before = game.state.copy()
                rules.move(game.state, checked_card(before, card))
                events = tuple(events_between(before, game.state))
            else:
                events = tuple(game.play(card))
        self.turns.append(Turn(game.deal_number, seat, view, tuple(sorted(cards)), events))
        self.events += events

    def _show_as_noted(self, deal: Deal) -> None:
        """Peg each count in turn, up to the first whose total is not known."""
        state = self.game.state
        while self.showing:
            turn = int(state[at.SHOWN])
            due = club.count_of(state, turn)
            points = deal.noted_count(turn)
            if points is None and not all(map(deal.as_noted, (*due.cards, deal.starter))):
                return
            self._add_to_last_turn(club.peg_as_noted(state, due.points if points is None else points))

    def _add_to_last_turn(self, events: Sequence[Event]) -> None:
        last = self.turns[-1]
        self.turns[-1] = last._replace(events=(*last.events, *events))
        self.events += tuple(events)

    def _stepped(self) -> None:
        self.step += 1
        self.record.deals[-1].scores = self.game.scores

    def _pass_the_deal(self) -> None:
        ended = self.clone()
        self.game.next_deal()
        ended.last_deal = None
        self.last_deal = ended
        self.events = ()

    def _note_deal(self) -> None:
        self.record.deals.append(_as_dealt(self.game))
        self.step += 1

    def add_deal(self, deal: Deal) -> None:
        """Play on with a deal from a record."""
        if self.record.deals:
            if not self.game.deal_over or self.game.over:
                raise BadInput("the game was over" if self.game.over else "the deal before it is unfinished")
            self._pass_the_deal()
            if deal.dealer != self.game.dealer:
                raise BadInput(f"the deal passes to seat {self.game.dealer}, not to seat {deal.dealer}")
        _lay_out(self.game.state, deal)
        self._note_deal()
        for key in ("unseen", "unsuited", "unplaced", "counts", "remark"):
            setattr(self.record.deals[-1], key, getattr(deal, key))
        for seat in self.waiting_for:
            if deal.discards[seat]:
                self.move(deal.discards[seat], seat)
        if self.discarding and deal.plays:
            raise BadInput(f"seat {self.game.turn} has not discarded")
        for seat, card in deal.plays:
            if seat != self.game.turn and not (self.game.deal_over or self.showing):
                raise BadInput(f"seat {seat} lays {card_text(card)} on the turn of seat {self.game.turn}")
            self.move([card])
        if deal.claims and not self.record.muggins:
            raise BadInput('it has claims, which need "muggins": true')
        for points in deal.claims or ():
            self.claim(points)
        if deal.as_pegged and deal.scores:
            self.take_scores(deal.scores)
        if deal.scores not in (None, self.game.scores):
            raise BadInput(f"its moves lead to the scores {self.game.scores}, not {deal.scores!s:.60}")


def shuffle_fault(record: Record) -> str | None:
    """What shows that the cards did not come from the record's seed and hash. None if they did."""
    if record.seed is None or record.seed_hash is None:
        return "the record has no seed and hash"
    if hash_of_seed(record.seed) != record.seed_hash:
        return f"the seed's SHA-256 is {hash_of_seed(record.seed)}, not {record.seed_hash}"
    game = _new_game(record)
    for number, deal in enumerate(record.deals):
        if number:
            game.deal_number = number
            dealing.next_deal(game.state, game.key, number)
            _deal_from_seed(game, record)
        if _cards_told(fair := _as_dealt(game)) != _cards_told(deal):
            return f"deal {number + 1} has {_cards_told(deal)}, but the seed gives {_cards_told(fair)}"
    return None


def cuts(record: Record) -> list[dict[int, int]]:
    """Each round of the cut for deal, if the game began with one."""
    cut = record.keyed and record.first_dealer is None
    return cut_for_deal(record.seed, record.players)[1] if cut and record.seed else []


def _new_game(record: Record) -> Game:
    game = Game(record.players, record.target, 0 if record.keyed else int(record.seed or "0", 16))
    game.state[at.SCORES : at.SCORES + record.players] = record.start or 0
    if record.keyed and record.seed:
        by_cut = cut_for_deal(record.seed, record.players)[0]
        game.state[at.DEALER] = by_cut if record.first_dealer is None else record.first_dealer
        _deal_from_seed(game, record)
    return game


def _deal_from_seed(game: Game, record: Record) -> None:
    """Replace the cards that the engine has just dealt, unless its shuffle is the record's."""
    if not record.keyed or not record.seed:
        return
    deck = iter(shuffled(record.seed, f"deal {game.deal_number + 1}"))
    size = rules.cards_dealt(game.players)
    deal = _as_dealt(game)
    deal.hands = [[next(deck) for _ in range(size)] for _ in deal.hands]
    deal.starter = next(deck)
    if deal.crib is not None:
        deal.crib = next(deck)
    _lay_out(game.state, deal)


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
