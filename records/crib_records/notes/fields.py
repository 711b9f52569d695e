"""The small parts of a noted game: its date, its players, its cards, its scores and its remarks."""

import contextlib
import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

from crib_env.deck.cards import Written, check_distinct, read_cards
from crib_env.engine.checks import whole_number
from crib_env.errors import BadInput
from crib_env.formats.files import nearest
from crib_records.notes.scores import Scores, read_scores
from crib_records.record import Record

REMARK_KEYS = ("remark", "remarks", "note", "notes", "comment", "comments")

_UNSEEN = re.compile(r"\?|(?<![0-9a-z])x+(?![0-9a-z])", re.IGNORECASE)
_DATES = ("%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y")
_FIRST_TIMESTAMP = 10**9  # September 2001, in seconds since 1970


@contextlib.contextmanager
def at_place(place: str) -> Iterator[None]:
    """Say where any `BadInput` from inside arose."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{place}: {error}") from None


def read_date(value: Any) -> Any:
    """A date alone is its noon, and a time with no zone is this computer's. 20261220 is a date too."""
    if type(value) in (int, float) and value < _FIRST_TIMESTAMP:
        value = str(value)
    if not isinstance(value, str):
        return value
    text = value.strip()
    found: set[datetime] = set()
    with contextlib.suppress(ValueError):
        found.add(datetime.fromisoformat(text))
    for form in _DATES:
        with contextlib.suppress(ValueError):
            found.add(datetime.strptime(re.sub(r"(?<=\d)(st|nd|rd|th)\b|,", "", text), form))
    if len(found) != 1 or not 1700 < (moment := found.pop()).year < 3000:
        raise BadInput(f"started: write the date with its year first, as in 2026-12-20, not {text!r:.40}")
    if ":" not in text:
        moment = datetime.combine(moment, time(12))
    return moment.astimezone(moment.tzinfo)


def read_seat(value: Any, game: Record) -> int:
    """From a seat's number or a player's name, which may have the dealer's star."""
    if isinstance(value, str):
        names = list(map(_folded, game.names))
        for wanted in (_folded(value), _folded(value.replace("*", ""))):
            if wanted in names:
                return names.index(wanted)
        if not re.fullmatch("[0-9]", value.strip()):
            raise BadInput(f"no player is called {value!r:.50}: {nearest(value, game.names)}")
        value = int(value)
    return whole_number("a seat", value, 0, game.players - 1)


def read_noted_scores(value: Any, game: Record) -> Scores | None:
    """From text, a list by seat or by side, or an object by name. A score may be past the target."""
    if value is None:
        return None
    if isinstance(value, dict):
        value = ", ".join(
            f"{game.names[read_seat(who, game)]}{'*' * has_star(who, game)} {score}"
            for who, score in value.items()
        )
    elif isinstance(value, list):
        partners_alike = len(value) == 4 and value[:2] == value[2:]
        value = "-".join(map(str, value[:2] if partners_alike else value))
    return read_scores(str(value), game.players, game.names) if str(value).strip() else None


def has_star(name: str, game: Record) -> bool:
    return "*" in name and _folded(name) not in map(_folded, game.names)


def read_noted_cards(value: Any) -> tuple[list[Written], int]:
    """The cards that were seen, and how many are written as `?`."""
    cards: list[Written] = []
    unseen = 0
    for part in value if isinstance(value, list) else [] if value is None else [value]:
        text: Any = "?" if part is None else str(part) if type(part) is int else part
        if isinstance(text, str):
            text, marks = _UNSEEN.subn(" ", text)
            unseen += marks
        cards += read_cards(text)
        check_distinct(cards)
    return cards, unseen


def read_remarks(given: dict[str, Any]) -> list[str]:
    remarks = []
    for key in REMARK_KEYS:
        value = given.get(key) or []
        for remark in value if isinstance(value, list) else [value]:
            if isinstance(remark, dict | list):
                raise BadInput(f"{key}: a remark is text, or a list of texts")
            remarks.append(str(remark))
    return remarks


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()
