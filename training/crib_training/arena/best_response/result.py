"""An exploitability, with its interval and where it comes from."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from rich.console import Console

from crib_agents.core.rank_sets import Weights
from crib_agents.search.response import Decisions
from crib_env.deck.cards import card_text, cards_text
from crib_env.engine.reading import View
from crib_env.formats.position import Position
from crib_env.layout import Row
from crib_training.arena.best_response.hands import MOVE_NAMES
from crib_training.arena.best_response.scores import STAGES
from crib_training.arena.intervals import Interval, student
from crib_training.arena.report import print_table

_LEAKS_SHOWN = 5
_FIRST_ORDER_HOLDS = 0.25  # up to about this gain


@dataclass(frozen=True)
class Leak:
    """A position in which the agent lays the wrong card against itself."""

    position: dict[str, Any]  # as the bot protocol has it
    played: str  # its likeliest card, the better one aside
    better: str
    cost: float  # in the probability of winning, once there
    chance: float  # the probability of getting there, with this hand

    @classmethod
    def worst_in(cls, decisions: Decisions) -> "Leak":
        worst = decisions.gains.argmax()
        view: Row = decisions.views[worst]
        hand = View(view).hand
        played = hand[(decisions.baseline - decisions.chosen)[worst].argmax()]
        better = hand[decisions.chosen[worst].argmax()]
        reach = float(decisions.reach[worst])
        cost = float(decisions.gains[worst]) / reach
        return cls(Position.from_view(view).as_json(), card_text(played), card_text(better), cost, reach)


@dataclass(frozen=True)
class Sample:
    """The estimate from the hands at one pair of scores."""

    stage: str
    by_move: list[float]
    pegging: float
    overstated: float
    leaks: list[Leak]


@dataclass(frozen=True)
class Exploitability:
    """Figures are fractions, to add to a win rate of one half. Each split sums to `exploitability`."""

    agent: str
    hands: int
    seed: int
    exploitability: (
        float  # in the discard and the pegging, scored on deals that the response was not chosen on
    )
    ci95: Interval
    overstated: float  # scored on the worlds that it was chosen on
    by_stage: dict[str, float | None]  # by the leader's score; None for a stage with no sample
    by_card: dict[str, float]  # by the move of the deal at which the gain is made
    worst: list[Leak]
    pegging: float  # of a response that must throw as the agent does
    pegging_ci95: Interval
    overstated_ci95: Interval
    samples: tuple[float, ...]  # their mean is `exploitability`

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def summarise(agent: str, hands: int, seed: int, samples: list[Sample]) -> Exploitability:
    """Intervals are over the samples, since the hands of one are not independent."""
    by_move = np.array([sample.by_move for sample in samples])
    gains = by_move.sum(axis=1)
    stages = np.array([sample.stage for sample in samples])
    leaks = sorted(
        (leak for sample in samples for leak in sample.leaks), key=lambda leak: -leak.cost * leak.chance
    )
    overstated, overstated_ci95 = _with_interval(np.array([sample.overstated for sample in samples]))
    return Exploitability(
        agent,
        hands,
        seed,
        *_with_interval(gains),
        overstated,
        {stage: float(np.mean(gains * (stages == stage))) if stage in stages else None for stage in STAGES},
        dict(zip(MOVE_NAMES, by_move.mean(axis=0).tolist(), strict=True)),
        leaks[:_LEAKS_SHOWN],
        *_with_interval(np.array([sample.pegging for sample in samples])),
        overstated_ci95,
        tuple(gains.tolist()),
    )


def _with_interval(gains: Weights) -> tuple[float, Interval]:
    """The mean and Student's interval."""
    mean = float(gains.mean())
    reach = student(len(gains) - 1) * float(gains.std(ddof=1)) / len(gains) ** 0.5
    return mean, (mean - reach, mean + reach)


def print_exploitability(found: Exploitability, console: Console) -> None:
    gain = found.exploitability
    console.print(
        f"{found.agent} is exploitable by {gain:.1%} "
        f"(95% interval {found.ci95[0]:.1%} to {found.ci95[1]:.1%}, from {found.hands:,} hands).\n"
    )
    meaning = (
        f"would win about {0.5 + gain:.1%} of games" if gain < _FIRST_ORDER_HOLDS else "would win most games"
    )
    console.print(
        f"An opponent that knew how it throws and pegs {meaning} against it. "
        f"In the pegging alone, the figure is {found.pegging:.1%}. Each is an estimate of a lower "
        "bound: a better response may exist. Scored on the hidden cards that it was chosen on, it takes "
        f"{found.overstated:.1%}, which errs high."
    )
    if gain >= _FIRST_ORDER_HOLDS:
        console.print(
            "The figures add up gains deal by deal, which overstates one so large: 50% is the most."
        )
    for heading, split in (("Leader's score", found.by_stage), ("Move of the deal", found.by_card)):
        rows = [[name, "no sample" if part is None else f"{part:.2%}"] for name, part in split.items()]
        print_table(console, [heading, "Gain"], rows)
    if found.worst:
        console.print("\nWhere it lost most, with the chance of winning that it gave up:")
        headings = ["Holding", "Threw", "Cut", "Score", "Crib", "Laid", "Lays", "Better", "Cost"]
        print_table(console, headings, [_cells(leak) for leak in found.worst])


def _cells(leak: Leak) -> list[str]:
    seen = View(Position(**leak.position).to_view())
    assert seen.starter is not None
    return [
        cards_text(seen.hand),
        cards_text(seen.discards),
        card_text(seen.starter),
        f"{seen.scores[seen.seat]}-{seen.scores[1 - seen.seat]}",
        "own" if seen.dealer == seen.seat else "other",
        cards_text(card for _, card in seen.plays),
        leak.played,
        leak.better,
        f"{leak.cost:.1%}",
    ]
