"""The sampled exploitability: what `responder:AGENT` gains over the agent's own play, a deal at a time.

This is local best response (Lisý and Bowling, 2017), with an exact search of the pegging.
docs/benchmark.md gives the method.
"""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from crib_agents.network.net import ShippedNet
from crib_agents.solving.solver import SolverAgent
from crib_env.deck.cards import parse_ranks
from crib_env.engine.checks import whole_number
from crib_env.kernels.devices import usable_cores
from crib_env.kernels.rng import mix, seed_key
from crib_training.arena.best_response.hands import Gain, gains_at
from crib_training.arena.best_response.result import Exploitability, Leak, Sample, summarise
from crib_training.arena.best_response.scores import DrawnScores, draw_scores
from crib_training.arena.evaluation import MAX_CORES
from crib_training.arena.journal import Journal
from crib_training.arena.repeatable import check_repeatable
from crib_training.arena.seating import fingerprint, guarded, seated
from crib_training.arena.threads import Threads

HANDS = 720
LEAST_HANDS, MAX_HANDS = 12, 1_000_000
# The hands of one sample share its scores and starter, the asking of the throws, and the solver's solutions.
_HANDS_A_SAMPLE, _HANDS_A_SOLVED_SAMPLE = 6, 32
_SELF_PLAY_GAMES = 600


def exploitability(
    agent: Any,
    hands: int = HANDS,
    seed: int = 0,
    *,
    cores: int | None = None,
    on_hands: Callable[[int], None] = lambda hands: None,
    journal: Journal | None = None,
    ranks: str | None = None,
) -> Exploitability:
    """What a best response adds to an even rate of wins against `agent`, two-handed.

    `agent` is anything that `crib_agents.load` takes. `hands` is rounded up to whole samples, and the
    number of `cores` does not change the result. `on_hands` is told of hands as they are finished.
    With a short deck's `ranks`, figures are in points a deal, for checking against the exact ones.
    """
    whole_number("hands", hands, LEAST_HANDS, MAX_HANDS)
    threads = Threads(usable_cores() if cores is None else whole_number("cores", cores, 1, MAX_CORES))
    key = seed_key(seed, "exploitability")
    deck = 0 if ranks is None else parse_ranks(ranks)
    with seated([agent], 2) as (loaded,):
        player = guarded(loaded)
        check_repeatable(player)
        settings = ["exploitability", fingerprint(player), hands, seed, ranks]
        size = min(
            _HANDS_A_SOLVED_SAMPLE if isinstance(player, SolverAgent) else _HANDS_A_SAMPLE, hands // 4 * 2
        )
        draws = _drawn_scores(-(-hands // size), key, deck)
        asked = threads.seat(player)

        def sample(number: int) -> Sample:
            gains = gains_at(
                asked.seeded(mix(key, number)), draws[number].scores, size, mix(key, number), deck
            )
            measure = functools.partial(_sample, gains, draws[number], threads)
            saved = (journal or Journal()).part([*settings, number], lambda: dataclasses.asdict(measure()))
            on_hands(size)
            return Sample(**saved | {"leaks": [Leak(**leak) for leak in saved["leaks"]]})

        samples = threads.map(sample, range(len(draws)))
    return summarise(player.name, len(samples) * size, seed, samples)


def _drawn_scores(count: int, key: int, deck: int) -> list[DrawnScores]:
    if deck:
        return [DrawnScores((0, 0), 1.0)] * count
    # The scores are the network's whoever is measured, so that two agents meet the same deals.
    network = ShippedNet().network(2).trunk
    return draw_scores(network.choose, network.table.values, _SELF_PLAY_GAMES, count, key)


def _sample(hands: Iterator[Gain], drawn: DrawnScores, threads: Threads) -> Sample:
    gains: list[Gain] = []
    for gain in hands:
        threads.stop_if_asked()
        gains.append(gain)
    return Sample(
        drawn.stage,
        (drawn.deals * np.mean([gain.by_move for gain in gains], axis=0)).tolist(),
        drawn.deals * float(np.mean([gain.pegging for gain in gains])),
        drawn.deals * float(np.mean([gain.overstated for gain in gains])),
        [Leak.worst_in(gain.decisions) for gain in gains if gain.decisions.gains.max(initial=0) > 0],
    )
