"""The agents that a table may seat. Nothing else is ever loaded, whatever a request or a record names."""

import secrets
import threading
from typing import NamedTuple

from crib_agents import Agent, load
from crib_agents.loading import NAMES
from crib_agents.search import TABLE_ROLLOUTS
from crib_env.errors import BadInput
from crib_records.record import MAX_SPEC


class Level(NamedTuple):
    name: str
    about: str
    players: tuple[int, ...] = (2, 3, 4)


LEVELS = {
    "greedy": Level("Beginner", "Takes the points in sight, and forgets the crib."),
    "guide": Level("Club", "Follows the rules of thumb in the guides."),
    "expert": Level("Expert", "Works out the odds of every throw and card."),
    "net": Level("Master", "A network that taught itself, playing on sight."),
    "best": Level("Champion", "The network, thinking ahead. Our strongest."),
    "solver": Level("Solver", "Mixes its moves, so that it is hard to read.", players=(2,)),
}
DEFAULT = "best"
FRIENDS = "friends"  # what a game with other people is filed under


def level_name(label: str) -> str:
    return LEVELS[label].name if label in LEVELS else {FRIENDS: "Friends", "": "Unknown"}.get(label, label)


def seat_name(label: str) -> str:
    """A path or a command is too long for a seat."""
    return level_name(label).capitalize() if label in NAMES else "Agent"


def _loaded(spec: str) -> Agent:
    """With a seed from the operating system, so that nobody can foresee a mixed move."""
    return load(spec, seed=secrets.randbits(63))


class Opponents:
    """The levels, and the one spec from the command line, each known by a label."""

    def __init__(self, spec: str = DEFAULT) -> None:
        spec = spec.strip().lower() if spec.strip().lower() in NAMES else spec
        self.default = " ".join("".join(c if c.isprintable() else " " for c in spec).split())[
            :MAX_SPEC
        ].strip()
        self.levels = dict(LEVELS)
        self._agents: dict[str, Agent] = {}
        self._loading = threading.Lock()
        if spec not in LEVELS:
            # Loaded at once, so that a mistake in it is reported by the command.
            self._agents[self.default] = _loaded(spec)
            self.levels.setdefault(self.default, Level(self.default, "The agent named on the command line."))

    def agent(self, label: str) -> Agent:
        if label not in self.levels:
            raise BadInput(
                f"{label!r:.80} is not at this table: choose a level, or name it with crib play --opponent"
            )
        with self._loading:
            if label not in self._agents:
                self._agents[label] = _loaded(f"best:{TABLE_ROLLOUTS}" if label == "best" else label)
            return self._agents[label]

    def check(self, label: str, players: int) -> None:
        self.agent(label).check_players(players)

    def close(self) -> None:
        for agent in self._agents.values():
            agent.close()
