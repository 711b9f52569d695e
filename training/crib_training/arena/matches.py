"""Playing sets of games between two agents, on any device."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent
from crib_agents.external.guarded import AgentFault
from crib_agents.external.python_agents import PythonAgent
from crib_agents.external.remembering import Memories
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.scoring import rank_points
from crib_env.engine.views import mover_views
from crib_env.formats.position import Position
from crib_env.kernels.devices import CPU, Device
from crib_env.kernels.rng import mix, seed_key
from crib_env.layout import Rows
from crib_training.arena import referee


@dataclass(frozen=True)
class Match:
    agent: Agent
    opponent: Agent
    seed: int = 0
    players: int = 2
    target: int = 121
    independent: bool = False  # whether the games of a set have cards of their own
    stream: str = ""  # Matches with one seed are dealt the same cards only if this is the same too.
    ranks: int = 0  # those of a short deck, as `parse_ranks` gives them

    @property
    def sides(self) -> int:
        """Also the number of games in a set."""
        return rules.side_count(self.players)

    @property
    def sharing(self) -> int:
        """How many games have each sequence of deals."""
        return 1 if self.independent else self.sides

    @property
    def key(self) -> int:
        """The key of the cards."""
        return seed_key(self.seed, f"arena{self.stream}")

    def agent_key(self, who: int, sets: range) -> int:
        """The key of the agent's or the opponent's random draws in these sets."""
        return mix(mix(seed_key(self.seed, f"arena agents{self.stream}"), sets.start), who)

    def first_sequence(self, sets: range) -> int:
        return sets.start * self.sides // self.sharing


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
    games = len(sets) * match.sides
    states = device.zeros((games, at.SIZE), np.int8)
    waiting = device.zeros((games,), np.int8)
    deals = device.zeros((games,), np.int32)
    tallies = device.zeros((games, 2, len(referee.ROLES), len(referee.ENTRIES)), np.int32)
    notes = device.zeros((games, referee.NOTED_DEALS, referee.NOTE_SIZE), np.int8)
    keys = [match.agent_key(who, sets) for who in (referee.AGENT, referee.OPPONENT)]
    agents = [one.seeded(own) for one, own in zip((match.agent, match.opponent), keys, strict=True)]
    memories = {
        who: Memories(agent, keys[who])
        for who, agent in enumerate(agents)
        if isinstance(agent, PythonAgent) and agent.remembers
    }
    shown = device.zeros((games if memories else 1, 52), np.int8)
    cards = match.key, match.first_sequence(sets), match.sharing
    sheet = states, waiting, deals, tallies, notes
    remembering = sum(1 << who for who in memories)
    shared = *sheet, *cards, device.put(rank_points()), remembering, shown

    device.run(referee.start_games, games, states, waiting, match.players, match.target, match.ranks, *cards)
    ended = 0
    while ended < games:
        for who, agent in enumerate(agents):
            (asked,) = device.where(waiting == who)
            if not len(asked):
                continue
            deals_before = deals[asked]
            views = device.zeros((len(asked), at.SIZE), np.int8)
            device.run(referee.write_views, len(asked), asked, states, views)
            moves = memories[who].choose(asked, views) if who in memories else agent.choose(views)
            if getattr(moves, "shape", ()) != (len(asked), 2) or "int" not in str(moves.dtype):
                raise AgentFault(f"agent {agent.name!r} must give an array of two whole numbers a view")
            device.run(referee.make_moves, len(asked), asked, moves, *shared)
            if (illegal := waiting == referee.ILLEGAL).any():
                raise _illegal_move(agent, device.get(states[illegal]))
            for memory in memories.values():
                for game in asked[deals[asked] > deals_before].tolist():
                    memory.deal_over(game, shown[game], last=waiting[game] == referee.NOBODY)
        newly_ended = int((waiting == referee.NOBODY).sum()) - ended
        ended += newly_ended
        on_games(newly_ended)
    scores = device.get(states)[:, at.SCORES : at.SCORES + match.sides]
    return Sheet(scores, device.get(deals), device.get(tallies), device.get(notes))


def _illegal_move(agent: Agent, states: Rows) -> AgentFault:
    position = Position.from_view(mover_views(states)[0]).as_json()
    return AgentFault(f"agent {agent.name!r} made an illegal move\nThe position: {json.dumps(position)}")
