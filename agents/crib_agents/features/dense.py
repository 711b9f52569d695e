"""The network's features as one flat vector, for learners with dense networks of their own."""

import functools

import numpy as np

from crib_agents.core import options
from crib_agents.core.averages import CribTotals, crib_totals
from crib_agents.core.options import Moves
from crib_agents.core.win_table import WinProbs, WinTable
from crib_agents.features import discard, play
from crib_agents.features.sparse import FIGURES, SLOTS, Features, Floats, Ids, Sizes
from crib_agents.features.writing import blank_features, write_lists
from crib_env import layout as at
from crib_env.engine.scoring import RankPoints, rank_points
from crib_env.errors import BadInput
from crib_env.kernels.compiled import row_function
from crib_env.kernels.devices import CPU
from crib_env.layout import Row, Rows

# Each phase has its own context. Then come, for each card, whether it is open, its obvious value less the
# best card's, and its option's figures. In the discard a card stands for the best throw that includes it.
_DISCARD_CONTEXT = play.CONTEXT_END
_CARDS = _DISCARD_CONTEXT + discard.CONTEXT_END
FEATURES_A_CARD = 2 + FIGURES
DENSE_SIZE = _CARDS + 52 * FEATURES_A_CARD

# Beside each row go marks of where it is not 0: two counts, each card's start and each entry of the context.
_CONTEXT_SIZE, _CARD_COUNT, _CARD_MARKS = range(3)
_CONTEXT_MARKS = _CARD_MARKS + at.MAX_DEALT
_MARKS = _CONTEXT_MARKS + SLOTS
_ALL = -1  # for the counts, if anything may be there


def dense_features(views: Rows) -> Floats:
    """(n, DENSE_SIZE) for views; all 0 where the viewer is not to move.

    The win table's entries are those of a level game, so that the vector never changes with a checkpoint.
    """
    dense = np.empty((len(views), DENSE_SIZE), np.float32)
    _write(views, dense, np.full((len(views), _MARKS), _ALL, np.int16))
    return dense


class DenseBuffer:
    """As `dense_features`, into one array. It clears just what it wrote, so nobody else may write there."""

    def __init__(self, rows: int) -> None:
        self._dense, self._marks = (
            np.zeros((rows, DENSE_SIZE), np.float32),
            np.zeros((rows, _MARKS), np.int16),
        )

    def __call__(self, views: Rows) -> Floats:
        if len(views) != len(self._dense):
            raise BadInput(f"this buffer is for {len(self._dense)} views, not {len(views)}")
        _write(views, self._dense, self._marks)
        return self._dense


def _write(views: Rows, dense: Floats, marks: Ids) -> None:
    scratch = Features(*(array[0] for array in blank_features(CPU, 1)))
    _write_rows(np.ascontiguousarray(views), *_tables(), scratch, np.empty(2, np.int8), marks, dense)


@functools.cache
def _tables() -> tuple[RankPoints, CribTotals, WinProbs, WinProbs]:
    return rank_points(), crib_totals(), WinTable.even(2).values, WinTable.even(3).values


@row_function
def _write_rows(
    views: Rows,
    points: RankPoints,
    cribs: CribTotals,
    two_sided: WinProbs,
    three_sided: WinProbs,
    scratch: Features,
    move: Moves,
    marks: Ids,
    dense: Floats,
) -> None:
    ids, weights, sizes, obvious = scratch
    for i in range(len(views)):
        view, out, marked = views[i], dense[i], marks[i]
        _clear(out, marked)
        if view[at.VIEWER] == view[at.TURN] and view[at.PHASE] <= at.PLAYING:
            table = three_sided if view[at.PLAYERS] == 3 else two_sided
            write_lists(view, points, cribs, table, ids, weights, sizes, obvious, False)
            first = 0 if view[at.PHASE] == at.PLAYING else _DISCARD_CONTEXT
            for slot in range(sizes[0]):
                marked[_CONTEXT_MARKS + slot] = entry = first + ids[0, slot]
                out[entry] += weights[0, slot]
            marked[_CONTEXT_SIZE] = sizes[0]
            _spread(view, weights, sizes, obvious, move, marked, out)


@row_function
def _clear(out: Floats, marked: Ids) -> None:
    if marked[_CONTEXT_SIZE] == _ALL:
        for entry in range(DENSE_SIZE):
            out[entry] = 0
    for slot in range(marked[_CONTEXT_SIZE]):
        out[marked[_CONTEXT_MARKS + slot]] = 0
    for slot in range(marked[_CARD_COUNT]):
        start = np.uint16(marked[_CARD_MARKS + slot])  # Unsigned, it cannot be an index from the end.
        for entry in range(FEATURES_A_CARD):
            out[start + entry] = 0
    marked[_CONTEXT_SIZE] = marked[_CARD_COUNT] = 0


@row_function
def _spread(
    view: Row, weights: Floats, sizes: Sizes, obvious: Floats, move: Moves, marked: Ids, out: Floats
) -> None:
    """Give each card its option's figures."""
    best, source, playing = obvious[0], 0, view[at.PHASE] == at.PLAYING
    for option in range(options.option_count(view)):
        best = max(best, obvious[option])
    for option in range(options.option_count(view)):
        if sizes[option + 1]:
            source = option
        elif not (playing and sizes[source + 1]) or options.rank_held(view, option) != options.rank_held(
            view, source
        ):
            continue
        options.write_move(view, option, move)
        for card in (move[0], move[1]):
            start, gap = _CARDS + card * FEATURES_A_CARD, (obvious[source] - best) / 2
            if card != at.NONE and (out[start] == 0 or gap > out[start + 1]):
                if out[start] == 0:
                    marked[_CARD_MARKS + marked[_CARD_COUNT]] = start
                    marked[_CARD_COUNT] += 1
                out[start], out[start + 1] = 1, gap
                for figure in range(FIGURES):
                    out[start + 2 + figure] = weights[source + 1, figure]
