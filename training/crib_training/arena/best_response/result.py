"""An exploitability, with its interval and where it comes from."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rich.console import Console

from crib_agents.solving.response import Response
from crib_env.deck.cards import card_text, cards_text
from crib_env.engine.reading import View
from crib_env.formats.position import Position
from crib_env.layout import Row
from crib_training.arena.best_response.scores import STAGES
from crib_training.arena.intervals import Interval, mean_interval
from crib_training.arena.report import print_table

CARD_NAMES = ("first", "second", "third", "fourth", "fifth", "later")
CARDS = len(CARD_NAMES)
_LEAKS_SHOWN = 5


@dataclass(frozen=True)
class Leak:
    """A position in which the agent gives up chances against itself."""

    position: dict[str, Any]  # as the bot protocol has it
    played: str  # its likeliest card, the better one aside
    better: str
    cost: float  # in the chance of winning, once there
    chance: float  # of getting there, with this hand

    @classmethod
    def worst_in(cls, response: Response) -> list["Leak"]:
        levels = [level for level in response.findings if len(level.views) and level.gains.max() > 0]
        if not levels:
            return []
        level = max(levels, key=lambda level: level.gains.max())
        worst = level.gains.argmax()
        view: Row = level.views[worst]
        hand, chance = View(view).hand, float(level.reach[worst])
        played, better = (level.usual - level.chosen)[worst].argmax(), level.chosen[worst].argmax()
        cards = card_text(hand[played]), card_text(hand[better])
        return [cls(Position.from_view(view).as_json(), *cards, float(level.gains[worst]) / chance, chance)]


class Sample(NamedTuple):
    """One standing's own estimate of the figure."""

    stage: str
    by_card: NDArray[np.float64]
    overstated: float
    leaks: list[Leak]


@dataclass(frozen=True)
class Exploitability:
    """Figures are fractions, to add to a win rate of one half. Each split sums to `exploitability`."""

    agent: str
    hands: int
    seed: int
    exploitability: float  # scored on worlds that the response was not chosen on
    ci95: Interval
    overstated: float  # scored on the worlds that it was chosen on
    by_stage: dict[str, float]  # by the leader's score
    by_card: dict[str, float]  # by the card of the play at which the response first departs
    worst: list[Leak]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def summarise(agent: str, hands: int, seed: int, samples: list[Sample]) -> Exploitability:
    """Standings are independent, and the hands at one are not."""
    by_card, stages = np.array([one.by_card for one in samples]), np.array([one.stage for one in samples])
    gains = by_card.sum(axis=1)
    mean, (low, high) = mean_interval(100 * gains)
    leaks = sorted((leak for one in samples for leak in one.leaks), key=lambda leak: -leak.cost * leak.chance)
    return Exploitability(
        agent,
        hands,
        seed,
        mean / 100,
        (low / 100, high / 100),
        float(np.mean([one.overstated for one in samples])),
        {stage: float(np.mean(gains * (stages == stage))) for stage in STAGES},
        dict(zip(CARD_NAMES, by_card.mean(axis=0).tolist(), strict=True)),
        leaks[:_LEAKS_SHOWN],
    )


def print_exploitability(found: Exploitability, console: Console) -> None:
    points, (low, high) = 100 * found.exploitability, (100 * end for end in found.ci95)
    console.print(
        f"{found.agent} is beatable by {points:.1f} points (95% interval {low:.1f} to {high:.1f}, "
        f"from {found.hands:,} hands).\n"
    )
    meaning = f"would win about {50 + points:.1f}% of games" if points < 25 else "would win most games"
    console.print(
        f"An opponent that knew how it plays, and laid the best card every time, {meaning} against it. "
        "This covers the play alone: that opponent discards as the agent does. The response is scored on "
        "other hidden cards than it was chosen on, which errs low. On the same ones it takes "
        f"{100 * found.overstated:.1f}, which errs high."
    )
    for heading, split in (("Leader's score", found.by_stage), ("Card of the play", found.by_card)):
        print_table(
            console, [heading, "Points"], [[name, f"{100 * part:.2f}"] for name, part in split.items()]
        )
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
