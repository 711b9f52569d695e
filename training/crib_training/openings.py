"""Learn the solver's first two cards, from solutions of the whole play.

    python -m crib_training.openings solver-openings.safetensors

Each round solves the play at one score and starter, beginning from the first cards learnt so far. The
corrections are then fitted to the odds of all the rounds. Fitting values in their place is unstable, since a
small change in a range moves them by half a point.
"""

import argparse
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from crib_agents.core.keeps import Keeps, ask_keeps, discard_view
from crib_agents.core.public_play import DEALER, PONE
from crib_agents.core.ranges import Weights, packed
from crib_agents.core.tensor_files import Tensors
from crib_agents.features.sparse import CLOSED, Floats
from crib_agents.features.writing import FeatureWriter
from crib_agents.network.lookahead import LEADING
from crib_agents.network.net import NetAgent, ShippedNet, can_peg_out
from crib_agents.solving.model import TEMPERATURE, Model, Opening, first_views
from crib_agents.solving.opener import TABLE, TABLE_SHAPE, TRUST, TRUST_SHAPE, first_cards, write_corrections
from crib_agents.solving.whole_play import WholePlay
from crib_env import layout as at
from crib_env.deck.cards import JACK
from crib_env.kernels.chance import mix, seed_key
from crib_env.kernels.devices import usable_cores
from crib_env.layout import Rows
from crib_training.arena.best_response.scores import draw_standings
from crib_training.selfplay.network import ValueNetwork

ROUNDS = 120
_ITERATIONS = 13
_LATE, _EARLY_SHARE = 88, 0.25  # Earlier scores are much alike, so they are drawn less often.
_LEADS, _REPLIES = 8000, 20_000  # hands dealt in a round
_ANY_LEAD = 0.2  # This share of the replies is to a lead at random.
_STEPS, _BATCH = 32, 1024  # after each round
_NETWORK_RATE, _TABLE_RATE = 7e-4, 5e-3
_DECAY = 3.0  # A network that may grow learns each score by heart.


class Lesson(NamedTuple):
    """Views at a seat's first card. The rest are (n, KEPT)."""

    views: Rows
    usual: Floats  # the network's values, or CLOSED
    odds: Floats  # in the solved play


def rounds(net: NetAgent, count: int, seed: int = 0) -> Iterator[tuple[Tensors, float]]:
    """After each round: the corrections, and how often those before it differed from its solution."""
    net, key, chance = net.trunk, seed_key(seed, "openings"), np.random.default_rng(seed)
    model, student, lessons = Model(net), Student(net), list[Lesson]()
    scores = np.array(
        [one.scores for one in draw_standings(net.choose, net.table.values, 600, 4 * count, key)]
    )
    wanted = np.where(scores.max(axis=1) < _LATE, _EARLY_SHARE, 1)
    for done, (pone, dealer) in enumerate(
        chance.choice(scores, count, False, wanted / wanted.sum()).tolist()
    ):
        start = Opening(121 - pone, 121 - dealer, done % 13, 0, 0)
        with ThreadPoolExecutor(usable_cores()) as pool:
            solved, _ = WholePlay(model, start, pool).solve(_ITERATIONS)
        lessons.append(lesson := lesson_of(net, start, solved, mix(key, done)))
        missed = np.abs(model.opener.odds(lesson.views)[:, : at.KEPT] - lesson.odds).sum(axis=1).mean() / 2
        student.learn(lessons, 1 - done / count, chance)
        model = model.corrected(corrections := student.corrections())
        yield corrections, float(missed)


