"""An outside agent's answers in one form: moves, each with its probability."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Moves, no_moves
from crib_agents.core.options import MAX_OPTIONS, option_of
from crib_agents.core.probs import Probs, option_moves
from crib_agents.core.sampling import sample_categorical
from crib_env import layout as at
from crib_env.kernels.compiled import row_function
from crib_env.layout import Rows

Indices: TypeAlias = NDArray[np.int64]
Uniforms: TypeAlias = NDArray[np.float64]  # random numbers from 0 to 1, to draw moves by


class Failure(Exception):
    """What went wrong with a request, worded to follow the agent's name; `index` is where, if known."""

    def __init__(self, what: str, index: int | None = None) -> None:
        super().__init__(what)
        self.index = index


class Answers(NamedTuple):
    """A sparse policy. Each view has one move or more, whose probabilities add up to 1."""

    rows: Indices  # the view that each move is for, ascending
    moves: Moves
    probs: NDArray[np.float64]

    @classmethod
    def certain(cls, moves: Moves) -> "Answers":
        return cls(np.arange(len(moves)), moves, np.ones(len(moves)))

    @classmethod
    def of_options(cls, views: Rows, probs: Probs) -> "Answers":
        rows, options = np.nonzero(probs)
        return cls(rows, option_moves(views)[rows, options], probs[rows, options])

    @classmethod
    def joined(cls, parts: Sequence["Answers"]) -> "Answers":
        """The answers for each part's views, one part after another."""
        renumbered = [cls.certain(no_moves(0))]
        first_row = 0
        for part in parts:
            renumbered.append(part._replace(rows=part.rows + first_row))
            first_row += part.rows[-1] + 1
        return cls(*(np.concatenate(column) for column in zip(*renumbered, strict=True)))

    def drawn(self, uniforms: Uniforms) -> "Answers":
        """One move for each view, by that view's random number alone."""
        if len(self.rows) == len(uniforms):
            return self
        firsts = np.searchsorted(self.rows, np.arange(len(uniforms)))
        places = np.arange(len(self.rows)) - firsts[self.rows]
        probs = np.zeros((len(uniforms), places.max() + 1))
        probs[self.rows, places] = self.probs
        return self.certain(self.moves[firsts + sample_categorical(probs, uniforms)])

    def by_option(self, views: Rows) -> Probs:
        probs = np.zeros((len(views), MAX_OPTIONS))
        _add_by_option(np.ascontiguousarray(views), self.rows, self.moves, self.probs, probs)
        return probs

    def by_first_card(self, count: int) -> Probs:
        totals = np.bincount(self.rows * 52 + self.moves[:, 0], self.probs, count * 52)
        return totals.reshape(count, 52).astype(np.float64, copy=False)


def two_to_throw(views: Rows) -> NDArray[np.bool_]:
    two: NDArray[np.bool_] = views[np.arange(len(views)), at.HELD + views[:, at.TURN]] == at.MAX_DEALT
    return two


@row_function
def _add_by_option(views: Rows, rows: Indices, moves: Moves, probs: Probs, by_option: Probs) -> None:
    for i in range(len(rows)):
        by_option[rows[i], option_of(views[rows[i]], moves[i, 0], moves[i, 1])] += probs[i]
