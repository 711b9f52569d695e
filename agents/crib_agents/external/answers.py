"""What an agent from outside answered, checked and put in one form: moves, each with its chance."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Moves, no_moves
from crib_agents.core.probs import Probs, option_moves, probs_of_moves
from crib_env import layout as at
from crib_env.deck.cards import card_text
from crib_env.engine import reading, rules
from crib_env.engine.checks import checked_card
from crib_env.errors import IllegalMove
from crib_env.layout import Row, Rows
from crib_env.observation import Mask, observe

Indices: TypeAlias = NDArray[np.int64]
Luck: TypeAlias = NDArray[np.float64]  # numbers from 0 to 1, to draw moves by

_ROUNDING = 0.02  # how far from 1 probabilities may add up, as those of half precision or of two digits do
_NO_CHANCE = 1e-6  # what a softmax may leave on a masked card


class Failure(Exception):
    """What went wrong with a request, worded to follow the agent's name; `index` is where, if known."""

    def __init__(self, what: str, index: int | None = None) -> None:
        super().__init__(what)
        self.index = index


class Answers(NamedTuple):
    """Each view has one move or more, whose chances add up to 1."""

    rows: Indices  # the view that each move is for, ascending
    moves: Moves
    chances: NDArray[np.float64]

    @classmethod
    def certain(cls, moves: Moves) -> "Answers":
        return cls(np.arange(len(moves)), moves, np.ones(len(moves)))

    @classmethod
    def of_options(cls, views: Rows, odds: Probs) -> "Answers":
        rows, chosen = np.nonzero(odds)
        return cls(rows, option_moves(views)[rows, chosen], odds[rows, chosen])

    @classmethod
    def joined(cls, parts: Sequence["Answers"]) -> "Answers":
        """The answers for each part's views, one part after another."""
        starts = np.cumsum([0, *(part.rows[-1] + 1 for part in parts)])
        moved = [part._replace(rows=part.rows + start) for part, start in zip(parts, starts, strict=False)]
        return cls(*map(np.concatenate, zip(cls.certain(no_moves(0)), *moved, strict=True)))

    def drawn(self, luck: Luck) -> "Answers":
        """One move for each view, by that view's luck alone."""
        if len(self.rows) == len(luck):
            return self
        firsts = np.searchsorted(self.rows, np.arange(len(luck)))
        places = np.arange(len(self.rows)) - firsts[self.rows]
        chances = np.zeros((len(luck), places.max() + 1))
        chances[self.rows, places] = self.chances
        passed = chances.cumsum(axis=1)
        return self.certain(self.moves[firsts + (passed > luck[:, None] * passed[:, -1:]).argmax(axis=1)])

    def by_option(self, views: Rows) -> Probs:
        if len(self.rows) == len(views):
            return probs_of_moves(views, self.moves)
        each = probs_of_moves(views[self.rows], self.moves)
        return self._added(each.argmax(axis=1), len(views), each.shape[1])

    def by_first_card(self, count: int) -> Probs:
        return self._added(self.moves[:, 0], count, 52)

    def _added(self, columns: NDArray[Any], count: int, width: int) -> Probs:
        totals = np.bincount(self.rows * width + columns, self.chances, count * width)
        return totals.reshape(count, width).astype(np.float64, copy=False)


def two_to_throw(views: Rows) -> NDArray[np.bool_]:
    two: NDArray[np.bool_] = views[np.arange(len(views)), at.HELD + views[:, at.TURN]] == at.MAX_DEALT
    return two


def checked_moves(views: Rows, given: NDArray[Any] | list[list[int]], rows: Indices | None = None) -> Moves:
    """A whole move for each view, or for each of those `rows`: an array (n, 2), or lists of cards."""
    rows = np.arange(len(views)) if rows is None else rows
    moves = given
    if isinstance(moves, list):
        moves = np.array([[*cards, at.NONE][:2] if 0 < len(cards) < 3 else [at.NONE] * 2 for cards in moves])
    masks, (first, second) = observe(views)[1], moves.T
    fits = np.where(
        two_to_throw(views)[rows], _legal(masks, rows, second) & (first != second), second == at.NONE
    )
    checked: Moves = no_moves(len(rows))
    if (sound := fits & _legal(masks, rows, first)).any():
        checked[sound] = moves[sound]
    for index in np.flatnonzero(~sound):
        cards = given[index] if isinstance(given, list) else moves[index].tolist()
        cards = _whole_move(views[rows[index]], [card for card in cards if card != at.NONE], int(rows[index]))
        checked[index, : len(cards)] = cards
    return checked


