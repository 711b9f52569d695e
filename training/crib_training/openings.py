"""Teach a two-handed value network its first card of the play, from solutions of the whole play.

    python -m crib_training.openings runs/2p net.safetensors

A network with no lookahead is given one first. Each round solves the play at one score and starter, beginning
from the first cards learnt so far. The corrections are then fitted to the odds of all the rounds. Fitting
values in their place is unstable, since a small change in a range moves them by half a point.
"""

import argparse
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from crib_agents.core.keeps import Keeps, ask_keeps, discard_view
from crib_agents.core.public_pegging import DEALER, PONE
from crib_agents.core.rank_sets import Weights, packed
from crib_agents.features.sparse import CLOSED, Floats
from crib_agents.features.versions import WITH_OPENINGS
from crib_agents.features.writing import FeatureWriter
from crib_agents.network.checkpoints import Checkpoint
from crib_agents.network.lookahead import LEADING
from crib_agents.network.net import NetAgent
from crib_agents.network.opener import TABLE, TABLE_SHAPE, TRUST, TRUST_SHAPE, first_cards
from crib_agents.network.values import can_peg_out
from crib_agents.solving.model import TEMPERATURE, Model, Opening, first_views
from crib_agents.solving.whole_play import WholePlay
from crib_env import layout as at
from crib_env.deck.cards import JACK
from crib_env.engine.checks import whole_number
from crib_env.kernels.devices import usable_cores
from crib_env.kernels.rng import mix, seed_key
from crib_env.layout import Rows
from crib_training import adding
from crib_training.arena.best_response.scores import draw_standings
from crib_training.lookahead import with_lookahead
from crib_training.selfplay.network import ValueNetwork

ROUNDS, _MOST_ROUNDS = 120, 2000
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


def rounds(net: NetAgent, count: int, seed: int = 0) -> Iterator[tuple[Checkpoint, float]]:
    """After each round: the network, and how often its first cards before that differed from the solution."""
    student = Student(net if net.lookahead else NetAgent(with_lookahead(net, seed=seed)))
    net, key, chance = net.trunk, seed_key(seed, "openings"), np.random.default_rng(seed)
    model, lessons = Model(net), list[Lesson]()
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
        taught = NetAgent(student.checkpoint())
        assert taught.opener
        model = model.opening_with(taught.opener)
        yield taught.checkpoint, float(missed)


class Student:
    """The corrections, in torch. Their network starts with the hidden layers of the one that it corrects."""

    def __init__(self, net: NetAgent) -> None:
        """The network must have a lookahead."""
        self._corrected, network = net.checkpoint, ValueNetwork(net.checkpoint.header.shape)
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

    def checkpoint(self) -> Checkpoint:
        weights = {f"opener.play.{name}": weight for name, weight in self._scorer.state_dict().items()}
        weights |= {TABLE: self._table, TRUST: self._trust}
        tensors = {name: one.detach().numpy().astype(np.float16) for name, one in weights.items()}
        header = self._corrected.header.model_copy(update={"features_version": WITH_OPENINGS})
        return Checkpoint(header, self._corrected.tensors | tensors)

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


def _add(net: NetAgent, given: argparse.Namespace) -> Iterator[Checkpoint]:
    count = whole_number("--rounds", given.rounds, 1, _MOST_ROUNDS)
    for done, (checkpoint, missed) in enumerate(rounds(net, count, given.seed), 1):
        yield checkpoint
        print(f"Round {done}: the solved play laid another first card {missed:.0%} of the time", flush=True)


def main() -> None:
    parser = adding.parser_for(__doc__)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    adding.run(parser, _add)


if __name__ == "__main__":
    main()
