"""From a spec, such as `expected` or a checkpoint's path, to an agent."""

import os

from crib_agents.agent import Agent
from crib_agents.baselines import ExpectedAgent, GreedyAgent, RandomAgent
from crib_env.errors import BadInput


def load(spec: str | os.PathLike[str], seed: int = 0) -> Agent:
    if spec == "random":
        return RandomAgent(seed)
    if spec == "greedy":
        return GreedyAgent()
    if spec == "expected":
        return ExpectedAgent()
    raise BadInput(f"there is no agent called {spec!r}")
