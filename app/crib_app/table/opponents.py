"""The agents that a table may seat. Nothing else is ever loaded, whatever a request or a record names."""

import contextlib
import hashlib
import secrets
import threading
from typing import NamedTuple

from crib_agents import Agent, load
from crib_agents.loading import NAMES
from crib_agents.search import TABLE_ROLLOUTS
from crib_agents.solving.solver import SolverAgent
from crib_env.engine.reading import Row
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
_SOLVERS_SECONDS = 2.5  # A solve that is cut short takes a moment to stop, and no move should take three.
# What a record has in place of an agent's label.
FRIENDS = "friends"  # Other people played.
HIDDEN = "hidden"  # The agent is still a secret.
PEOPLE = "people:"  # In a history this comes before names, so that nobody is taken for an agent.


def level_name(label: str) -> str:
    """What a person is told that an opponent is called."""
    if label in LEVELS:
        return LEVELS[label].name
    others = {FRIENDS: "Friends", HIDDEN: "A hidden agent", "": "Unknown"}
    return others.get(label, label.removeprefix(PEOPLE))


def seat_name(label: str) -> str:
    """An agent's name at the table. A path or a command is too long for one."""
    return level_name(label).capitalize() if label in NAMES else "Agent"


class Opponents:
    """The agents on offer, each known by a label, which is its spec on one line."""

    def __init__(self, *specs: str, public: bool = False, blind: bool = False) -> None:
        """A private table offers the levels too. A `public` one does only if it is given no specs.

        A `blind` one draws a secret opponent for each game.
        """
        self.public = public
        self.blind = blind
        self.levels = {} if public and specs else dict(LEVELS)
        self._agents: dict[str, Agent] = {}
        self._specs: dict[str, str] = {}  # by label
        self._loading = threading.Lock()
        labels = [self._offer(spec) for spec in specs]
        self.default = labels[0] if labels else DEFAULT

    def shown_as(self, label: str) -> str:
        """The label that players see. Strangers are not shown the owner's paths and commands."""
        name, *arguments = label.split(":")
        is_built_in = name in NAMES and all(part in NAMES or part.isdigit() for part in arguments)
        if is_built_in or not self.public:
            return label
        return f"Agent {hashlib.sha256(label.encode()).hexdigest()[:4]}"

    def find(self, shown: str) -> str | None:
        """The label of the agent on offer that players know as `shown`."""
        return next((label for label in self.levels if self.shown_as(label) == shown), None)

    def pick(self, shown: str | None, players: int) -> str:
        """The label of a new game's agent: the one asked for or, at a blind table, one at random."""
        if self.blind:
            able = [label for label, level in self.levels.items() if players in level.players]
            if not able:
                raise BadInput(f"no agent at this table plays with {players} players")
            return secrets.choice(able)
        label = self.find(shown) if shown else self.default
        if label is None:
            raise _not_here(shown)
        if self.public and players not in self.levels[label].players:
            raise BadInput(f"{level_name(self.shown_as(label))} does not play with {players} players")
        self.agent(label).check_players(players)
        return label

    def agent(self, label: str) -> Agent:
        if label not in self.levels:
            raise _not_here(label)
        if label not in self._agents:
            with self._loading:
                if label not in self._agents:
                    # A person waits for one move at a time, so `best` can search more than in the arena.
                    self._agents[label] = _loaded(f"best:{TABLE_ROLLOUTS}" if label == "best" else label)
        return self._agents[label]

    def ponder(self, label: str, view: Row) -> None:
        """This loads no agent, since a person's move would wait for that."""
        if agent := self._agents.get(label):
            agent.ponder(view)

    def close(self) -> None:
        for agent in list(self._agents.values()):
            agent.close()

    def _offer(self, spec: str) -> str:
        if spec.strip().lower() in NAMES:
            spec = spec.strip().lower()
        printable = "".join(letter if letter.isprintable() else " " for letter in spec)
        label = " ".join(printable.split())[:MAX_SPEC].strip()
        if self._specs.setdefault(label, spec).split() != spec.split():
            raise BadInput(f"two opponents' specs share their first {MAX_SPEC} characters: shorten one")
        if label in LEVELS:
            self.levels[label] = LEVELS[label]
        elif label not in self.levels:
            # Loaded at once, so that a mistake in it is reported by the command.
            agent = self._agents[label] = _loaded(spec)
            about = "Chosen by the table's owner." if self.public else "The agent named on the command line."
            self.levels[label] = Level(self.shown_as(label), about, _table_sizes(agent))
        return label


def _not_here(label: str | None) -> BadInput:
    return BadInput(f"{label!r:.80} is not at this table: choose another, or name it with --opponent")


def _loaded(spec: str) -> Agent:
    """An agent with a seed from the operating system, so that nobody can foresee a mixed move."""
    agent = load(spec, seed=secrets.randbits(63))
    if isinstance(agent, SolverAgent):
        agent.time_limit = _SOLVERS_SECONDS
    return agent


def _table_sizes(agent: Agent) -> tuple[int, ...]:
    sizes = []
    for players in (2, 3, 4):
        with contextlib.suppress(BadInput):
            agent.check_players(players)
            sizes.append(players)
    return tuple(sizes)
