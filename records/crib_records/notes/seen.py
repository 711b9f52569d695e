"""What one seat has noted of a deal so far, as a form holds it. An error names the field at fault."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from crib_env import layout as at
from crib_env.deck.cards import JACK, RANKS, Written, check_distinct
from crib_env.engine import reading, rules
from crib_env.engine.scoring import rank_pips
from crib_env.errors import BadInput
from crib_records.notes.pegging import Laid, Pegging, gathered, last_gos, without
from crib_records.notes.plays import Noted, play_text, written_text
from crib_records.notes.position import BadField, WrittenPosition, about, completed, lead_before_the_cut


@dataclass(frozen=True)
class PlaySoFar:
    """A play that is being entered, as it stands after its last card or go."""

    laid: list[Laid]
    held: list[Written]  # by seat 0
    over: bool
    turn: int
    ranks: list[int]  # those that the seat could lay
    may_go: bool
    passing: list[int]  # the seats that have said go since the last card
    count: int
    count_start: int
    pegged: list[int]  # by seat, with his heels


@dataclass(frozen=True)
class Seen:
    """What seat 0 noted of a deal. Its hand may have the cards that it threw, and those that it laid."""

    names: Sequence[str]
    dealer: int
    hand: list[Written]
    discards: list[Written] = field(default_factory=list)
    starter: Written | None = None
    plays: list[Noted] = field(default_factory=list)

    @property
    def to_throw(self) -> int:
        return rules.cards_dealt(len(self.names)) - at.KEPT

    @property
    def kept(self) -> list[Written]:
        """The hand, less any discards that are in it."""
        if len(self.hand) <= at.KEPT:
            return [card for card in self.hand if card.suit is None or card not in self.discards]
        makes_the_deal = len(self.hand) + len(self.discards) == at.KEPT + self.to_throw
        if makes_the_deal and not set(self.hand) & set(self.discards):
            return self.hand
        cards, places = gathered(self.hand, self.discards)
        if len(cards) > len(self.hand) == at.KEPT + self.to_throw:
            raise BadField("discards", f"{written_text(cards[-1])} is not among your cards")
        return without(cards, places)

    @property
    def is_a_lead_before_the_cut(self) -> bool:
        """Whether pone has given the four cards kept, and no starter."""
        is_pone = self.dealer == len(self.names) - 1
        has_thrown = len(self.kept) == at.KEPT and len(self.discards) in (0, self.to_throw)
        return is_pone and has_thrown and self.starter is None and not self.plays

    @property
    def pegging(self) -> Pegging:
        return Pegging(self.names, self.dealer, self.still_held)

    def still_held(self, seat: int, laid: list[Written]) -> list[Written]:
        kept = self.kept
        if seat:
            if mine := [card for card in laid if card.suit is not None and card in kept]:
                raise BadInput(f"{written_text(mine[0])} is one of your cards")
            return []
        if len(kept) < at.KEPT:
            return [card for card in kept if card.suit is None or card not in laid]
        cards, places = gathered(kept, laid)
        if len(cards) > at.KEPT:
            raise BadInput(f"{written_text(cards[-1])} is not among the cards that you kept")
        return without(cards, places)

    def readings(self) -> list[list[Laid]]:
        """Each way that the cards could have been laid, whoever is to play next."""
        kept = self.kept
        if len(self.discards) not in (0, self.to_throw):
            raise BadField("discards", f"you threw {_cards(self.to_throw)}, not {len(self.discards)}")
        if len(kept) > at.KEPT:
            raise BadField(
                "discards", f"say which of your {len(kept)} cards you threw, or give only those you kept"
            )
        if self.starter is None:
            raise BadField("starter", "the starter is cut before the play, so it must be given")
        laid = [entry.card for entry in self.plays if entry.card]
        with about("starter"):
            check_distinct([*kept, *self.discards, self.starter])
        with about("plays"):
            check_distinct([*self.discards, self.starter, *laid])
            found = self.pegging.readings(self.plays)
        sizes = [len(_own(each)) + len(self.still_held(0, _own(each))) for each in found]
        if at.KEPT not in sizes:
            cause = f"you keep four cards, and with those that you laid this makes {max(sizes)}"
            raise BadField("hand", cause)
        return [each for each, size in zip(found, sizes, strict=True) if size == at.KEPT]

    def only(self, readings: list[list[Laid]]) -> list[Laid]:
        """The one reading, or else a question about the first card on which they differ."""
        if len(readings) == 1:
            return readings[0]
        place, seats = next(
            (place, seats)
            for place, laid in enumerate(zip(*readings, strict=True))
            if len(seats := sorted({seat for seat, _ in laid})) > 1
        )
        spot, card = [(spot, entry.card) for spot, entry in enumerate(self.plays) if entry.card][place]
        choices = {
            self.names[seat]: play_text(
                [*self.plays[:spot], Noted(seat, card), *self.plays[spot + 1 :]], self.names
            )
            for seat in seats
        }
        raise BadField(
            "plays", f"who laid {written_text(card)}, card {place + 1}: {' or '.join(choices)}?", choices
        )

    def position(self, scores: Sequence[int], target: int) -> WrittenPosition:
        """With seat 0 to move. Raises a `BadField`."""
        given: dict[str, Any] = {"players": len(self.names), "target": target, "scores": scores}
        given |= {"seat": 0, "dealer": self.dealer}
        hand = self.kept
        laid: list[Laid] = []
        if self.is_a_lead_before_the_cut:
            return lead_before_the_cut(given, hand, self._thrown())
        if self.starter is None and not self.plays and len(self.discards) < self.to_throw:
            if (count := len(hand) + len(self.discards)) != at.KEPT + self.to_throw:
                hint = "; once you have thrown, give the starter too" * (count <= at.KEPT)
                raise BadField(
                    "hand", f"you are dealt {at.KEPT + self.to_throw} cards, and this is {count}{hint}"
                )
        else:
            laid = self.only(self._to_move(self.readings()))
            hand = self.still_held(0, _own(laid))
            if len(self.kept) == at.KEPT:  # The hand may have the suits that the play lacks.
                cards, places = gathered(self.kept, _own(laid))
                own = iter(cards[place] for place in places)
                laid = [(seat, card if seat else next(own)) for seat, card in laid]
        with about("plays" if laid else "hand"):
            view, notes = completed(given, hand, self._thrown(), self.starter, laid)
        slips = [f"In the play, {slip}." for slip in self.pegging.miscalls(self.plays, laid)]
        return WrittenPosition(view, (*notes, *slips))

    def play_so_far(self) -> PlaySoFar:
        """For a play that is being entered: since its last card, only the gos that are noted were said."""
        laid = self.only(self.readings())
        passing = self.pegging.passing(laid, last_gos(self.plays))
        state = self.pegging.state_after(laid, passing)
        turn = int(state[at.TURN])
        count = int(state[at.COUNT])
        pegged = reading.scores(state)
        if self.starter and self.starter.rank == JACK:
            pegged = [points + more for points, more in zip(pegged, self.pegging.heels(), strict=True)]
        not_ruled_out = range(state[at.GO_ROOM + turn], len(RANKS))
        ranks = [rank for rank in not_ruled_out if count + rank_pips(rank) <= at.MAX_COUNT]
        return PlaySoFar(
            laid=laid,
            held=self.still_held(0, _own(laid)),
            over=bool(state[at.PHASE] > at.PLAYING),
            turn=turn,
            ranks=ranks,
            may_go=turn != 0 and len(ranks) < len(not_ruled_out),
            passing=passing,
            count=count,
            count_start=int(state[at.COUNT_START]),
            pegged=pegged,
        )

    def _thrown(self) -> list[Written]:
        """The discards, with any suits that only the hand has."""
        if len(self.hand) == len(self.kept):
            return self.discards
        cards, places = gathered(self.hand, self.discards)
        return [cards[place] for place in places]

    def _to_move(self, readings: list[list[Laid]]) -> list[list[Laid]]:
        states = [self.pegging.state_after(laid) for laid in readings]
        ours = [
            laid
            for laid, state in zip(readings, states, strict=True)
            if state[at.TURN] == 0 and state[at.HELD]
        ]
        if not ours and not states[0][at.HELD]:
            raise BadField("plays", "you have laid all your cards, so you have no move")
        if not ours:
            name = self.names[states[0][at.TURN]]
            count = states[0][at.COUNT]
            raise BadField(
                "plays", f"it is {name}'s turn, on a count of {count}: add the card that {name} laid"
            )
        fitting = []
        fault = None
        for laid in ours:
            try:
                self.pegging.check_gos(laid, last_gos(self.plays))
                fitting.append(laid)
            except BadInput as error:
                fault = str(error)
        if not fitting:
            raise BadField("plays", str(fault))
        return fitting


def _own(laid: list[Laid]) -> list[Written]:
    return [card for seat, card in laid if seat == 0]


def _cards(count: int) -> str:
    return "one card" if count == 1 else "two cards"
