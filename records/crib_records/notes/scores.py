"""Scores as people type them."""

import re
import unicodedata
from typing import NamedTuple

from crib_env.engine.rules import side_count
from crib_env.errors import BadInput

_BETWEEN = re.compile(r"\s*(?:to|and|vs?\.?|[-\u2010-\u2015\u2212,;:/\s])\s*", re.IGNORECASE)
_SCORE = re.compile(r"\*?([0-9]{1,3})|([0-9]{1,3})\*")


class Scores(NamedTuple):
    by_seat: list[int]
    dealing: int | None  # the side whose score has a star, as clubs mark the dealer's


def read_scores(text: str, players: int) -> Scores:
    """From a score for each side, seat 0's first, as in `94-86*`. Nothing typed is the start of a game."""
    sides, plain = (
        side_count(players),
        re.sub(r"\s+\*(?![0-9])", "*", unicodedata.normalize("NFKC", text)).strip(),
    )
    words = _BETWEEN.split(plain) if plain else ["0"] * sides
    numbers = [int(found[1] or found[2]) for word in words if (found := _SCORE.fullmatch(word))]
    if not len(numbers) == len(words) == sides:
        example = "-".join(("47", "52", "38")[:sides])
        raise BadInput(f"give {sides} scores, yours first, such as {example}; got {text!r:.40}")
    starred = [side for side, word in enumerate(words) if "*" in word]
    if len(starred) > 1:
        raise BadInput(f"a star marks the dealer's score, and {text!r:.40} has {len(starred)}")
    return Scores([numbers[seat % sides] for seat in range(players)], starred[0] if starred else None)


def parse_scores(text: str, players: int) -> list[int]:
    return read_scores(text, players).by_seat
