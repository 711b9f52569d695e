"""From a list of specs to a mixture of agents."""

import contextlib
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crib_agents.external.players import remembers
from crib_agents.loading import NAMES, load
from crib_agents.network.checkpoints import MODEL_FILE
from crib_agents.simple.mixture import Member, Mixture
from crib_env.errors import BadInput
from crib_env.formats.files import user_path


def mixture(specs: Sequence[Any], weights: ArrayLike | None = None) -> Mixture:
    """An agent that draws one member for each game, in proportion to `weights` or else evenly.

    An entry is anything that `load` takes, another mixture, or a folder of snapshots, which share its weight.
    """
    if not isinstance(specs, list | tuple):
        raise BadInput(f"a mixture takes a list of agents, not {specs!r:.60}")
    if not specs:
        raise BadInput("the list of agents is empty")
    probs = _normalised(weights, len(specs))
    members: list[Member] = []
    names = []
    with contextlib.ExitStack() as on_failure:
        for entry, spec in enumerate(specs):
            part = _as_mixture(spec)
            on_failure.callback(part.close)
            names.append(part.name)
            for member in part.members:
                members.append(member._replace(prob=member.prob * probs[entry], entry=entry))
        on_failure.pop_all()
    return Mixture(members, f"mixture({', '.join(names)})")


def _as_mixture(spec: Any) -> Mixture:
    if isinstance(spec, os.PathLike):
        spec = str(user_path(spec).absolute())  # Absolute, so that no file is taken for a built-in agent.
    if snapshots := _snapshots_in(spec):
        return Mixture(mixture(snapshots).members, spec)
    agent = load(spec)
    given = getattr(agent, "given", agent)
    if isinstance(given, Mixture):
        # Its members belong to whoever made it.
        return Mixture([member._replace(spec=member.agent) for member in given.members], agent.name)
    if remembers(given):
        raise BadInput(f"agent {agent.name!r} remembers its game, so it plays only in the arena, and alone")
    return Mixture([Member(agent, spec, prob=1.0, entry=0)], agent.name)


def _snapshots_in(spec: Any) -> list[str]:
    """The checkpoints in a folder, unless it is a run's folder, which is one agent."""
    if not isinstance(spec, str) or spec.strip().lower() in ("", *NAMES):
        return []
    folder = user_path(spec)
    if not os.path.isdir(folder) or (folder / MODEL_FILE).exists():  # noqa: PTH112 (Path raises on odd text)
        return []
    return sorted(map(str, folder.glob("*.safetensors")))


def _normalised(weights: ArrayLike | None, count: int) -> NDArray[np.float64]:
    try:
        numbers = np.ones(count) if weights is None else np.asarray(weights, np.float64)
    except (TypeError, ValueError):
        raise BadInput(f"weights are a list of numbers, not {weights!r:.60}") from None
    if numbers.shape != (count,):
        raise BadInput(f"there are {count} agents, so there must be {count} weights, not {weights!r:.60}")
    if not (np.isfinite(numbers).all() and numbers.min() >= 0 and numbers.max() > 0):
        raise BadInput(f"weights must be finite, 0 or more, and not all 0: got {weights!r:.60}")
    probs: NDArray[np.float64] = numbers / numbers.sum()
    return probs
