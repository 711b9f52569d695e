"""A seat's first card: the network's values, corrected by those of the solved pegging under them.

A second network learns how the correction goes with the score, and a table holds what is peculiar to a hand.
Neither sees the throw, which the solved pegging leaves out, so only the first network allows for it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.core import options
from crib_agents.core.rank_sets import Hands, hand_numbers
from crib_agents.features.sparse import CLOSED, Floats
from crib_agents.features.versions import WITH_LOOKAHEAD
from crib_agents.network.checkpoints import Checkpoint
from crib_agents.network.lookahead import LEADING, SHAPES
from crib_agents.network.values import ValueAgent
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.bits import rank_of
from crib_env.engine.scoring import peg_points
from crib_env.kernels.compiled import row_function
from crib_env.kernels.rng import gumbel, mix
from crib_env.layout import Rows

# In points, by the lead (or LEADING), the rank to lay and the number of the other three.
TABLE = "opener.by_hand"
TABLE_SHAPE = SHAPES["openings"]
# The log of what the network's own values count for, by the cards laid and the band of the leader's need.
TRUST = "opener.trust"
_BANDS = 2, 4, 7, 11, 17, 30, 60
TRUST_SHAPE = 2, len(_BANDS) + 1
# The table is for pegging as many points as can be, so it fades between these needs.
_FADE = 4, 28


class FirstCards(NamedTuple):
    """What the corrections read of views at a seat's first card."""

    views: Rows  # with no throw
    cells: NDArray[np.int64]  # (n, KEPT): each option's place in the flattened table
    bands: NDArray[np.int64]  # (n, 1): the place in the flattened trust
    shares: Floats  # (n, 1): how much the table counts
    pegs: Floats  # (n, KEPT): what each option scores, which a network's value includes


class Opener(ValueAgent):
    """For a seat's first card only."""

    def __init__(self, checkpoint: Checkpoint, net: ValueAgent, corrector: ValueAgent) -> None:
        self._net = net
        self._corrector = corrector
        self._table = checkpoint.tensor(TABLE, *TABLE_SHAPE).ravel()
        self._trust = np.exp(checkpoint.tensor(TRUST, *TRUST_SHAPE)).ravel()

    def values(self, views: Rows) -> Floats:
        values = self._net.values(views)
        first = first_cards(views)
        by_score = self._corrector.values(first.views)[:, : at.KEPT] - first.pegs
        cards = values[:, : at.KEPT]
        corrected = self._trust[first.bands] * cards + by_score + first.shares * self._table[first.cells]
        np.copyto(cards, corrected, where=cards > CLOSED)
        return values

    def noisy_values(self, views: Rows, temperature: float) -> Floats:
        """The largest is a draw from their softmax, by a hash of the seat's cards, so that moves repeat."""
        values = self.values(views)
        _add_noise(views, temperature, values)
        return values


def corrector_of(checkpoint: Checkpoint) -> Checkpoint:
    """The second network, which has the shape of the first."""
    names = [name for name in checkpoint.tensors if name.startswith("play.")]
    weights = {name: checkpoint.tensor(f"opener.{name}", *checkpoint.tensors[name].shape) for name in names}
    header = checkpoint.header.model_copy(update={"features_version": 1})
    return Checkpoint(header, checkpoint.tensors | weights, checkpoint.source)


def without_opener(checkpoint: Checkpoint) -> Checkpoint:
    version = min(checkpoint.header.features_version, WITH_LOOKAHEAD)
    tensors = {name: one for name, one in checkpoint.tensors.items() if not name.startswith("opener.")}
    header = checkpoint.header.model_copy(update={"features_version": version})
    return Checkpoint(header, tensors, checkpoint.source)


def is_first_card(views: Rows) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = (views[:, at.PHASE] == at.PLAYING) & (views[:, at.LAID] < 2)
    return found


def first_cards(views: Rows) -> FirstCards:
    needs = (views[:, at.TARGET] - views[:, at.SCORES : at.SCORES + 2].max(axis=1))[:, None]
    bands = TRUST_SHAPE[1] * views[:, at.LAID, None] + np.searchsorted(_BANDS, needs)
    shares = np.interp(needs, _FADE, (0, 1)).astype(np.float32)
    cells = np.empty((len(views), at.KEPT), np.int64)
    pegs = np.empty((len(views), at.KEPT), np.float32)
    first = FirstCards(views.copy(), cells, bands, shares, pegs)
    _read_first_cards(first, hand_numbers(3))
    return first


@row_function
def _read_first_cards(first: FirstCards, numbers: Hands) -> None:
    for i in range(len(first.views)):
        view = first.views[i]
        lead = rank_of(view[at.PLAYS]) if view[at.LAID] else LEADING
        for option in range(at.KEPT):
            rank = options.rank_held(view, option)
            rest = 0  # the other three ranks, as digits in base 13
            for other in range(at.KEPT):
                rest = rest if other == option else 13 * rest + options.rank_held(view, other)
            first.cells[i, option] = (13 * lead + rank) * TABLE_SHAPE[2] + numbers[rest]
            first.pegs[i, option] = peg_points(rules.history_of(view), view[at.COUNT], rank)
        thrown = rules.hand_at(view[at.TURN]) + at.KEPT
        view[thrown] = view[thrown + 1] = view[at.STARTER]  # which rules out no other card


@row_function
def _add_noise(views: Rows, temperature: float, values: Floats) -> None:
    for i in range(len(views)):
        view = views[i]
        key = mix(mix(options.dealt_cards(view), view[at.STARTER]), view[at.PLAYS])
        key = mix(mix(key, view[at.SCORES]), view[at.SCORES + 1])
        for option in range(at.KEPT):
            values[i, option] += temperature * gumbel(mix(key, option))
