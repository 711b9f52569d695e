"""From views to features, in either phase."""

import numpy as np

from crib_agents.core import options
from crib_agents.core.averages import CribTotals, crib_totals
from crib_agents.core.win_table import WinProbs
from crib_agents.features.discard import write_discard_features
from crib_agents.features.play import write_play_features
from crib_agents.features.sparse import CLOSED, SLOTS, Features, Floats, Ids, Sizes
from crib_env import layout as at
from crib_env.engine.scoring import RankPoints, rank_points
from crib_env.kernels.compiled import Kernel, inlined, row_function
from crib_env.kernels.devices import CPU, Device
from crib_env.layout import Row, Rows


class FeatureWriter:
    """Makes the sparse features of batches of views, by one win table and on one device."""

    def __init__(self, win_probs: WinProbs, device: Device = CPU) -> None:
        self.device = device
        self.tables = device.put(rank_points()), device.put(crib_totals()), device.put(win_probs)

    def __call__(self, views: Rows, all_playing: bool = False) -> Features:
        """Features of movers' views. With `all_playing` there is room for the pegging's options alone."""
        features = blank_features(self.device, len(views), all_playing)
        self.device.run(_write_all, len(views), views, *self.tables, *features)
        return features


def blank_features(device: Device, rows: int, all_playing: bool = False) -> Features:
    width = options.PLAY_OPTIONS if all_playing else options.MAX_OPTIONS
    return Features(
        device.zeros((rows, 1 + width, SLOTS), np.int16),
        device.zeros((rows, 1 + width, SLOTS), np.float32),
        device.zeros((rows, 1 + width), np.int16),
        device.zeros((rows, width), np.float32),
    )


@inlined
@row_function
def write_features(
    view: Row,
    points_table: RankPoints,
    cribs: CribTotals,
    win_probs: WinProbs,
    ids: Ids,
    weights: Floats,
    sizes: Sizes,
    obvious: Floats,
    whole_lists: bool,
) -> None:
    """Write one view's lists. Without `whole_lists`, an option's list is good only for its figures."""
    for option in range(len(obvious)):
        sizes[option + 1] = 0
        obvious[option] = CLOSED
    if view[at.PHASE] == at.PLAYING:
        write_play_features(view, points_table, win_probs, ids, weights, sizes, obvious, whole_lists)
    else:
        write_discard_features(
            view, points_table, cribs, win_probs, ids, weights, sizes, obvious, whole_lists
        )


@Kernel
def _write_all(
    i: int,
    views: Rows,
    points_table: RankPoints,
    cribs: CribTotals,
    win_probs: WinProbs,
    ids: Ids,
    weights: Floats,
    sizes: Sizes,
    obvious: Floats,
) -> None:
    write_features(views[i], points_table, cribs, win_probs, ids[i], weights[i], sizes[i], obvious[i], True)
