"""The agents that make the moves which a Gymnasium learner does not."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent, Moves, no_moves
from crib_agents.league import mixture
from crib_agents.loading import load
from crib_agents.simple.mixture import Member, Mixture
from crib_env import layout as at
from crib_env.engine.checks import whole_number
from crib_env.engine.views import mover_views
from crib_env.envs.settings import check_choice
from crib_env.errors import BadInput
from crib_env.layout import Rows

_PHASES_LEARNT = {"all": None, "play": at.PLAYING, "discard": at.DISCARDING}
# Near the end, a game may be over before the learner's first move. This many in a row is no accident.
MOST_GAMES_SKIPPED = 200
NEVER_MOVES = "with these reset options the game ends before the learner's first move"


class Pool:
    """Each game's opponent, drawn from the league, and the learner's allies: its partner and its helper.

    Every agent has an id, which is never reused. So a game keeps its opponent when the league changes.
    """

    def __init__(
        self, num_games: int, opponent: Any, partner: Any, seat: int, players: int, learn: str, helper: Any
    ) -> None:
        self.seat = whole_number("seat", seat, 0, players - 1)
        check_choice("learn", learn, tuple(_PHASES_LEARNT))
        if partner is not None and players != 4:
            raise BadInput(f"only four players have partners, not {players}")
        self._players = players
        self._phase = _PHASES_LEARNT[learn]
        self._agents: dict[int, Agent] = {}  # by id
        self._specs: dict[int, Any] = {}  # by id
        self._next_id = 0
        self._opponent_ids = np.zeros(num_games, np.int64)  # by game
        self.entries = np.zeros(num_games, np.int64)  # by game: its opponent's place in the user's list
        self.set_opponent(opponent)
        self._ally_ids: dict[int, int] = {}  # by seat
        if partner is not None:
            self._ally_ids[(self.seat + 2) % players] = self._add_ally(partner)
        if self._phase is not None:
            self._ally_ids[self.seat] = self._add_ally(helper)

    def __getstate__(self) -> dict[str, Any]:
        """An agent may hold a process, so a copy loads the specs again."""
        return vars(self) | {"_agents": {}}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        self._agents = {agent_id: load(spec) for agent_id, spec in self._specs.items()}

    def set_opponent(self, opponent: Any) -> None:
        """Change the league that later games draw from. If it is refused, nothing changes."""
        league = mixture(opponent if isinstance(opponent, list | tuple) else [opponent])
        try:
            league.check_players(self._players)
        except BadInput:
            league.close()
            raise
        numbered = opponent if isinstance(opponent, Mixture) else league
        self.opponent = opponent
        self._league_ids = np.array([self._add(member) for member in league.members])
        self._league_entries = np.array([member.entry for member in numbered.members])
        self._league_probs = None if np.ptp(league.probs) == 0 else league.probs

    def draw(self, games: NDArray[np.int64], rng: np.random.Generator) -> None:
        """Draw an opponent for each of these new games."""
        if self._league_probs is None:
            drawn = rng.integers(len(self._league_ids), size=len(games))
        else:
            drawn = rng.choice(len(self._league_ids), len(games), p=self._league_probs)
        self._opponent_ids[games] = self._league_ids[drawn]
        self.entries[games] = self._league_entries[drawn]
        if len(self._agents) > len(self._league_ids) + len(self._ally_ids):
            in_use = {*self._league_ids, *self._ally_ids.values(), *np.unique(self._opponent_ids)}
            for agent_id in self._agents.keys() - in_use:
                self._release(agent_id)

    def leaves_to_learner(self, states: Rows) -> Any:
        """For one state or many, whether the next move is the learner's own."""
        own_turn = states.T[at.TURN] == self.seat
        return own_turn if self._phase is None else own_turn & (states.T[at.PHASE] == self._phase)

    def choose(
        self, games: NDArray[np.int64], states: Rows, rng: np.random.Generator
    ) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
        """The card to play in each state, and the card to play after it or NONE.

        The higher of two discards comes first, since on a short deck it changes the suit of no lower card.
        """
        first, second = self._ask(games, states, rng).T
        return np.maximum(first, second), np.minimum(first, second)

    def close(self) -> None:
        for agent_id in self._agents:
            self._close(agent_id)

    def _ask(self, games: NDArray[np.int64], states: Rows, rng: np.random.Generator) -> Moves:
        """Each agent is asked once, and reseeded first, so that `rng` is all there is to copy or to seed."""
        views = mover_views(states)
        seed = int(rng.bit_generator.random_raw())
        if len(self._agents) == 1:
            ((agent_id, agent),) = self._agents.items()
            return agent.seeded(seed + agent_id).choose(views)
        movers = self._opponent_ids[games]
        for seat, ally_id in self._ally_ids.items():
            movers[states[:, at.TURN] == seat] = ally_id
        moves = no_moves(len(views))
        for agent_id in np.unique(movers).tolist():
            rows = movers == agent_id
            moves[rows] = self._agents[agent_id].seeded(seed + agent_id).choose(views[rows])
        return moves

    def _add_ally(self, spec: Any) -> int:
        allies = mixture([spec])
        if len(allies.members) > 1:
            raise BadInput(f"a partner or a helper is one agent, and {allies.name} is several")
        allies.check_players(self._players)
        return self._add(allies.members[0])

    def _add(self, member: Member) -> int:
        agent_id = self._next_id
        self._next_id += 1
        self._agents[agent_id] = member.agent
        self._specs[agent_id] = member.spec
        return agent_id

    def _release(self, agent_id: int) -> None:
        self._close(agent_id)
        del self._agents[agent_id], self._specs[agent_id]

    def _close(self, agent_id: int) -> None:
        """Agents that were given as objects are the caller's to close."""
        if isinstance(self._specs[agent_id], str):
            self._agents[agent_id].close()
