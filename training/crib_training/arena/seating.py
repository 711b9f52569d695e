"""Loading the agents of a measurement, and telling the user's from our own."""

import contextlib
import hashlib
import inspect
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from crib_agents.agent import Agent
from crib_agents.expert import ExpertAgent
from crib_agents.external.guarded import TIMEOUT, GuardedAgent
from crib_agents.external.python_agents import PythonAgent
from crib_agents.loading import load
from crib_agents.network.checkpoints import MODEL_FILE
from crib_agents.network.net import NetAgent, ShippedNet
from crib_agents.search import SearchAgent
from crib_agents.simple.mixture import Mixture
from crib_agents.solving.solver import SolverAgent
from crib_env.formats.files import user_path


@contextlib.contextmanager
def seated(specs: Iterable[Any], players: int, timeout: float = TIMEOUT) -> Iterator[list[Agent]]:
    """The agents, all known to fit the table. Those loaded here are closed afterwards."""
    with contextlib.ExitStack() as stack:
        agents = []
        for spec in specs:
            agents.append(load(spec, timeout=timeout))
            if isinstance(spec, str):
                stack.callback(agents[-1].close)
            agents[-1].check_players(players)
        yield agents


def is_users(agent: Agent) -> bool:
    """Whether the agent runs code that is not ours, which may remember cards or draw at random unseen."""
    return any(isinstance(part, GuardedAgent) or _is_users_class(part) for part in _parts_of(agent))


def guarded(agent: Agent) -> Agent:
    """A user's subclass of `Agent` gets the checks and the time limit that the user's functions get."""
    return PythonAgent(agent, agent.name) if _is_users_class(agent) else agent


def fingerprint(agent: Agent) -> str:
    """The agent's name, with a digest of the checkpoints, tables and Python source that it plays from."""
    digest = hashlib.sha256()
    for file in dict.fromkeys(file.resolve() for part in _parts_of(agent) for file in _files_of(part)):
        digest.update(file.read_bytes())
    return f"{agent.name} {digest.hexdigest()[:16]}"


def _is_users_class(agent: Agent) -> bool:
    return type(agent).__module__.partition(".")[0] not in ("crib_agents", "crib_training")


def _parts_of(agent: Agent) -> list[Agent]:
    """The agent, and every agent inside it, such as the members of a mixture."""
    parts = [agent]
    for part in parts:
        held = [member.agent for member in part.members] if isinstance(part, Mixture) else vars(part).values()
        parts += [inner for inner in held if isinstance(inner, Agent) and inner not in parts]
    return parts


def _files_of(agent: Agent) -> list[Path]:
    paths = [user_path(agent.name), user_path(agent.name) / MODEL_FILE]
    network = agent.surrogate if isinstance(agent, SearchAgent | SolverAgent) else agent
    if isinstance(network, ShippedNet):
        paths += network.files
    elif isinstance(network, NetAgent):
        paths.append(Path(network.checkpoint.source))
    elif isinstance(agent, ExpertAgent):
        paths.append(agent.tables_file)
    elif isinstance(agent, PythonAgent):
        paths.append(user_path(agent.name.split(":", 2)[-1]))  # the argument of module:name:ARGUMENT
        code = agent.given if inspect.isroutine(agent.given) else type(agent.given)
        with contextlib.suppress(TypeError, OSError):  # It is built in, or was typed at a prompt.
            paths.append(Path(inspect.getfile(code)))
    return [path for path in paths if os.path.isfile(path)]  # noqa: PTH113 (Path raises on odd text)
