"""The text of the play: cards in order, with any names, gos, running counts, points and remarks."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from crib_env import layout as at
from crib_env.deck.cards import MAX_TEXT, RANKS, SUITS, Written, read_cards
from crib_env.deck.counting import in_words
from crib_env.errors import BadInput

# Each other seat may say go before a card, and the point for the go may be written too.
MAX_ENTRIES = at.MAX_PLAYS * (at.MAX_SEATS + 1)

_NUMBER_WORDS = {in_words(number): number for number in (*range(16), 31)} | {"thirty one": 31}
_NUMBER = rf"(?a:[0-9]{{1,3}}|{'|'.join(sorted(_NUMBER_WORDS, key=len, reverse=True))})\b"
# Words that say why a card scored. The cards say that too, so these are passed over.
_REASON = rf"\b(?:(?:double )?pair(?: royal)?|run(?: of {_NUMBER})?|last(?: card)?|and|points?|pts?)\b"
_GO = r"\b(?:(?:1|one) for (?:the )?(?:go|last(?: card)?)|go|pass)\b"
_POINTS = rf"(?:\bfor|\+)\s*(?P<points>{_NUMBER})"
# Outside brackets, only a count that scores can be told from a card.
_BARE_CALL = (
    r"\b(?P<count>(?a:15|31|fifteen|thirty[- ]one))\b"
    rf"(?:(?:\s*[-\u2010-\u2015]\s*|\s+(?=two|four|five))(?P<scored>{_NUMBER}))?"
)
_BRACKETED_CALL = re.compile(
    rf"(?P<count>{_NUMBER})(?:\s*(?:[-\u2010-\u2015,;:/+]|for|\s(?=[a-z]))\s*(?P<scored>{_NUMBER}))?",
    re.IGNORECASE,
)


class Noted(NamedTuple):
    """A card laid or, with no card, a go."""

    seat: int | None
    card: Written | None
    running_count: int | None = None  # that was written beside the card
    points: tuple[int, ...] = ()  # each figure for points that was written beside it


def written_text(card: Written) -> str:
    return RANKS[card.rank] + ("" if card.suit is None else SUITS[card.suit])


def play_text(noted: Sequence[Noted], names: Sequence[str]) -> str:
    entries = []
    for entry in noted:
        what = "go" if entry.card is None else written_text(entry.card)
        entries.append(what if entry.seat is None else f"{names[entry.seat]} {what}")
    return ", ".join(entries)


def is_like_a_card(name: str) -> bool:
    try:
        return bool(read_cards(name))
    except BadInput:
        return name.isdigit()


class PlayReader:
    """Collects the play from one text, or from several in order. `seats` has every name in lower case."""

    def __init__(self, seats: Mapping[str, int]) -> None:
        self.noted: list[Noted] = []
        self.remarks: list[str] = []
        self._seats = {_plain(name): seat for name, seat in seats.items()}
        self._name: str | None = None  # that is waiting for its card
        names = "|".join(map(_name_pattern, sorted(self._seats, key=len, reverse=True)))
        marks = [
            r"[(\[{](?P<bracketed>[^()\[\]{}]*)[)\]}]",
            r"#(?P<remark>.*)",
            rf"(?<!\w)(?P<name>{names})(?!\w)\s*(?:says\b|:)?",
            rf"(?P<go>{_GO})",
            _BARE_CALL,
            r"=\s*(?P<equals>[0-9]{1,3})",
            _POINTS,
            _REASON,
        ]
        self._marks = re.compile("|".join(marks), re.IGNORECASE)

    @property
    def cards_laid(self) -> int:
        return sum(entry.card is not None for entry in self.noted)

    def read(self, text: str, seat: int | None = None) -> None:
        """Add a text. If `seat` is given, all of it is that seat's."""
        if len(text) > MAX_TEXT:
            raise BadInput(f"that is {len(text):,} characters of cards; the limit is {MAX_TEXT:,}")
        first = len(self.noted)
        self._read(_plain(text))
        self._check_no_name_waits()
        if seat is not None:
            self.noted[first:] = [entry._replace(seat=seat) for entry in self.noted[first:]]

    def _read(self, text: str) -> None:
        start = 0
        for mark in self._marks.finditer(text):
            self._add_cards(text[start : mark.start()])
            start = mark.end()
            if mark["bracketed"] is not None:
                self._read_brackets(mark["bracketed"].strip())
            elif mark["remark"]:
                self.remarks.append(mark["remark"].strip())
            elif mark["name"]:
                self._check_no_name_waits()
                self._name = mark["name"]
            elif mark["go"]:
                self._add(None)
            else:
                self._add_call(mark["count"] or mark["equals"], mark["scored"] or mark["points"])
        self._add_cards(text[start:])

    def _read_brackets(self, text: str) -> None:
        """Brackets hold a count and points, or more of the play, or else a remark."""
        if call := _BRACKETED_CALL.fullmatch(re.sub(_REASON, " ", text, flags=re.IGNORECASE).strip(" ,")):
            self._add_call(call["count"], call["scored"])
            return
        noted, name = list(self.noted), self._name
        try:
            self._read(text)
        except BadInput:
            self.noted, self._name = noted, name
            self.remarks.append(text)

    def _add_cards(self, text: str) -> None:
        for card in read_cards(re.sub(r"[.!|/]", " ", text)):
            self._add(card)

    def _add(self, card: Written | None) -> None:
        seat = None if self._name is None else self._seat_called(self._name)
        self.noted.append(Noted(seat, card))
        self._name = None
        if self.cards_laid > at.MAX_PLAYS:
            raise BadInput(f"no deal has more than {at.MAX_PLAYS} cards laid")
        if len(self.noted) > MAX_ENTRIES:
            raise BadInput(f"no deal has more than {MAX_ENTRIES} cards and gos")

    def _add_call(self, count: str | None, points: str | None) -> None:
        if count is None and points is None:
            return
        if not self.noted:
            raise BadInput("a count or points go after their card, as in K (31-2)")
        entry = self.noted[-1]
        if count is not None:
            entry = entry._replace(running_count=_number(count))
            if _number(count) > at.MAX_COUNT:
                raise BadInput(f"{count} is no running count, which stops at 31: give the scores apart")
        if points is not None:
            entry = entry._replace(points=(*entry.points, _number(points)))
        self.noted[-1] = entry

    def _seat_called(self, name: str) -> int:
        return next(
            seat for known, seat in self._seats.items() if re.fullmatch(re.escape(known), name, re.IGNORECASE)
        )

    def _check_no_name_waits(self) -> None:
        if self._name is not None:
            raise BadInput(f"no card follows {self._name}: write the name first, as in {self._name}: 5H")


def read_play(text: str, seats: Mapping[str, int]) -> list[Noted]:
    reader = PlayReader(seats)
    reader.read(text)
    return reader.noted


def _name_pattern(name: str) -> str:
    """A name such as Jack is the player, but in `jack of spades`. One such as JD needs a colon."""
    if not is_like_a_card(name):
        return re.escape(name)
    return re.escape(name) + (r"(?!\s+of\b)" if len(name) > 2 and name.isalpha() else r"(?=\s*:)")


def _number(text: str) -> int:
    return int(text) if text.isdigit() else _NUMBER_WORDS[text.lower()]


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text)
