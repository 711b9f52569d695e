"""One deal as a person notes it, read and held to the rules, with nothing yet supposed."""

from typing import Any

from crib_env import layout as at
from crib_env.deck.cards import Written
from crib_env.engine import rules
from crib_env.errors import BadInput
from crib_env.formats.files import nearest, plain_keys
from crib_records.club import MAX_CLAIM
from crib_records.notes import fields
from crib_records.notes.fields import REMARK_KEYS, at_place
from crib_records.notes.pegging import Impossible, Laid, Pegging, gathered, last_gos, possessive, without
from crib_records.notes.plays import MAX_ENTRIES, Noted, PlayReader, is_like_a_card, written_text
from crib_records.record import Record

ORDINALS = (
    *("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"),
    *("eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth"),
)
_KEYS = ("dealer", "hands", "starter", "crib", "crib_points", "discards", "plays", "scores", *REMARK_KEYS)


class NotedDeal:
    """`game` has the players and the target. `due` is whose deal it is, if an earlier deal says.

    `starred` is the side that has a star in the scores at the start.
    """

    def __init__(self, game: Record, number: int, given: Any, due: int | None, starred: int | None) -> None:
        self.game = game
        self.name = f"deal {number}"
        self.notes: list[str] = []
        self.to_throw = rules.cards_dealt(game.players) - at.KEPT
        with at_place(self.name):
            given = _checked_keys(given)
            self.remarks = fields.read_remarks(given)
        with at_place(f"{self.name}, the scores"):
            scores = fields.read_noted_scores(given.get("scores"), game)
        self.scores = scores.by_seat if scores else None
        with at_place(f"{self.name}, the crib's points"):
            self.crib_points = _crib_points(given.get("crib_points"))
        with at_place(self.name):
            stars = self._stars(given, [starred, scores.dealing if scores else None])
            self.dealer = self._dealer(given.get("dealer"), due, stars)
        # By seat. A hand has the cards that are not known to have been thrown.
        self.hands = self._by_seat(given, "hands", "hand")
        self.thrown = self._by_seat(given, "discards", "throw")
        with at_place(f"{self.name}, the starter"):
            self.starter = _starter(given.get("starter"))
        with at_place(f"{self.name}, the crib"):
            # `from_deck` is the card that is dealt to a three-handed crib.
            self.crib, self.from_deck = self._crib(given.get("crib"))
        with at_place(self.name):
            for seat in range(game.players):
                self._take_throw(seat)
        self.pegging = Pegging(game.names, self.dealer, self._still_held)
        noted = self._noted_play(given.get("plays") or [])
        self.laid = self._only_reading(noted)
        self.passing = self.pegging.passing(self.laid, last_gos(noted))
        self.notes += [f"In {self.name}, {slip}." for slip in self.pegging.miscalls(noted, self.laid)]

    @property
    def played_out(self) -> bool:
        return len(self.laid) == self.game.players * at.KEPT

    def _stars(self, given: dict[str, Any], sides: list[int | None]) -> list[list[int]]:
        """For each star, the seats that it could mark as the dealer."""
        players = self.game.players
        names = [
            name for key in ("hands", "discards") if isinstance(given.get(key), dict) for name in given[key]
        ]
        stars = [[fields.read_seat(name, self.game)] for name in names if fields.has_star(name, self.game)]
        for side in sides:
            if side is not None:
                stars.append([seat for seat in range(players) if rules.side_of(players, seat) == side])
        return stars

    def _dealer(self, value: Any, due: int | None, stars: list[list[int]]) -> int:
        names = self.game.names
        if value is not None:
            dealer = fields.read_seat(value, self.game)
        elif due is not None:
            dealer = due
        elif stars and len(stars[0]) == 1:
            dealer = stars[0][0]
        else:
            raise BadInput('say who dealt, with "dealer"')
        if due not in (None, dealer):
            raise BadInput(f"the deal passes to {names[due or 0]}, not to {names[dealer]}")
        for seats in stars:
            if dealer not in seats:
                marked = " or ".join(names[seat] for seat in seats)
                self.notes.append(
                    f"In {self.name}, a star marks {marked} as the dealer, but {names[dealer]} dealt. "
                    "Check the dealer, and the order of the scores."
                )
        return dealer

    def _by_seat(self, given: dict[str, Any], key: str, word: str) -> list[list[Written]]:
        value = given.get(key) or []
        players = self.game.players
        with at_place(f"{self.name}, {key}"):
            if not isinstance(value, list | dict) or len(value) > players:
                raise BadInput(f"give a list, with the cards of each of the {players} players")
            if isinstance(value, dict):
                named = {fields.read_seat(who, self.game): cards for who, cards in value.items()}
            else:
                named = dict(enumerate(value))
            if len(named) < len(value):
                raise BadInput("one player is named twice")
        by_seat = []
        for seat, name in enumerate(self.game.names):
            with at_place(f"{self.name}, {possessive(name)} {word}"):
                by_seat.append(fields.read_noted_cards(named.get(seat))[0])
        return by_seat

    def _crib(self, value: Any) -> tuple[list[Written], list[Written]]:
        three_handed = self.game.players == 3
        wanted = 'give its four cards, with ? for one not seen, or its points as "crib_points"'
        if type(value) is int and not three_handed and value <= MAX_CLAIM:
            raise BadInput(wanted)
        cards, unseen = fields.read_noted_cards(value)
        if three_handed and len(cards) + unseen == 1:
            return [], cards
        if cards and len(cards) + unseen != at.KEPT:
            raise BadInput(wanted)
        return cards, []

    def _take_throw(self, seat: int) -> None:
        """Leave in the hand only what was not thrown. Four cards beside a throw are those that were kept."""
        name, hand = self.game.names[seat], self.hands[seat]
        dealt = at.KEPT + self.to_throw
        thrown = self.thrown[seat]
        if len(hand) > at.KEPT and not thrown:
            thrown = [card for card in hand if card.suit is not None and card in self.crib]
        if len(hand) > dealt:
            raise BadInput(f"{name} has {len(hand)} cards, and {dealt} are dealt")
        if len(thrown) > self.to_throw:
            raise BadInput(f"{name} throws {len(thrown)} cards, and the crib takes {self.to_throw} from each")
        if len(hand) <= at.KEPT:
            self.hands[seat] = [card for card in hand if card.suit is None or card not in thrown]
            return
        cards, places = gathered(hand, thrown)
        if len(cards) > dealt:
            raise BadInput(f"{name} throws {written_text(cards[-1])}, but was not dealt it")
        self.hands[seat] = without(cards, places)
        self.thrown[seat] = [cards[place] for place in places]

    def _still_held(self, seat: int, laid: list[Written]) -> list[Written]:
        names = self.game.names
        cards, places = gathered(self.hands[seat], laid)
        if len(cards) > max(len(self.hands[seat]), at.KEPT):
            raise BadInput(f"{names[seat]} lays {written_text(cards[-1])}, but does not hold it")
        for other in set(range(self.game.players)) - {seat}:
            for card in laid:
                if card.suit is not None and card in self.hands[other]:
                    hand = f"{possessive(names[other])} hand"
                    raise BadInput(f"{names[seat]} lays {written_text(card)}, which is in {hand}")
        # Of a hand whose throw is not known, any card that has not been laid may have gone to the crib.
        return [] if len(cards) > at.KEPT else without(cards, places)

    def _noted_play(self, value: Any) -> list[Noted]:
        names = self.game.names
        numbers = {str(seat): seat for seat in range(len(names))}
        reader = PlayReader(numbers | {name.lower(): seat for seat, name in enumerate(names)})
        if isinstance(value, list) and len(value) > MAX_ENTRIES:
            raise BadInput(f"{self.name}, the play: no deal has more than {MAX_ENTRIES} cards and gos")
        for part in value if isinstance(value, list) else [value]:
            card = f"{ORDINALS[min(reader.cards_laid, at.MAX_PLAYS - 1)]} card"
            place = f"{self.name}, the {card if isinstance(value, list) else 'play'}"
            seat, text = None, part
            if isinstance(part, list):
                with at_place(place):
                    if len(part) != 2:
                        raise BadInput('write a card laid as ["North", "5H"], or as "5H"')
                    seat, text = fields.read_seat(part[0], self.game), part[1]
                place += f", laid by {names[seat]}"
            with at_place(place):
                if isinstance(text, dict | list):
                    raise BadInput('write the cards laid as text, such as "5H" or "4 Q 7 K"')
                reader.read(str(text), seat)
                if reader.cards_laid > len(names) * at.KEPT:
                    raise BadInput(f"only {len(names) * at.KEPT} cards are laid in a deal{self._name_hint()}")
        self.remarks += reader.remarks
        return reader.noted

    def _only_reading(self, noted: list[Noted]) -> list[Laid]:
        try:
            readings = self.pegging.readings(noted)
        except Impossible as error:
            place = f"{self.name}, the {ORDINALS[error.place]} card"
            raise BadInput(f"{place}: {error}{self._name_hint()}") from None
        for number, ways in enumerate(zip(*readings, strict=True)):
            if len(seats := sorted({seat for seat, _ in ways})) > 1:
                who = " or ".join(self.game.names[seat] for seat in seats)
                place = f"{self.name}, the {ORDINALS[number]} card"
                raise BadInput(f"{place}: say who laid {written_text(ways[0][1])}, {who}")
        return readings[0]

    def _name_hint(self) -> str:
        for name in filter(is_like_a_card, self.game.names):
            return f". {name} could be a player or a card: put a colon after a name, as in {name}: 5H"
        return ""


def _checked_keys(given: Any) -> dict[str, Any]:
    if not isinstance(given := plain_keys(given), dict):
        raise BadInput('a deal is an object, with keys such as "hands" and "plays"')
    for key in given:
        if key not in _KEYS:
            raise BadInput(f"unknown key {key!r:.40}: {nearest(key, _KEYS[:9])}")
    return given


def _starter(value: Any) -> Written | None:
    cards, _ = fields.read_noted_cards(value)
    if len(cards) > 1:
        raise BadInput(f"that is one card, not {len(cards)}")
    return cards[0] if cards else None


def _crib_points(value: Any) -> int | None:
    text = "" if value is None else str(value).strip().lower()
    if text in ("", "?"):
        return None
    if text in ("19", "nineteen"):  # No hand scores 19, so that is what players call a hand of nothing.
        return 0
    if text not in map(str, range(MAX_CLAIM + 1)):
        raise BadInput(f"a crib has from 0 to {MAX_CLAIM} points, not {value!r:.40}")
    return int(text)
