"""Playing sets of games between two agents, on any device."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent
from crib_agents.external.guarded import AgentFault
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.scoring import rank_points
from crib_env.engine.views import mover_views
from crib_env.formats.position import Position
from crib_env.kernels.chance import mix, seed_key
from crib_env.kernels.devices import CPU, Device
from crib_env.layout import Rows
from crib_training.arena import referee


@dataclass(frozen=True)
class Match:
    agent: Agent
    opponent: Agent
    seed: int = 0
    players: int = 2
    target: int = 121

    @property
    def sides(self) -> int:
        """Also the number of games in a set."""
        return rules.side_count(self.players)

    @property
    def key(self) -> int:
        return seed_key(self.seed, "arena")


@dataclass(frozen=True)
class Sheet:
    """What `referee` wrote down, a row for each game."""

    scores: NDArray[np.int8]  # (games, sides), at the end
    deals: NDArray[np.int32]
    tallies: referee.Tallies
    notes: referee.Notes


def play_sets(
    match: Match, sets: range, device: Device = CPU, on_games: Callable[[int], None] = lambda games: None
) -> Sheet:
    """Play the sets with these numbers. After each round of moves, `on_games` hears how many more ended."""
    games, key = len(sets) * match.sides, match.key
    states, waiting = device.zeros((games, at.SIZE), np.int8), device.zeros((games,), np.int8)
    deals = device.zeros((games,), np.int32)
    tallies = device.zeros((games, 2, len(referee.ROLES), len(referee.ENTRIES)), np.int32)
    notes = device.zeros((games, referee.NOTED_DEALS, referee.NOTE_SIZE), np.int8)
    shared = states, waiting, deals, tallies, notes, key, sets.start, device.put(rank_points())
    agents = [
        agent.seeded(mix(mix(seed_key(match.seed, "arena agents"), sets.start), who))
        for who, agent in enumerate((match.agent, match.opponent))
    ]

    device.run(referee.start_games, games, states, waiting, match.players, match.target, key, sets.start)
    ended = 0
    while ended < games:
        for who, agent in enumerate(agents):
            (asked,) = device.where(waiting == who)
            if len(asked):
                views = device.zeros((len(asked), at.SIZE), np.int8)
                device.run(referee.write_views, len(asked), asked, states, views)
                moves = agent.choose(views)
                if getattr(moves, "shape", ()) != (len(asked), 2) or "int" not in str(moves.dtype):
                    raise AgentFault(f"agent {agent.name!r} must give an array of two whole numbers a view")
                device.run(referee.make_moves, len(asked), asked, moves, *shared)
                if (illegal := waiting == referee.ILLEGAL).any():
                    raise _illegal_move(agent, device.get(states[illegal]))
        before, ended = ended, int((waiting == referee.NOBODY).sum())
        on_games(ended - before)
    scores = device.get(states)[:, at.SCORES : at.SCORES + match.sides]
    return Sheet(scores, device.get(deals), device.get(tallies), device.get(notes))


def _illegal_move(agent: Agent, states: Rows) -> AgentFault:
    position = Position.from_view(mover_views(states)[0]).as_json()
    return AgentFault(f"agent {agent.name!r} made an illegal move\nThe position: {json.dumps(position)}")
