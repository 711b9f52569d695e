"""The opponents that a run trains against: agents, folders of snapshots, and the learner itself.

Drawing opponents evenly from past snapshots is fictitious self-play, as in Heinrich, Lanctot and Silver,
"Fictitious Self-Play in Extensive-Form Games" (2015).
"""

import functools
import os
from pathlib import Path

from crib_agents.agent import Agent
from crib_agents.loading import NAMES, load
from crib_agents.network.checkpoints import MODEL_FILE
from crib_env.errors import BadInput
from crib_env.formats.files import user_path
from crib_env.kernels.devices import Device
from crib_training.run_folder import snapshot_name
from crib_training.selfplay.config import Config
from crib_training.selfplay.seating import on_device

SELF = "self"
PAST = "past"  # the run's own snapshots so far
SNAPSHOTS_IN_MEMORY = 64


class League:
    """Each entry plays an equal share of the deals. An entry that is a folder draws one of its files."""

    def __init__(self, config: Config, device: Device, own_snapshots: Path | None = None) -> None:
        self._players = config.players
        self._device = device
        self._own_snapshots = own_snapshots
        self._snapshot = functools.lru_cache(SNAPSHOTS_IN_MEMORY)(self._seat)
        self._folders: dict[str, list[str]] = {}
        self.agents: dict[str, Agent] = {}  # the entries that are one fixed agent
        self.entries = [self._keyword(entry) or entry for entry in config.league]
        if PAST in self.entries and config.snapshots < 2:
            raise BadInput("to play against its past, a run must keep snapshots: set snapshots to 2 or more")
        try:
            for entry in dict.fromkeys(self.entries):
                self._add(entry)
        except BaseException:
            self.close()
            raise

    def draw(self, entry: str, key: int, deals: int) -> str:
        """A spec, or nothing for self-play, once the run has played so many deals."""
        if entry in self.agents:
            return entry
        specs = self._past(deals) if entry == PAST else self._folders.get(entry)
        return specs[key % len(specs)] if specs else ""

    def agent(self, spec: str) -> Agent | None:
        """The agent for a spec that `draw` gave."""
        if not spec:
            return None
        return self.agents.get(spec) or self._snapshot(spec)

    def close(self) -> None:
        for agent in self.agents.values():
            agent.close()

    def _keyword(self, entry: str) -> str:
        if entry.lower() in (SELF, PAST):
            return entry.lower()
        is_own = self._own_snapshots and user_path(entry).absolute() == self._own_snapshots.absolute()
        return PAST if is_own else ""

    def _add(self, entry: str) -> None:
        if entry in (SELF, PAST):
            return
        folder = user_path(entry)
        if entry.lower() in NAMES or not os.path.isdir(folder) or (folder / MODEL_FILE).exists():  # noqa: PTH112
            self.agents[entry] = self._seat(entry)
            return
        self._folders[entry] = [str(file) for file in sorted(folder.glob("*.safetensors"))]
        if not self._folders[entry]:
            raise BadInput(f"{entry} holds no snapshots, which are .safetensors files")
        for spec in self._folders[entry]:  # A bad file is refused now, and not an hour into the run.
            self._snapshot(spec)

    def _past(self, deals: int) -> list[str]:
        """A killed run may have left a snapshot from after its checkpoint, which must not count yet."""
        files = sorted(self._own_snapshots.glob("*.safetensors")) if self._own_snapshots else []
        return [str(file) for file in files if file.name <= snapshot_name(deals)]

    def _seat(self, spec: str) -> Agent:
        agent = load(spec)
        agent.check_players(self._players)
        return on_device(agent, self._device, self._players)
