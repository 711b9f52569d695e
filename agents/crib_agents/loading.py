"""From a spec, such as `expected` or a checkpoint's path, to an agent. Each kind is imported on demand."""

import importlib
import math
import numbers
import os
import re
from pathlib import Path
from typing import Any

from crib_agents.agent import Agent
from crib_agents.external.guarded import TIMEOUT
from crib_agents.external.importing import PYTHON_SPEC, import_named
from crib_env.errors import BadInput
from crib_env.formats.files import nearest, user_path

# Each name's module, class and arguments.
_BUILT_IN: dict[str, tuple[str, str, dict[str, Any]]] = {
    "random": ("simple.baselines", "RandomAgent", {}),
    "greedy": ("simple.baselines", "GreedyAgent", {}),
    "guide": ("simple.guide", "GuideAgent", {}),
    "expected": ("simple.baselines", "ExpectedAgent", {}),
    "expert": ("expert", "ExpertAgent", {}),
    "net": ("network.net", "ShippedNet", {}),
    "net-skunk": ("network.net", "ShippedNet", {"objective": "skunk"}),
    "solver": ("solving.solver", "SolverAgent", {}),
    "best": ("search", "SearchAgent", {}),
}
NAMES = tuple(_BUILT_IN)


def load(spec: Any, seed: int = 0, timeout: float = TIMEOUT, temperature: float = 0.0) -> Agent:
    """The agent that `spec` names.

    A spec is one of `NAMES`, `best:ROLLOUTS`, `solver:NETWORK`, `responder:SPEC`, a checkpoint,
    a run's folder, `package.module:name` or `cmd:COMMAND`.
    From Python it may also be an agent itself, or a function of (observation, action_mask).
    `seed` seeds an agent that moves at random. A user's agent has `timeout` seconds for each reply.
    With a `temperature` above 0, a value network mixes its moves, by a softmax of that many points.
    """
    if temperature != 0:
        return _softened(load(spec, seed, timeout), temperature).seeded(seed)
    if isinstance(spec, Agent):
        return spec
    if isinstance(spec, os.PathLike):
        agent = _from_path(Path(spec))
        name = str(spec)
    elif isinstance(spec, str):
        agent = _from_text(spec.strip(), timeout).seeded(seed)
        name = spec.strip()
    else:
        from crib_agents.external.python_agents import PythonAgent

        return PythonAgent(spec, timeout=timeout).seeded(seed)
    agent.name = name.lower() if name.lower() in NAMES else name
    return agent


def _softened(agent: Agent, temperature: float) -> Agent:
    from crib_agents.network.values import SoftAgent, ValueAgent

    if not isinstance(temperature, numbers.Real) or not 0 < temperature < math.inf:
        raise BadInput(f"a temperature is a number of points, 0 or more, not {temperature!r:.40}")
    if not isinstance(agent, ValueAgent):
        raise BadInput(f"only a value network has a temperature, and {agent.name} is not one")
    return SoftAgent(agent, temperature)


def _from_text(spec: str, timeout: float) -> Agent:
    kind, colon, rest = spec.partition(":")
    if spec.lower() in NAMES:
        return _built_in(spec.lower())
    if colon and kind.lower() == "cmd":
        from crib_agents.external.bots import BotAgent

        return BotAgent(rest.strip(), timeout)
    if colon and kind.lower() == "responder":
        from crib_agents.search import ResponderAgent

        return ResponderAgent(load(rest, timeout=timeout))
    if spec and os.path.exists(user_path(spec)):  # noqa: PTH110 (Path raises on odd text)
        return _from_path(Path(spec))
    if colon and kind.lower() == "best":
        if not re.fullmatch(r"[0-9]{1,18}", rest.strip()):
            raise BadInput(f"best:ROLLOUTS takes a whole number, as in best:500, not {rest!r:.40}")
        return _built_in("best", rollouts=int(rest))
    if colon and kind.lower() == "solver":
        return _built_in("solver", network=load(rest, timeout=timeout))
    if PYTHON_SPEC.fullmatch(spec):
        from crib_agents.external.python_agents import PythonAgent

        return PythonAgent(import_named(spec), spec, timeout)
    if re.search(r"[/\\.]", spec):
        raise BadInput(f"there is no file or folder {spec!r:.200} (a Python agent is named module:name)")
    raise BadInput(f"there is no agent called {spec!r:.60}: {nearest(spec, NAMES)}")


def _built_in(name: str, **settings: Any) -> Agent:
    module, kind, arguments = _BUILT_IN[name]
    agent: Agent = getattr(importlib.import_module(f"crib_agents.{module}"), kind)(**arguments, **settings)
    return agent


def _from_path(path: Path) -> Agent:
    from crib_agents.network.checkpoints import read_checkpoint
    from crib_agents.short_deck.agent import is_solution, read_solution

    path = user_path(path)
    if path.suffix == ".py":
        raise BadInput(f"say which agent in the file you mean, as in {path}:MyAgent")
    if is_solution(path):
        return read_solution(path)
    checkpoint = read_checkpoint(path)
    if checkpoint.header.kind == "ppo":
        from crib_agents.network.ppo_agent import ppo_agent

        return ppo_agent(checkpoint)
    from crib_agents.network.net import network_agent

    return network_agent(checkpoint)
