"""The measure itself. docs/benchmark.md gives the method."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

import numpy as np

from crib_agents.agent import Agent
from crib_agents.core.keeps import Keeps, ask_keeps, discard_view
from crib_agents.core.public_pegging import DEALER, PONE
from crib_agents.external.guarded import GuardedAgent
from crib_agents.external.python_agents import PythonAgent
from crib_agents.network.net import ShippedNet
from crib_agents.solving.response import Response, Table, best_response, follow
from crib_agents.solving.solver import SolverAgent
from crib_env import layout as at
from crib_env.engine.checks import whole_number
from crib_env.kernels.devices import usable_cores
from crib_env.kernels.rng import mix, seed_key
from crib_training.arena.best_response import worlds
from crib_training.arena.best_response.result import CARDS, Exploitability, Leak, Sample, summarise
from crib_training.arena.best_response.scores import Standing, draw_standings
from crib_training.arena.evaluation import MAX_CORES, seated

HANDS = 720
LEAST_HANDS, MAX_HANDS = 12, 1_000_000
# The hands at one standing share its starter, the asking of the discards, and the solver's solutions.
_HANDS_A_STANDING, _HANDS_A_SOLVED_STANDING = 6, 32
_SELF_PLAY_GAMES = 600
_DISCARDS_ASKED, _WORLDS_TO_CHOOSE_ON, _WORLDS_TO_SCORE_ON = 12_000, 1800, 600


def exploitability(
    agent: Any,
    hands: int = HANDS,
    seed: int = 0,
    *,
    cores: int | None = None,
    on_hands: Callable[[int], None] = lambda hands: None,
) -> Exploitability:
    """What a best response in the two-handed play adds to an even rate of wins against `agent`.

    `agent` is anything that `crib_agents.load` takes. `hands` is rounded up to whole standings, and the
    number of `cores` does not change the result. `on_hands` is told of hands as they are finished.
    """
    whole_number("hands", hands, LEAST_HANDS, MAX_HANDS)
    threads = usable_cores() if cores is None else whole_number("cores", cores, 1, MAX_CORES)
    with seated([agent], 2) as (player,):
        if type(player).__module__.partition(".")[0] != "crib_agents":  # A user's own: its moves are checked.
            player = PythonAgent(player, player.name)
        measure = _Measure(player, hands, seed_key(seed, "exploitability"), on_hands)
        pool = ThreadPoolExecutor(threads)
        try:
            samples = list(pool.map(measure.sample, range(len(measure.standings))))
        finally:
            measure.stopping.set()
            pool.shutdown(cancel_futures=True)
    return summarise(player.name, len(samples) * measure.hands_a_standing, seed, samples)


class _Measure:
    def __init__(self, agent: Agent, hands: int, key: int, on_hands: Callable[[int], None]) -> None:
        self._key, self._on_hands = key, on_hands
        self._wins, self.stopping = ShippedNet().network(2).table.values, threading.Event()
        self._agent = agent.until(self.stopping) if isinstance(agent, GuardedAgent) else agent
        # Solving every deal of self-play would take longer than the measure, and move the scores very little.
        scorer = agent.model.net.trunk if isinstance(agent, SolverAgent) else agent.seeded(key)
        usual = _HANDS_A_SOLVED_STANDING if isinstance(agent, SolverAgent) else _HANDS_A_STANDING
        self.hands_a_standing = min(usual, hands // 4 * 2)
        count = -(-hands // self.hands_a_standing)
        games = min(_SELF_PLAY_GAMES, 2 * hands)
        self.standings = draw_standings(scorer.choose, self._wins, games, count, key)

    def sample(self, number: int) -> Sample:
        standing, key = self.standings[number], mix(self._key, number)
        agent, chance = self._agent.seeded(key), np.random.default_rng(key % 2**64)
        starter, by_card, overstated = int(chance.integers(52)), np.zeros(CARDS), 0.0
        share, leaks = standing.deals / self.hands_a_standing, list[Leak]()
        for seat in (PONE, DEALER):
            view = discard_view(standing.scores, DEALER, 1 - seat)
            keeps = ask_keeps(agent.choose, view, _DISCARDS_ASKED, mix(key, seat))
            for _ in range(self.hands_a_standing // 2):
                if self.stopping.is_set():
                    raise CancelledError
                if responses := self._respond(agent, standing, starter, seat, keeps, chance):
                    fitted, scored = responses
                    overstated += share * (fitted.chance - fitted.usual_chance)
                    for level in scored.findings:
                        cards = level.views[:, at.LAID].clip(max=CARDS - 1)
                        by_card += share * np.bincount(cards, level.gains, CARDS)
                    leaks += Leak.worst_in(scored)
                self._on_hands(1)
        return Sample(standing.stage, by_card, overstated, leaks)

    def _respond(
        self,
        agent: Agent,
        standing: Standing,
        starter: int,
        seat: int,
        keeps: Keeps,
        chance: np.random.Generator,
    ) -> tuple[Response, Response] | None:
        """For a fresh hand: in the worlds that the response is chosen on, and in others dealt at random."""
        scores, cut = standing.scores, np.array([starter], np.int8)
        (own,) = worlds.deal_hands(agent.choose, scores, seat, cut, 1, chance)
        seen, table = np.append(own, cut), Table(seat, agent.odds, agent.odds, self._wins)
        likely, weights = worlds.likely_hands(keeps, seen, _WORLDS_TO_CHOOSE_ON, chance)
        states = worlds.states_of(scores, starter, seat, own, likely)
        if states[0, at.PHASE] != at.PLAYING:  # His heels won the game.
            return None
        keys = chance.integers(1 << 62, size=2).tolist()
        fitted, plan = best_response(table, states, weights, keys[0])
        fresh = worlds.deal_hands(agent.choose, scores, 1 - seat, seen, _WORLDS_TO_SCORE_ON, chance)
        states = worlds.states_of(scores, starter, seat, own, fresh)
        return fitted, follow(table, plan, states, np.full(len(fresh), 1 / len(fresh)), keys[1])
