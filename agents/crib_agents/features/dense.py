"""The network's features as one flat vector, for dense networks. docs/features.md gives the layout."""

import functools
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core import options
from crib_agents.core.averages import CribTotals, crib_totals
from crib_agents.core.win_table import WinProbs, WinTable
from crib_agents.features import discard, play
from crib_agents.features.sparse import FIGURES, SLOTS, Features, Floats, Ids, Sizes
from crib_agents.features.writing import blank_features, write_features
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.bits import unsigned
from crib_env.engine.dealing import set_size
from crib_env.engine.scoring import RankPoints, rank_points
from crib_env.errors import BadInput
from crib_env.kernels.compiled import inlined, row_function
from crib_env.kernels.devices import CPU
from crib_env.layout import Row, Rows

# Each phase has its own context. Then come, for each card, whether it is open, its obvious value less the
# best card's, and its option's figures. In the discard a card stands for the best throw that includes it.
_DISCARD_CONTEXT = play.CONTEXT_END
_CARDS = _DISCARD_CONTEXT + discard.CONTEXT_END
FEATURES_A_CARD = 2 + FIGURES
DENSE_SIZE = _CARDS + 52 * FEATURES_A_CARD

# A buffer that is used again notes which entries of a row it wrote: how many of the context and how many
# cards, then where each card starts, then each entry of the context.
_CONTEXT_SIZE, _CARD_COUNT, _CARD_STARTS = range(3)
_CONTEXT_ENTRIES = _CARD_STARTS + at.MAX_DEALT
_NOTE_SIZE = _CONTEXT_ENTRIES + SLOTS
Notes: TypeAlias = NDArray[np.int16]

# _THROWS[a, b] is the option that throws the cards at places a and b of the six, counted from the lowest.
_THROWS = np.zeros((at.MAX_DEALT, at.MAX_DEALT), np.uint8)
_THROWS[np.triu_indices(at.MAX_DEALT, 1)] = range(options.MAX_OPTIONS)
_THROWS += _THROWS.T


def dense_features(views: Rows) -> Floats:
    """(n, DENSE_SIZE) for views; all 0 where the viewer is not to move.

    The win table's entries are those of a level game, so that the vector never changes with a checkpoint.
    """
    dense = np.empty((len(views), DENSE_SIZE), np.float32)
    _write(views, dense, np.empty((1, _NOTE_SIZE), np.int16), reused=False)
    return dense


class DenseBuffer:
    """As `dense_features`, into one array. It clears just what it wrote, so nobody else may write there."""

    def __init__(self, rows: int) -> None:
        self._dense = np.zeros((rows, DENSE_SIZE), np.float32)
        self._notes = np.zeros((rows, _NOTE_SIZE), np.int16)

    def __call__(self, views: Rows) -> Floats:
        if len(views) != len(self._dense):
            raise BadInput(f"this buffer is for {len(self._dense)} views, not {len(views)}")
        _write(views, self._dense, self._notes, reused=True)
        return self._dense


def _write(views: Rows, dense: Floats, notes: Notes, reused: bool) -> None:
    scratch = Features(*(array[0] for array in blank_features(CPU, 1)))
    _write_rows(np.ascontiguousarray(views), *_tables(), *scratch, reused, notes, dense)


@functools.cache
def _tables() -> tuple[RankPoints, CribTotals, WinProbs, WinProbs]:
    return rank_points(), crib_totals(), WinTable.even(2).values, WinTable.even(3).values


@row_function
def _write_rows(
    views: Rows,
    points_table: RankPoints,
    cribs: CribTotals,
    two_sided: WinProbs,
    three_sided: WinProbs,
    ids: Ids,
    weights: Floats,
    sizes: Sizes,
    obvious: Floats,
    reused: bool,
    notes: Notes,
    dense: Floats,
) -> None:
    """Write each view's sparse lists, and spread them over its row of `dense`."""
    for i in range(len(views)):
        view = views[i]
        out = dense[i]
        note = notes[i if reused else 0]
        if reused:
            _clear_noted(out, note)
        else:
            for entry in range(DENSE_SIZE):
                out[entry] = 0
        note[_CONTEXT_SIZE] = note[_CARD_COUNT] = 0
        if view[at.VIEWER] == view[at.TURN] and view[at.PHASE] <= at.PLAYING:
            win_probs = three_sided if view[at.PLAYERS] == 3 else two_sided
            write_features(view, points_table, cribs, win_probs, ids, weights, sizes, obvious, False)
            first = 0 if view[at.PHASE] == at.PLAYING else _DISCARD_CONTEXT
            for slot in range(sizes[0]):
                place = np.uint16(first + ids[0, slot])
                note[_CONTEXT_ENTRIES + slot] = place
                out[place] += weights[0, slot]
            note[_CONTEXT_SIZE] = sizes[0]
            _write_cards(view, weights, sizes, obvious, note, out)


@inlined
@row_function
def _clear_noted(out: Floats, note: Notes) -> None:
    for slot in range(note[_CONTEXT_SIZE]):
        out[np.uint16(note[_CONTEXT_ENTRIES + slot])] = 0
    for slot in range(note[_CARD_COUNT]):
        start = np.uint16(note[_CARD_STARTS + slot])  # Unsigned, it cannot be an index from the end.
        for entry in range(FEATURES_A_CARD):
            out[start + entry] = 0


@inlined
@row_function
def _write_cards(view: Row, weights: Floats, sizes: Sizes, obvious: Floats, note: Notes, out: Floats) -> None:
    """Give each legal card the figures of its option."""
    best = obvious[0]
    for option in range(options.option_count(view)):
        best = max(best, obvious[option])
    hand = rules.hand_at(view[at.TURN])
    playing = view[at.PHASE] == at.PLAYING
    dealt = 0 if playing else options.dealt_cards(view)
    option = 0
    note[_CARD_COUNT] = rules.legal_count(view)
    for slot in range(note[_CARD_COUNT]):
        card = unsigned(view[hand + slot])
        if not playing:
            option = _best_throw_of(view, dealt, card, obvious, best)
        elif sizes[slot + 1]:  # A second card of a rank has no option of its own, and keeps the first's.
            option = slot
        start = _CARDS + card * FEATURES_A_CARD
        note[_CARD_STARTS + slot] = start
        out[start] = 1
        out[start + 1] = (obvious[option] - best) / 2
        for figure in range(FIGURES):
            out[start + 2 + figure] = weights[option + 1, figure]


@inlined
@row_function
def _best_throw_of(view: Row, dealt: int, card: int, obvious: Floats, best: float) -> int:
    """Of the discard options that throw a card, the first with the least gap to the `best` obvious value."""
    chosen = 0
    least_gap = np.float32(np.inf)
    place = set_size(dealt & ((1 << card) - 1))
    for partner in range(at.MAX_DEALT if view[at.PLAYERS] == 2 else 0):
        option = _THROWS[place, partner]
        gap = best - obvious[option]
        better = (partner != place) & (gap < least_gap)
        chosen = option if better else chosen
        least_gap = gap if better else least_gap
    return chosen if view[at.PLAYERS] == 2 else place
