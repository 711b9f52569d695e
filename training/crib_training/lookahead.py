"""Give a two-handed value network a lookahead, learnt from its own play.

python -m crib_training.lookahead runs/2p net.safetensors

`crib train` does the same in the stage that `lookahead_share` sets.
"""

import argparse
import functools
import itertools
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Moves
from crib_agents.core import options
from crib_agents.core.keeps import deal_behind, discard_view
from crib_agents.core.leaves import SHOW_SCORES, show_points
from crib_agents.core.probs import Probs
from crib_agents.core.public_pegging import DEALER, PONE, play_of
from crib_agents.core.rank_sets import Weights, cards_at
from crib_agents.core.rollouts import Choose, make_moves, show_all
from crib_agents.core.tensor_files import Tensors
from crib_agents.features.sparse import Floats
from crib_agents.network.checkpoints import Checkpoint
from crib_agents.network.habits import CELLS, Habits, card_worth, cells_of, habit_stage, ranks_in_hand
from crib_agents.network.lookahead import LEADING, SHAPES, STAGES, Lookahead, check_game
from crib_agents.network.net import NetAgent, parts_of, with_parts
from crib_agents.network.values import can_peg_out, softmax
from crib_agents.solving.model import Model, Opening
from crib_agents.solving.priors import Start
from crib_env import layout as at
from crib_env.engine.bits import rank_at, rank_of, remove_slot
from crib_env.engine.checks import whole_number
from crib_env.engine.scoring import rank_points
from crib_env.engine.views import mover_views
from crib_env.kernels.compiled import row_function
from crib_env.kernels.devices import CPU, usable_cores
from crib_env.kernels.rng import mix, seed_key
from crib_env.layout import Rows
from crib_training import adding
from crib_training.selfplay.actors import spans
from crib_training.selfplay.experience import Decisions, deal_next, play_deals, try_options

DEALS = 360_000
_MOST_DEALS = 10_000_000
_GAMES = 2500  # played side by side, a deal of each in a step
_TEMPERATURE = 0.04  # in points: how sharply the network is taken to choose
_CLOSE = 1.2  # in points: cards further than this from the best say little about close choices
_ADAGRAD_RATE = 0.35
_FAR = 80  # points from the end
_STARTERS = (2, 7, 11)  # the ranks over which a range is averaged
_CRIBS_DEALT = 20_000
_OWN_CELLS = 3  # Of what `cells_of` gives, the rest are rows with a cell for each rank kept back.


class _Prior(NamedTuple):
    """How firmly a fit holds to the values that it starts from."""

    squared_gradients: float  # AdaGrad's first accumulator, for the habits
    ridge: float  # in squared points, for the blend


_FROM_NOTHING = _Prior(0.1, 30)
_FROM_A_LOOKAHEAD = _Prior(10, 2000)


class _Played(NamedTuple):
    """Some deals of the network's own play, and its pegging decisions after each seat's first card."""

    decisions: Decisions
    views: Rows
    values: Floats  # (n, PLAY_OPTIONS): the network's
    choose: Choose


