"""The network's features as one flat vector, for learners with dense networks of their own."""

import functools

import numpy as np
from numpy.typing import NDArray

from crib_agents.core import options
from crib_agents.core.win_table import WinTable
from crib_agents.features import discard, play
from crib_agents.features.sparse import FIGURES, Floats, Ids, Sizes
from crib_agents.features.writing import FeatureWriter
from crib_env import layout as at
from crib_env.kernels.compiled import Kernel
from crib_env.layout import Rows

# Each phase has its own context. Then come, for each card, whether it is open, its obvious value less the
# best card's, and its option's figures. In the discard a card stands for the best throw that includes it.
_DISCARD_CONTEXT = play.CONTEXT_END
_CARDS = _DISCARD_CONTEXT + discard.CONTEXT_END
FEATURES_A_CARD = 2 + FIGURES
DENSE_SIZE = _CARDS + 52 * FEATURES_A_CARD


def dense_features(views: Rows) -> Floats:
    """(n, DENSE_SIZE) for views; all 0 where the viewer is not to move.

    The win table's entries are those of a level game, so that the vector never changes with a checkpoint.
    """
    dense = np.zeros((len(views), DENSE_SIZE), np.float32)
    to_move = (views[:, at.VIEWER] == views[:, at.TURN]) & (views[:, at.PHASE] <= at.PLAYING)
    for players in np.unique(views[to_move, at.PLAYERS]):
        rows = np.flatnonzero(to_move & (views[:, at.PLAYERS] == players))
        features = _writer(int(players))(views[rows])
        _spread(len(rows), views, rows, *features, np.empty((len(rows), 2), np.int8), dense)
    return dense


@functools.cache
def _writer(players: int) -> FeatureWriter:
    return FeatureWriter(WinTable.even(players).values)


@Kernel
def _spread(
    i: int,
    views: Rows,
    rows: NDArray[np.int64],
    ids: Ids,
    weights: Floats,
    sizes: Sizes,
    obvious: Floats,
    moves: NDArray[np.int8],
    dense: Floats,
) -> None:
    view, out, best = views[rows[i]], dense[rows[i]], obvious[i, 0]
    playing = view[at.PHASE] == at.PLAYING
    for slot in range(sizes[i, 0]):
        out[ids[i, 0, slot] + (0 if playing else _DISCARD_CONTEXT)] += weights[i, 0, slot]
    for option in range(options.option_count(view)):
        best = max(best, obvious[i, option])
    source = 0
    for option in range(options.option_count(view)):
        options.write_move(view, option, moves[i])
        if sizes[i, option + 1]:
            source = option
        elif not playing or moves[i, 0] >> 2 != options.rank_held(view, source):
            continue
        for card in (moves[i, 0], moves[i, 1]):
            start, gap = _CARDS + card * FEATURES_A_CARD, (obvious[i, source] - best) / 2
            if card != at.NONE and sizes[i, source + 1] and (out[start] == 0 or gap > out[start + 1]):
                out[start], out[start + 1] = 1, gap
                for figure in range(FIGURES):
                    out[start + 2 + figure] = weights[i, source + 1, figure]
