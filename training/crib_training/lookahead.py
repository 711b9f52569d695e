"""Give a two-handed value network a lookahead, learnt from its own play.

python -m crib_training.lookahead runs/2p net.safetensors
"""

import argparse
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from crib_agents.core import options
from crib_agents.core.probs import Probs
from crib_agents.core.public_pegging import DEALER, PONE, play_of
from crib_agents.expert.habits import CELLS, Habits, card_worth, cells_of, ranks_in_hand, without
from crib_agents.features.sparse import Floats
from crib_agents.features.versions import WITH_LOOKAHEAD
from crib_agents.network.checkpoints import Checkpoint
from crib_agents.network.lookahead import LEADING, SHAPES, STAGES, check_game, habit_stage
from crib_agents.network.net import NetAgent
from crib_agents.network.values import softmax
from crib_agents.solving.model import Model, Opening
from crib_env import layout as at
from crib_env.engine.checks import whole_number
from crib_env.kernels.compiled import row_function
from crib_env.kernels.rng import mix, seed_key
from crib_env.layout import Rows
from crib_training import adding
from crib_training.selfplay.experience import Lesson, Task, act

DEALS, _MOST_DEALS = 360_000, 10_000_000
_DEALS_AT_ONCE = 10_000
_TEMPERATURE = 0.04  # in points: how sharply the network is taken to choose
_PASSES, _RATE = 3, 0.35
_PULL_TO_THE_NETWORK = 30  # in squared points; it matters only at stages that seldom come up
_FAR = 80  # points from the end
_STARTERS = (2, 7, 11)


def with_lookahead(net: NetAgent, deals: int = DEALS, seed: int = 0) -> Checkpoint:
    """The network's weights stay as they are."""
    net = net.trunk
    check_game(net.checkpoint)
    previous, parts = np.zeros((min(deals, _DEALS_AT_ONCE), at.SIZE), np.int8), []
    for number in range(math.ceil(deals / len(previous))):
        key = mix(seed_key(seed, "lookahead"), number)
        task = Task(previous, key, 2, 0.03, 0.6, discards_tried=2, discard_share=0, short_games=0)
        _, plays, previous = act(net, net.table, task)
        parts.append(plays)
    return fitted(net, Lesson(*map(np.concatenate, zip(*parts, strict=True))), deals)


def fitted(net: NetAgent, lesson: Lesson, deals: int) -> Checkpoint:
    views, model = lesson.views, Model(net, _TEMPERATURE)
    values = net.values(views)[:, : options.PLAY_OPTIONS]
    habits, squares = np.zeros(CELLS, np.float32), np.full(CELLS, 0.1, np.float32)
    order = np.random.default_rng(0).permutation(np.flatnonzero(views[:, at.LAID] >= 2))
    for _ in range(_PASSES):
        _learn_habits(views[order], softmax(values[order], _TEMPERATURE), habits, squares, np.empty(at.KEPT))
    openings = np.zeros(SHAPES["openings"])
    for first, starter in np.ndindex(13, len(_STARTERS)):
        openings[LEADING, first] += model.range_of(Opening(_FAR, _FAR, _STARTERS[starter], first, 0), PONE)
        for lead in range(13):
            openings[lead, first] += model.range_of(
                Opening(_FAR, _FAR, _STARTERS[starter], lead, first), DEALER
            )

    update = {"features_version": WITH_LOOKAHEAD, "deals": net.checkpoint.header.deals + deals}
    header, blend = net.checkpoint.header.model_copy(update=update), np.zeros(SHAPES["blend"], np.float32)
    tables = {"openings": 100 * openings, "habits": habits, "cribs": model.cribs}
    tensors = net.checkpoint.tensors | {
        f"lookahead.{name}": table.astype(np.float16) for name, table in tables.items()
    }
    checkpoint = Checkpoint(header, tensors | {"lookahead.blend": blend})
    lookahead = NetAgent(checkpoint).lookahead
    assert lookahead
    stages, worths = lookahead.features(views)
    blend[:] = _blend(stages, values, worths[:, : options.PLAY_OPTIONS], lesson)
    return checkpoint


def _blend(stages: NDArray[np.int64], values: Floats, worths: Floats, lesson: Lesson) -> Probs:
    """By least squares on the differences between the cards tried, as in self-play."""
    blend = np.zeros(SHAPES["blend"])
    for stage in range(1, STAGES):
        tried = lesson.tried[stages == stage]
        columns = [np.where(tried, each[stages == stage], 0.0) for each in (values, worths, lesson.targets)]
        own, ahead, target = ((each - (each.sum(1) / tried.sum(1))[:, None])[tried] for each in columns)
        both = np.stack([own, ahead]).astype(np.float64)
        blend[stage] = np.linalg.solve(
            both @ both.T + _PULL_TO_THE_NETWORK * np.eye(2), both @ (target - own)
        )
    blend[:, 0] += 1
    return blend


@row_function
def _learn_habits(views: Rows, wanted: Probs, habits: Habits, squares: Habits, odds: Probs) -> None:
    """A pass of AdaGrad on the cross-entropy with the network's choices."""
    for i in range(len(views)):
        play, hand, total = play_of(views[i]), ranks_in_hand(views[i]), 0.0
        stage = habit_stage(play)
        for option in range(play.held):
            rank, rest = options.rank_held(views[i], option), without(hand, option)
            is_open = options.can_lay(views[i], option)
            odds[option] = (
                math.exp(card_worth(habits, stage, play.history, play.total, rank, rest)) if is_open else 0
            )
            total += odds[option]
        for option in range(play.held):
            if odds[option]:
                error, rest = wanted[i, option] - odds[option] / total, without(hand, option)
                cells = cells_of(stage, play.history, play.total, options.rank_held(views[i], option))
                for kind in range(len(cells)):
                    for slot in range(1 if kind < 3 else play.held - 1):
                        cell = cells[kind] + (0 if kind < 3 else rest >> 4 * slot & 15)
                        squares[cell] += error**2
                        habits[cell] += _RATE * error / math.sqrt(squares[cell])


def _add(net: NetAgent, given: argparse.Namespace) -> Iterator[Checkpoint]:
    yield with_lookahead(net, whole_number("--deals", given.deals, 1, _MOST_DEALS), given.seed)
    if net.opener:
        print("The opener was left out. To fit another: python -m crib_training.openings")


def main() -> None:
    parser = adding.parser_for(__doc__)
    parser.add_argument("--deals", type=int, default=DEALS)
    adding.run(parser, _add)


if __name__ == "__main__":
    main()