class LookaheadFit:
    """Learns a lookahead's habits and blend, a batch of deals at a time. It starts from the network's own."""

    deals_per_step = _GAMES

    def __init__(self, net: NetAgent, seed: int = 0, cores: int = 1) -> None:
        check_game(net.checkpoint)
        self._whole = net.checkpoint
        self._net = net.trunk
        self._key = seed_key(seed, "lookahead")
        self._cores = cores
        model = Model(NetAgent(self._net.checkpoint), _TEMPERATURE)
        self._fixed = {"openings": 100 * _opening_ranges(model), "cribs": _crib_probs(model.net)}
        if net.lookahead:
            self._prior = _FROM_A_LOOKAHEAD
            self._prior_blend = self._whole.tensor("lookahead.blend", *SHAPES["blend"])
            habits = self._whole.tensor("lookahead.habits", CELLS).copy()
        else:
            self._prior = _FROM_NOTHING
            self._prior_blend = np.tile(np.array([1, 0], np.float32), (STAGES, 1))
            habits = np.zeros(CELLS, np.float32)
        self._state: Tensors = {
            "steps": np.zeros(1, np.int64),
            "games": np.zeros((_GAMES, at.SIZE), np.int8),  # each one's last deal
            "habits": habits,
            "squared_gradients": np.full(CELLS, self._prior.squared_gradients, np.float32),
            # By stage: the sums of products of the network's value, the lookahead's and the target.
            "products": np.zeros((STAGES, 3, 3)),
        }
        self._compile()

    def step(self, deals: int, done: float = 0) -> dict[str, float]:
        state = self._state
        steps = int(state["steps"][0])
        games = spans(deals, [1] * self._cores)
        with ThreadPoolExecutor(self._cores) as pool:
            batches = list(pool.map(functools.partial(self._play, mix(self._key, steps)), games))
            loss = sum(self._learn_habits(batch.views, batch.values) for batch in batches)
            lookahead = Lookahead(self.checkpoint(), self._net.table.values)
            products = sum(pool.map(functools.partial(self._products, lookahead), batches))
        # Early batches met poor habits, so each counts in proportion to its number.
        state["products"] = state["products"] * steps / (steps + 1) + products
        state["steps"] += 1
        finished = np.concatenate([batch.decisions.played for batch in batches])
        show_all(deals, finished, rank_points())
        state["games"][:deals] = finished
        return {"loss/habits": loss / max(1, sum(len(batch.views) for batch in batches))}

    def checkpoint(self) -> Checkpoint:
        tables = self._fixed | {"habits": self._state["habits"]}
        tensors: Tensors = {f"lookahead.{name}": table.astype(np.float16) for name, table in tables.items()}
        tensors["lookahead.blend"] = self._blend()
        return with_parts(self._whole, parts_of(self._whole) | tensors)

    def state(self) -> Tensors:
        return self._state | {"prior": np.array(self._prior), "prior_blend": self._prior_blend}

    def restore(self, state: Tensors) -> None:
        self._state = {name: state[name].copy() for name in self._state}
        self._prior = _Prior(*state["prior"])
        self._prior_blend = state["prior_blend"]

    def _compile(self) -> None:
        no_views = np.zeros((0, at.SIZE), np.int8)
        self._learn_habits(no_views, np.zeros((0, options.PLAY_OPTIONS), np.float32))
        Lookahead(self.checkpoint(), self._net.table.values).features(no_views)

    def _play(self, step_key: int, games: tuple[int, int]) -> _Played:
        key = mix(step_key, games[0])
        calls = itertools.count(1)

        def choose(views: Rows) -> Moves:
            return self._net.best_moves(views, self._net.values(views), _TEMPERATURE, mix(key, next(calls)))

        dealt = deal_next(CPU, self._state["games"][slice(*games)], 2, mix(key, 0))
        decisions = play_deals(CPU, dealt, choose)
        decisions = decisions.only(decisions.states[:, at.LAID] >= 2)
        views = mover_views(decisions.states)
        return _Played(decisions, views, self._net.values(views)[:, : options.PLAY_OPTIONS], choose)

    def _learn_habits(self, views: Rows, values: Floats) -> float:
        """Returns the summed cross-entropy."""
        order = np.random.default_rng(0).permutation(len(views))
        policy = softmax(values[order], _TEMPERATURE)
        state = self._state
        return _adagrad(views[order], policy, state["habits"], state["squared_gradients"], np.empty(at.KEPT))

    def _products(self, lookahead: Lookahead, batch: _Played) -> NDArray[np.float64]:
        """Close cards are tried on the same hidden cards, and only their differences count."""
        stages, ahead = lookahead.features(batch.views)
        tried = batch.values > batch.values.max(axis=1, keepdims=True) - _CLOSE
        rows = (stages > 0) & (tried.sum(axis=1) > 1) & ~can_peg_out(batch.views)
        tried = tried[rows]
        targets = try_options(CPU, self._net.table, batch.decisions.only(rows), tried, batch.choose)
        columns = np.stack([batch.values[rows], ahead[rows, : options.PLAY_OPTIONS], targets], axis=2)
        columns = np.where(tried[:, :, None], columns.astype(np.float64), 0)
        means = columns.sum(axis=1, keepdims=True) / tried.sum(axis=1)[:, None, None]
        centred = (columns - means) * tried[:, :, None]
        products = np.zeros((STAGES, 3, 3))
        np.add.at(products, stages[rows], centred.swapaxes(1, 2) @ centred)
        return products

    def _blend(self) -> Floats:
        """For each stage, the ridge regression of the target on the two values."""
        products = self._state["products"]
        ridge = self._prior.ridge
        left = products[:, :2, :2] + ridge * np.eye(2)
        right = products[:, :2, 2] + ridge * self._prior_blend
        blend: Floats = np.linalg.solve(left, right[:, :, None])[:, :, 0].astype(np.float32)
        return blend


