"""Checks at the door, since compiled code makes none."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from crib_env import layout as at
from crib_env.deck.cards import card_text, parse_ranks
from crib_env.deck.counting import pips
from crib_env.engine import reading, rules
from crib_env.engine.views import view_as_seated
from crib_env.errors import BadInput, IllegalMove
from crib_env.layout import Row

PLAYER_COUNTS = (2, 3, 4)
TARGETS = (121, 61)


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        number = None
    if number is None or isinstance(value, bool) or (type(value) is not int and np.ndim(value)):
        raise BadInput(f"{name} must be a whole number, not {value!r:.60}")
    if not low <= number <= high:
        raise BadInput(f"{name} must be from {low:,} to {high:,}, not {number}")
    return number


def check_table(players: int, target: int) -> None:
    whole_number("players", players, min(PLAYER_COUNTS), max(PLAYER_COUNTS))
    if isinstance(target, float) or target not in TARGETS:
        raise BadInput(f"target must be 121 or 61, not {target!r}")


def checked_ranks(ranks: str | None, players: int, target: int) -> int:
    """A short deck's ranks as a set of bits, or 0 for the full game."""
    if ranks is None:
        return 0
    if players != 2:
        raise BadInput(f"a short deck is for two players, not {players}")
    if target != 121:
        raise BadInput("a short deck plays one deal, in which nobody pegs out: leave out the target")
    return parse_ranks(ranks)


def checked_scores(scores: Sequence[int], players: int, target: int) -> list[int]:
    """The scores by seat of a game that is still going."""
    if isinstance(scores, str) or not hasattr(scores, "__len__") or len(scores) != players:
        raise BadInput(f"scores must be {players} numbers, one for each seat, not {scores!r:.60}")
    checked = [whole_number("a score in an unfinished game", score, 0, target - 1) for score in scores]
    if players == 4 and checked[:2] != checked[2:]:
        raise BadInput(f"partners share a score, so seats 0 and 2, and 1 and 3, must match: got {checked}")
    return checked


def checked_card(row: Row, action: Any) -> int:
    """The action as a card that the seat to move may play, or an `IllegalMove` that says why not."""
    try:
        card = whole_number("an action (a card)", action, 0, 51)
    except BadInput as error:
        raise IllegalMove(str(error)) from None
    if rules.is_legal(row, card):
        return card
    if row[at.PHASE] > at.PLAYING:
        raise IllegalMove(f"the {'game' if row[at.PHASE] == at.GAME_OVER else 'deal'} is over")
    seat = int(row[at.TURN])
    if card not in reading.hand(view_as_seated(row, seat), seat):
        raise IllegalMove(f"seat {seat} does not hold {card_text(card)}")
    raise IllegalMove(f"{card_text(card)} would take the count to {row[at.COUNT] + pips([card])}, past 31")
