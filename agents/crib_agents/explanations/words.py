"""Phrases that the explanations share. A card is always written as `5H`, for a screen to draw as it likes."""

from collections.abc import Sequence

from crib_env.deck.cards import cards_text
from crib_env.deck.counting import Combination, in_words
from crib_env.engine import rules
from crib_env.engine.reading import View


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {conjunction} {items[-1]}"


def points_text(points: int) -> str:
    return "1 point" if points == 1 else f"{points} points"


def combinations_text(combinations: Sequence[Combination]) -> str:
    """Such as "two fifteens (5H JD, 5C JD) for 4 and a pair (5C 5H) for 2"."""
    phrases = []
    for kind in dict.fromkeys(found.kind for found in combinations):  # each kind once, in order
        alike = [found for found in combinations if found.kind == kind]
        name = f"a {kind}" if len(alike) == 1 else f"{in_words(len(alike))} {kind}s"
        cards = ", ".join(cards_text(found.cards) for found in alike)
        phrases.append(f"{name} ({cards}) for {sum(found.points for found in alike)}")
    return listed(phrases)


def is_opponent(seen: View, seat: int) -> bool:
    return bool(rules.side_of(seen.players, seat) != rules.side_of(seen.players, seen.seat))


def needs(seen: View, seat: int) -> int:
    """The points that a seat's side needs to win."""
    return seen.target - seen.scores[seat]


def race_text(seen: View) -> str:
    """Such as "you need 12 to win and they need 20"."""
    theirs = min(needs(seen, seat) for seat in range(seen.players) if is_opponent(seen, seat))
    they = "the leading opponent needs" if seen.players == 3 else "they need"
    return f"you need {needs(seen, seen.seat)} to win and {they} {theirs}"
