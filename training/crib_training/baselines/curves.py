"""Running a method for some CPU time, and its curve of exploitability against that time."""

import importlib
import math
import time
from collections.abc import Callable
from typing import Literal, Protocol

import numpy as np
from pydantic import BaseModel

from crib_agents.short_deck.game import Game, Table
from crib_agents.short_deck.tree import PONE, ROLES
from crib_env.engine.checks import whole_number
from crib_env.errors import BadInput, MissingExtra
from crib_env.formats.files import nearest

# Each method's module has a class of this name, which is made from the game and a seed.
METHODS = {"mmd": "MagneticMirrorDescent", "nfsp": "Nfsp", "psro": "Psro"}
POINTS = 12
_FIRST_POINT = 1 / 100  # of the run. The rest are evenly spaced on a log scale.


class Learner(Protocol):
    def step(self) -> None:
        """Learn a little more."""

    def strategy(self) -> list[Table]:
        """The method's answer so far: a policy for pone and one for the dealer."""


class Point(BaseModel):
    cpu_seconds: float  # of learning alone: compiling and measuring are left out
    exploitability: float
    deals: int | None = None  # for a method that samples them


class Curve(BaseModel):
    version: Literal[1] = 1
    method: str
    seed: int
    ranks: str
    command: str
    points: list[Point]

    def to_json(self) -> str:
        return self.model_dump_json(indent=1, exclude_none=True) + "\n"


def make_learner(method: str, game: Game, seed: int) -> Learner:
    if method not in METHODS:
        raise BadInput(f"there is no method called {method!r:.40}: {nearest(method, METHODS)}")
    whole_number("seed", seed, 0, 2**31)
    try:
        module = importlib.import_module(f"crib_training.baselines.{method}")
    except ModuleNotFoundError as error:
        raise MissingExtra(f"{method} uses {error.name}, and so", "baselines") from None
    learner: Learner = getattr(module, METHODS[method])(game, seed)
    return learner


def learn(
    learner: Learner, game: Game, minutes: float, on_point: Callable[[Point], None] = lambda point: None
) -> list[Point]:
    """Learn for `minutes` of CPU time, and measure up to `POINTS` times on the way."""
    if not 0 < minutes < math.inf:
        raise BadInput(f"the minutes must be above 0, not {minutes}")
    _compile_passes(game)
    points = []
    spent = 0.0
    for due in 60 * minutes * np.geomspace(_FIRST_POINT, 1, POINTS):
        if spent >= due:  # One step went past two points.
            continue
        while spent < due:
            start = time.process_time()
            learner.step()
            spent += time.process_time() - start
        exploitability = game.exploitability(learner.strategy())
        deals = getattr(learner, "deals", None)
        points.append(Point(cpu_seconds=round(spent, 3), exploitability=exploitability, deals=deals))
        on_point(points[-1])
    return points


def random_strategy(game: Game, seed: int) -> list[Table]:
    """Each decision's probabilities drawn from a flat Dirichlet distribution, for a method to start from."""
    rng = np.random.default_rng(seed)
    strategy = []
    for role in ROLES:
        weights = game.zeros(role)
        for part in weights:
            part[:] = rng.exponential(size=part.shape)
        strategy.append(game.policy_from(role, weights))
    return strategy


def _compile_passes(game: Game) -> None:
    uniform = [game.uniform(role) for role in ROLES]
    game.exploitability(uniform)
    game.margin(PONE, *uniform)
