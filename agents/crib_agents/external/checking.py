"""Checking what an outside agent answered. Whatever is wrong raises a `Failure` that says where."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Moves, no_moves
from crib_agents.core.probs import Probs, option_moves
from crib_agents.external.answers import Answers, Failure, Indices, two_to_throw
from crib_env import layout as at
from crib_env.deck.cards import card_text
from crib_env.engine import reading, rules
from crib_env.engine.checks import checked_card
from crib_env.errors import IllegalMove
from crib_env.kernels.compiled import row_function
from crib_env.layout import Row, Rows
from crib_env.observation import Mask, observe

_ROUNDING = 0.02  # how far from 1 probabilities may add up, as those of half precision or of two digits do
_NEGLIGIBLE = 1e-6  # what a softmax may leave on a masked card


def checked_moves(views: Rows, given: NDArray[Any] | list[list[int]], rows: Indices | None = None) -> Moves:
    """A whole move for each view, or for each of those `rows`: an array (n, 2), or lists of cards."""
    rows = np.arange(len(views)) if rows is None else rows
    moves = given
    if isinstance(moves, list):
        moves = np.array([[*cards, at.NONE][:2] if 0 < len(cards) < 3 else [at.NONE] * 2 for cards in moves])
    masks = observe(views)[1]
    first, second = moves.T
    is_second_throw = _legal(masks, rows, second) & (first != second)
    fits = np.where(two_to_throw(views)[rows], is_second_throw, second == at.NONE)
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
    if (
        isinstance(given, np.ndarray)
        and given.ndim == 1
        and _legal(masks, np.arange(len(views)), given).all()
    ):
        moves = no_moves(len(views))
        moves[:, 0] = given
        return Answers.certain(moves)
    if isinstance(given, list) or given.shape != masks.shape or given.dtype.kind not in "biuf":
        replies = given if isinstance(given, list) else given.tolist()
        given = np.array([_reply_probs(views[index], reply, index) for index, reply in enumerate(replies)])
    rows, cards, probs = _legal_probs(given, masks.view(np.bool_), card_text)
    moves = no_moves(len(rows))
    moves[:, 0] = cards
    return Answers(rows, moves, probs)


def checked_option_probs(views: Rows, given: Any) -> Answers:
    """From the probability of each option, as `Agent.odds` gives it."""
    moves = option_moves(views)
    is_open = moves[:, :, 0] != at.NONE
    if np.shape(given) != is_open.shape:
        raise Failure(f"gave odds of shape {np.shape(given)}, not {is_open.shape}")
    rows, options, probs = _legal_probs(np.asarray(given), is_open, lambda option: f"option {option}")
    return Answers(rows, moves[rows, options], probs)


def checked_probs(rows: Indices, probs: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """Scaled to add up to exactly 1 for each of `count` views."""
    if not (sound := (probs >= 0) & np.isfinite(probs)).all():
        raise Failure(f"gave a probability of {probs[sound.argmin()]}", int(rows[sound.argmin()]))
    totals = np.bincount(rows, probs, count)
    if (off := abs(totals - 1) > _ROUNDING).any():
        raise Failure(
            f"gave probabilities that add up to {totals[off.argmax()]:.4g}, not 1", int(off.argmax())
        )
    scaled: NDArray[np.float64] = probs / totals[rows]
    return scaled


def adds_up(probs: NDArray[Any]) -> bool:
    return probs.dtype.kind in "biuf" and bool((abs(probs.sum(axis=1) - 1) <= _ROUNDING).all())


def _legal_probs(
    given: NDArray[Any], legal: NDArray[np.bool_], name_of: Callable[[int], str]
) -> tuple[Indices, Indices, NDArray[np.float64]]:
    """The row, the column and the probability of each legal choice that has any. Each row adds up to 1."""
    given = np.ascontiguousarray(given, np.float32 if given.dtype == np.float32 else np.float64)
    most = np.count_nonzero(legal)
    rows = np.empty(most, np.int64)
    columns = np.empty(most, np.int64)
    probs = np.empty(most)
    count, bad_row = _gather_legal_probs(given, legal, rows, columns, probs)
    if bad_row != at.NONE:
        raise Failure(_fault_of(given[bad_row], legal[bad_row], name_of), bad_row)
    return rows[:count], columns[:count], probs[:count]


@row_function
def _gather_legal_probs(
    given: NDArray[Any], legal: NDArray[np.bool_], rows: Indices, columns: Indices, probs: Probs
) -> tuple[int, int]:
    """Returns how many it wrote, and the first row that is no distribution over legal choices, or NONE."""
    count = 0
    for row in range(len(given)):
        first = count
        total = 0.0
        stray = 0
        for column in range(given.shape[1]):  # No branch, so that this loop is vectorised.
            prob = given[row, column]
            stray += (not prob >= 0) | ((prob > _NEGLIGIBLE) & (not legal[row, column]))
        for column in range(given.shape[1]):
            if legal[row, column] and given[row, column] > 0:
                rows[count] = row
                columns[count] = column
                probs[count] = given[row, column]
                total += given[row, column]
                count += 1
        if stray or abs(total - 1) > _ROUNDING:
            return count, row
        for written in range(first, count):
            probs[written] /= total
    return count, at.NONE


def _fault_of(probs: NDArray[Any], legal: NDArray[np.bool_], name_of: Callable[[int], str]) -> str:
    """What is wrong with one row of probabilities."""
    if not (sound := (probs >= 0) & np.isfinite(probs)).all():
        return f"gave a probability of {probs[sound.argmin()]}"
    illegal = ~legal & (probs > _NEGLIGIBLE)
    if illegal.any() and abs(probs.sum() - 1) <= _ROUNDING:
        column = int(illegal.argmax())
        return f"gave a probability of {probs[column]:.3g} to {name_of(column)}, which is not legal"
    return f"gave probabilities that add up to {probs.sum():.4g}, not 1"


def _reply_probs(view: Row, reply: Any, index: int) -> NDArray[np.float64]:
    probs = np.zeros(52)
    if not isinstance(reply, list):
        probs[_legal_card(view, reply, index)] = 1
    elif len(reply) == 52 and all(isinstance(prob, int | float) for prob in reply):
        probs[:] = reply
    else:
        raise Failure(f"answered {reply!r:.80}, which is neither a card nor 52 probabilities", index)
    return probs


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
    after = view.copy()
    rules.move(after, first)
    return [first, _legal_card(after, cards[1], index)]


def _legal_card(view: Row, card: object, index: int) -> int:
    try:
        return checked_card(view, card)
    except IllegalMove as error:
        raise Failure(f"made an illegal move: {error}", index) from None