def checked_cards(views: Rows, masks: Mask, given: NDArray[Any] | list[Any]) -> Answers:
    """The next card for each view, given as a card or as 52 probabilities. A move holds that card alone."""
    rows, moves = np.arange(len(views)), no_moves(len(views))
    if isinstance(given, np.ndarray) and given.ndim == 1 and _legal(masks, rows, given).all():
        moves[:, 0] = given
        return Answers.certain(moves)
    if isinstance(given, list) or given.shape != masks.shape or given.dtype.kind not in "biuf":
        replies = given if isinstance(given, list) else given.tolist()
        given = np.array([_card_chances(views[index], reply, index) for index, reply in enumerate(replies)])
    odds = _open_chances(given, masks != 0, [card_text(card) for card in range(52)])
    rows, cards = np.nonzero(odds)
    moves = no_moves(len(rows))
    moves[:, 0] = cards
    return Answers(rows, moves, odds[rows, cards])


def checked_odds(views: Rows, given: Any) -> Answers:
    """From the chance of each option, as `Agent.odds` gives it."""
    is_open = option_moves(views)[:, :, 0] != at.NONE
    if np.shape(given) != is_open.shape:
        raise Failure(f"gave odds of shape {np.shape(given)}, not {is_open.shape}")
    names = [f"option {option}" for option in range(is_open.shape[1])]
    return Answers.of_options(views, _open_chances(np.asarray(given), is_open, names))


def checked_chances(rows: Indices, chances: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """Scaled to add up to exactly 1 for each of `count` views."""
    if not (sound := (chances >= 0) & np.isfinite(chances)).all():
        raise Failure(f"gave a probability of {chances[sound.argmin()]}", int(rows[sound.argmin()]))
    totals = np.bincount(rows, chances, count)
    if (off := abs(totals - 1) > _ROUNDING).any():
        raise Failure(
            f"gave probabilities that add up to {totals[off.argmax()]:.4g}, not 1", int(off.argmax())
        )
    scaled: NDArray[np.float64] = chances / totals[rows]
    return scaled


def adds_up(chances: NDArray[Any]) -> bool:
    return chances.dtype.kind in "biuf" and bool((abs(chances.sum(axis=1) - 1) <= _ROUNDING).all())


def _open_chances(given: NDArray[Any], is_open: NDArray[np.bool_], names: list[str]) -> Probs:
    rows, columns = np.nonzero(given)
    chances = checked_chances(rows, given[rows, columns].astype(np.float64), len(given))
    allowed = is_open[rows, columns]
    if (illegal := ~allowed & (chances > _NO_CHANCE)).any():
        which = illegal.argmax()
        what = f"gave a probability of {chances[which]:.3g} to {names[columns[which]]}, which is not legal"
        raise Failure(what, int(rows[which]))
    odds = np.zeros(given.shape)
    odds[rows, columns] = checked_chances(rows, chances * allowed, len(given))
    return odds


def _card_chances(view: Row, reply: Any, index: int) -> NDArray[np.float64]:
    chances = np.zeros(52)
    if not isinstance(reply, list):
        chances[_legal_card(view, reply, index)] = 1
    elif len(reply) == 52 and all(isinstance(chance, int | float) for chance in reply):
        chances[:] = reply
    else:
        raise Failure(f"answered {reply!r:.80}, which is neither a card nor 52 probabilities", index)
    return chances


def _legal(masks: Mask, rows: Indices, cards: NDArray[Any]) -> NDArray[np.bool_]:
    if cards.dtype.kind not in "iu":
        return np.zeros(len(cards), np.bool_)
    legal: NDArray[np.bool_] = (cards >= 0) & (cards < 52) & (masks[rows, cards % 52] != 0)
    return legal


def _whole_move(view: Row, cards: list[Any], index: int) -> list[int]:
    if len(cards) != (wanted := reading.cards_in_move(view)):
        raise Failure(f"gave {len(cards)} cards where the move has {wanted}", index)
    first = _legal_card(view, cards[0], index)
    if wanted == 1:
        return [first]
    rules.move(after := view.copy(), first)
    return [first, _legal_card(after, cards[1], index)]


def _legal_card(view: Row, card: object, index: int) -> int:
    try:
        return checked_card(view, card)
    except IllegalMove as error:
        raise Failure(f"made an illegal move: {error}", index) from None
