"""Scores as people type them."""

import re

from crib_env.engine.rules import side_count
from crib_env.errors import BadInput

_BETWEEN = re.compile(r"\s*(?:to|and|vs?\.?|[-\u2010-\u2015,;:/\s])\s*", re.IGNORECASE)


def parse_scores(text: str, players: int) -> list[int]:
    """By seat, from a score for each side, seat 0's first. Nothing typed is the start of a game."""
    sides = side_count(players)
    numbers = _BETWEEN.split(text.strip()) if text.strip() else ["0"] * sides
    if len(numbers) != sides or not all(re.fullmatch("[0-9]{1,3}", number) for number in numbers):
        example = "-".join(("47", "52", "38")[:sides])
        raise BadInput(f"give {sides} scores, yours first, such as {example}; got {text!r:.40}")
    return [int(numbers[seat % sides]) for seat in range(players)]