class Student:
    """The corrections, in torch. Their network starts with the hidden layers of the one that it corrects."""

    def __init__(self, net: NetAgent) -> None:
        network = ValueNetwork(net.checkpoint.header.shape)
        network.load_checkpoint(net.checkpoint)
        self._scorer, self._writer = network.play, FeatureWriter(net.table.values)
        torch.nn.init.zeros_(self._scorer.output.weight)
        self._table, self._trust = (
            torch.zeros(one, requires_grad=True) for one in (TABLE_SHAPE, TRUST_SHAPE)
        )
        self._optimiser = torch.optim.AdamW(self._scorer.parameters(), weight_decay=_DECAY, fused=True)
        self._optimiser.add_param_group({"params": [self._table, self._trust], "weight_decay": 0})

    def learn(self, lessons: list[Lesson], left: float, chance: np.random.Generator) -> None:
        """Later lessons are drawn more often. `left` is the share of the run that is still to come."""
        for group, rate in zip(self._optimiser.param_groups, (_NETWORK_RATE, _TABLE_RATE), strict=True):
            group["lr"] = rate * min(1, 0.1 + 2 * left)
        odds = np.arange(1.0, len(lessons) + 1)
        for counts in chance.multinomial(_BATCH, odds / odds.sum(), _STEPS):
            drawn = [chance.integers(len(one.views), size=n) for one, n in zip(lessons, counts, strict=True)]
            parts = [[field[rows] for field in one] for one, rows in zip(lessons, drawn, strict=True)]
            self._optimiser.zero_grad()
            torch.autograd.backward(self.loss(Lesson(*map(np.concatenate, zip(*parts, strict=True)))))
            self._optimiser.step()

    def corrections(self) -> Tensors:
        weights = {f"play.{name}": weight for name, weight in self._scorer.state_dict().items()}
        weights |= {TABLE: self._table, TRUST: self._trust}
        return {name: one.detach().numpy().copy() for name, one in weights.items()}

    def loss(self, lesson: Lesson) -> torch.Tensor:
        first, usual = first_cards(lesson.views), torch.as_tensor(lesson.usual)
        _, cells, bands, shares, pegs = map(torch.as_tensor, first)
        by_score = self._scorer(*map(torch.as_tensor, self._writer(first.views, True)), usual > CLOSED) - pegs
        values = self._trust.view(-1)[bands].exp() * usual + by_score + shares * self._table.view(-1)[cells]
        values = values.where(usual > CLOSED, CLOSED)
        return torch.nn.functional.cross_entropy(values / TEMPERATURE, torch.as_tensor(lesson.odds))


def lesson_of(net: NetAgent, start: Opening, solved: Weights, key: int) -> Lesson:
    """Hands as the network keeps them at that score, with their throws."""
    scores, chance = (121 - start.pone_need, 121 - start.dealer_need), np.random.default_rng(key % 2**64)

    def taught(lead: int, keeps: Keeps) -> Lesson:
        seat, ranks = PONE if lead == LEADING else DEALER, keeps.cards.astype(np.int64) // 4
        kept, thrown = ranks[:, : at.KEPT], ranks[:, at.KEPT :]
        views, possible = first_views(start._replace(lead=lead % LEADING), seat, packed(kept), packed(thrown))
        possible[possible] = ~can_peg_out(views[possible]) & ~suits_score(views[possible])
        usual = net.values(views[possible])[:, : at.KEPT]
        odds = solved[lead, keeps.numbers[:, None], kept][possible] * (usual > CLOSED)
        return Lesson(views[possible], usual, odds.astype(np.float32))

    pones, dealers = (
        ask_keeps(net.choose, discard_view(scores, DEALER, seat), count, mix(key, seat))
        for seat, count in ((PONE, _LEADS), (DEALER, _REPLIES))
    )
    led = (1 - _ANY_LEAD) * solved[LEADING, pones.numbers].mean(axis=0) + _ANY_LEAD / 13
    leads = chance.choice(13, _REPLIES, p=led / led.sum())
    parts = [taught(lead, Keeps(*(field[leads == lead] for field in dealers))) for lead in range(13)]
    return Lesson(*map(np.concatenate, zip(taught(LEADING, pones), *parts, strict=True)))


def suits_score(views: Rows) -> NDArray[np.bool_]:
    """Whether the hand has a flush or nobs. The solved play knows of neither, so it cannot teach those."""
    hands = np.take_along_axis(
        views, at.HANDS + at.MAX_DEALT * views[:, at.TURN, None] + np.arange(at.KEPT), 1
    )
    flush, nobs = np.ptp(hands % 4, axis=1) == 0, hands == 4 * JACK + views[:, at.STARTER, None] % 4
    found: NDArray[np.bool_] = flush | nobs.any(axis=1)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    given = parser.parse_args()
    if given.rounds < 1 or given.out.is_dir() or not given.out.parent.is_dir():
        parser.error("--rounds must be above 0, and out a file in a folder that exists")
    for done, (corrections, missed) in enumerate(rounds(ShippedNet().network(2), given.rounds), 1):
        write_corrections(given.out, corrections, done)
        print(f"Round {done}: the solved play laid another first card {missed:.0%} of the time", flush=True)


if __name__ == "__main__":
    main()