def with_lookahead(net: NetAgent, deals: int = DEALS, seed: int = 0) -> Checkpoint:
    """The network's weights stay as they are, and so does its opener."""
    fit = LookaheadFit(net, seed, usable_cores())
    for played in range(0, deals, fit.deals_per_step):
        fit.step(min(fit.deals_per_step, deals - played))
    fitted = fit.checkpoint()
    return replace(fitted, header=fitted.header.model_copy(update={"deals": fitted.header.deals + deals}))


def _opening_ranges(model: Model) -> NDArray[np.float64]:
    """What a seat's other three cards are likely to be, by the lead and by its first card."""

    def range_of(starter: int, lead: int, reply: int, seat: int) -> Floats:
        weights: Floats = model.range_of(Opening(Start(_FAR, _FAR, starter), lead, reply), seat).sum(axis=1)
        return weights / float(weights.sum())

    ranges = np.zeros(SHAPES["openings"])
    for first, starter in itertools.product(range(13), _STARTERS):
        ranges[LEADING, first] += range_of(starter, first, 0, PONE)
        for lead in range(13):
            ranges[lead, first] += range_of(starter, lead, first, DEALER)
    return ranges


def _crib_probs(net: NetAgent) -> Weights:
    """(13, SHOW_SCORES): by the starter's rank, the probability of each count of the crib."""
    view = discard_view((121 - _FAR, 121 - _FAR), DEALER, PONE)
    states = deal_behind(view, _CRIBS_DEALT, seed_key(0, "cribs"))
    for _ in (PONE, DEALER):
        make_moves(len(states), states, net.choose(mover_views(states)))
    cribs = np.hstack([cards_at(states, seat)[:, at.KEPT :] for seat in (PONE, DEALER)])
    counts = np.zeros((13, SHOW_SCORES))
    for starter in range(52):
        points = show_points(cribs[(cribs != starter).all(axis=1)], starter, crib=True)
        counts[rank_of(starter)] += np.bincount(points, minlength=SHOW_SCORES)
    probs: Weights = counts / counts.sum(axis=1, keepdims=True)
    return probs


@row_function
def _adagrad(views: Rows, policy: Probs, habits: Habits, squared_gradients: Habits, weights: Probs) -> float:
    """A pass of AdaGrad (Duchi, Hazan and Singer, 2011) on the habits' cross-entropy with a policy.

    `weights` is scratch. Returns the summed cross-entropy.
    """
    loss = 0.0
    for i in range(len(views)):
        view = views[i]
        play = play_of(view)
        hand = ranks_in_hand(view)
        stage = habit_stage(play)
        total = 0.0
        for option in range(play.held):
            weights[option] = 0
            if options.can_lay(view, option):
                rank = options.rank_held(view, option)
                logit = card_worth(habits, stage, play.history, play.total, rank, remove_slot(hand, option))
                weights[option] = math.exp(logit)
                total += weights[option]
        for option in range(play.held):
            if not weights[option]:
                continue
            prob = weights[option] / total
            loss -= policy[i, option] * math.log(prob)
            error = policy[i, option] - prob
            rest = remove_slot(hand, option)
            cells = cells_of(stage, play.history, play.total, options.rank_held(view, option))
            for kind in range(len(cells)):
                if kind < _OWN_CELLS:
                    _update(habits, squared_gradients, cells[kind], error)
                else:
                    for slot in range(play.held - 1):
                        _update(habits, squared_gradients, cells[kind] + 1 + rank_at(rest, slot), error)
    return loss


@row_function
def _update(habits: Habits, squared_gradients: Habits, cell: int, error: float) -> None:
    squared_gradients[cell] += error**2
    habits[cell] += _ADAGRAD_RATE * error / math.sqrt(squared_gradients[cell])


def _add(net: NetAgent, given: argparse.Namespace) -> Iterator[Checkpoint]:
    yield with_lookahead(net, whole_number("--deals", given.deals, 1, _MOST_DEALS), given.seed)


def main() -> None:
    parser = adding.parser_for(__doc__)
    parser.add_argument("--deals", type=int, default=DEALS)
    adding.run(parser, _add)


if __name__ == "__main__":
    main()
