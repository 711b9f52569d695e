"""Whole deals: what each seat remembers of one, and the actions that play one out."""

from typing import Any, Self

import numpy as np

from crib_env import layout as at
from crib_env.deck.cards import card_text, cards_text
from crib_env.engine import reading, rules
from crib_env.engine.guessing import dealt_to, seats_from_pone
from crib_env.engine.shown import CRIB, shown_of
from crib_env.layout import Row


class Deal:
    """A finished deal. It never changes, so the clones of a state share it."""

    def __init__(self, row: Row, first_thrown: tuple[int, ...]) -> None:
        self.row = row.copy()
        self.first_thrown = first_thrown  # by seat
        players = int(row[at.PLAYERS])
        laid = reading.plays(row)
        crib = np.flatnonzero(shown_of(row) == CRIB).tolist()
        # By seat, a number above 0 for each card of its discards, the starter, the crib and the pegging.
        self.numbers = np.zeros((players, numbers_a_deal(players)), np.float32)
        self.texts = []
        for seat, numbers in enumerate(self.numbers):
            thrown = in_order_thrown(row, seat, first_thrown[seat])
            cards = [*thrown, int(row[at.STARTER]), *(crib or [at.NONE] * at.KEPT)]
            cards += [52 * ((other - seat) % players) + card for other, card in laid]
            numbers[: len(cards)] = (np.array(cards) + 1) / (52 * players)
            self.texts.append(f"dealer {row[at.DEALER]}, {moves_text(row, thrown)}, crib {cards_text(crib)}")

    def __deepcopy__(self, memo: Any) -> Self:
        return self


def numbers_a_deal(players: int) -> int:
    return rules.cards_dealt(players) + 1 + players * at.KEPT


def in_order_thrown(row: Row, seat: int, first: int) -> list[int]:
    """The engine sorts a discard, and perfect recall needs its order."""
    return sorted(reading.discards(row, seat), key=lambda card: card != first)


def moves_text(row: Row, thrown: list[int]) -> str:
    starter = "" if row[at.STARTER] == at.NONE else card_text(int(row[at.STARTER]))
    laid = " ".join(f"{seat}:{card_text(card)}" for seat, card in reading.plays(row))
    return f"threw {cards_text(thrown)}, starter {starter}, laid {laid}"


def crib_shuffled(finished: Row, seat: int, rng: np.random.Generator) -> Row:
    """The deal with the crib's other cards shuffled, since the show does not tell a seat who threw each."""
    row = finished.copy()
    players = int(finished[at.PLAYERS])
    fields = [rules.hand_at(other) + at.KEPT for other in range(players) if other != seat]
    fields += [at.CRIB_EXTRA] * (players == 3)
    row[fields] = rng.permutation(row[fields])
    return row


def actions_of(row: Row, seat: int, first_thrown: int, rng: np.random.Generator) -> list[int]:
    """The actions from a deal's first card to this state. Orders that `seat` cannot know are drawn."""
    players = int(row[at.PLAYERS])
    actions = [card for other in range(players) for card in rng.permutation(dealt_to(row, other)).tolist()]
    actions += [int(row[at.CRIB_EXTRA])] * (players == 3)
    for other in seats_from_pone(row):
        thrown = in_order_thrown(row, other, first_thrown)
        actions += thrown if other == seat or rng.random() < 0.5 else thrown[::-1]
    actions += [int(row[at.STARTER])] * bool(row[at.PHASE] != at.DISCARDING)
    return actions + [card for _, card in reading.plays(row)]
