"""Scores as people type them."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from crib_env.deck.cards import MAX_TEXT
from crib_env.engine.rules import side_count
from crib_env.errors import BadInput
from crib_records.notes.pegging import possessive

_BETWEEN = re.compile(r"\s*(?:to|and|vs?\.?|[-\u2010-\u2015\u2212,;:/\s])\s*", re.IGNORECASE)
_SCORE = re.compile(r"\*?([0-9]{1,3})|([0-9]{1,3})\*")
_GAIN_IN_BRACKETS = re.compile(r"\(\s*\+?[0-9]{1,3}\s*\)")
_BRACKETS = re.compile(r"[()\[\]]")
_BETWEEN_NAMES = re.compile(r"(?:to|and|vs?\.?|[-\u2010-\u2015\u2212,;:/=&+\s])*", re.IGNORECASE)


class Scores(NamedTuple):
    by_seat: list[int]
    dealing: int | None  # the side whose score has a star, as clubs mark the dealer's


def read_scores(text: str, players: int, names: Sequence[str] = ()) -> Scores:
    """From a score for each side: seat 0's first, as in `94-86*`, or by name, as in `Ann 94, Bob 86`.

    Brackets around scores are passed over, as is a deal's gain in `94 (+8)`. Nothing typed is 0 all.
    """
    sides = side_count(players)
    plain = " ".join(unicodedata.normalize("NFKC", text[:MAX_TEXT]).split())
    if re.search("[0-9]", outside := _GAIN_IN_BRACKETS.sub(" ", plain)):
        plain = outside
    plain = re.sub(r"\s+\*(?!\w)", "*", _BRACKETS.sub(" ", plain)).strip()
    words = _by_name(plain, sides, names) or (_BETWEEN.split(plain) if plain else ["0"] * sides)
    numbers = [int(found[1] or found[2]) for word in words if (found := _SCORE.fullmatch(word))]
    if not len(numbers) == len(words) == sides:
        whose = "yours" if not names or possessive(names[0]) == "your" else possessive(names[0])
        example = "-".join(("47", "52", "38")[:sides])
        raise BadInput(f"give {sides} scores, {whose} first, such as {example}; got {text!r:.40}")
    starred = [side for side, word in enumerate(words) if "*" in word]
    if len(starred) > 1:
        raise BadInput(f"a star marks the dealer's score, and {text!r:.40} has {len(starred)}")
    return Scores([numbers[seat % sides] for seat in range(players)], starred[0] if starred else None)


def _by_name(text: str, sides: int, names: Sequence[str]) -> list[str] | None:
    """Each side's score, with its star, if every side is named beside one. Names may go before or after."""
    plain = [unicodedata.normalize("NFKC", name) for name in names]
    seats = sorted(range(len(names)), key=lambda seat: -len(plain[seat]))
    either = "".join(f"(?P<seat{seat}>{re.escape(plain[seat])})|" for seat in seats)
    token = re.compile(rf"\*?(?<!\w)(?:{either}(?P<score>[0-9]{{1,3}}))(?!\w)\*?", re.IGNORECASE)
    if not _BETWEEN_NAMES.fullmatch(token.sub(" ", text)):
        return None
    scores: list[str] = []
    starred: dict[int, bool] = {}  # by side, in the order named
    for found in token.finditer(text):
        if found["score"]:
            scores.append(found[0])
        else:
            side = int(str(found.lastgroup).removeprefix("seat")) % sides
            starred[side] = starred.get(side, False) or "*" in found[0]
    if not len(scores) == len(starred) == sides:
        return None
    by_side = dict(zip(starred, scores, strict=True))
    return [by_side[side].strip("*") + "*" if starred[side] else by_side[side] for side in range(sides)]
