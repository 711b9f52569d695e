"""Teach a two-handed value network its first card of the pegging, from solutions of the whole pegging.

    python -m crib_training.openings runs/2p net.safetensors

`crib train` does the same in the stage that `opener_share` sets. A network with no lookahead gets one first.

Each round solves the pegging at one score and starter, beginning from the first cards learnt so far. The
opener is then fitted to the solved policies of all the rounds. Fitting values in their place is unstable,
since a small change in a range moves them by half a point.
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
from crib_agents.core.rank_sets import Weights, packed, rank_sets
from crib_agents.core.tensor_files import Tensors
from crib_agents.features.sparse import CLOSED, Floats
from crib_agents.features.writing import FeatureWriter
from crib_agents.network.checkpoints import Checkpoint
from crib_agents.network.lookahead import LEADING
from crib_agents.network.net import NetAgent, parts_of, with_parts
from crib_agents.network.opener import TABLE, TABLE_SHAPE, TRUST, TRUST_SHAPE, first_cards
from crib_agents.network.values import can_peg_out
from crib_agents.solving.model import TEMPERATURE, Endgame, Model, first_views
from crib_agents.solving.priors import Start, cards_of_mover
from crib_agents.solving.whole_play import OFFLINE, WholePlay
from crib_env import layout as at
from crib_env.deck.cards import JACK
from crib_env.engine.checks import whole_number
from crib_env.kernels.devices import usable_cores
from crib_env.kernels.rng import mix, seed_key
from crib_env.layout import Rows
from crib_training import adding
from crib_training.adam import adam_state, load_adam_state
from crib_training.arena.best_response.scores import draw_scores
from crib_training.lookahead import with_lookahead
from crib_training.selfplay.network import ValueNetwork

ROUNDS = 120
_MOST_ROUNDS = 2000
_RANKS_ALONE = Endgame(buckets=0)  # The opener does not see the throw.
_GAMES_FOR_SCORES = 600
_SCORES_DRAWN = 480
_LATE_SCORE = 88
_EARLY_WEIGHT = 0.25  # Earlier scores are much alike, so they are drawn less often.
_LEADS = 8000  # hands dealt to pone in a round
_REPLIES = 20_000  # and to the dealer
_ANY_LEAD = 0.2  # This share of the replies is to a lead at random.
_STEPS = 32  # of the optimiser, after each round
_BATCH = 1024
_NETWORK_RATE = 7e-4
_TABLE_RATE = 5e-3
_WEIGHT_DECAY = 3.0  # A network that may grow learns each score by heart.


class Examples(NamedTuple):
    """Views at a seat's first card. The rest are (n, KEPT)."""

    views: Rows
    values: Floats  # the network's, or CLOSED
    probs: Floats  # in the solution


class OpenerFit:
    """Learns an opener, a solved score at a time. It starts from the network's own, if that has one."""

    deals_per_step = _LEADS + _REPLIES

    def __init__(self, net: NetAgent, seed: int = 0, cores: int = 1) -> None:
        """The network must have a lookahead."""
        self._student = Student(net)
        self._net = NetAgent(net.trunk.checkpoint)
        self._model = Model(self._net, endgame=_RANKS_ALONE)
        self._key = seed_key(seed, "openings")
        self._cores = cores
        self._scores = _draw_scores(self._net, self._key)
        self._solutions: list[NDArray[np.float16]] = []
        self._examples: list[Examples] = []

    def step(self, deals: int, done: float) -> dict[str, float]:
        """One whole round, however few `deals` are left for it."""
        number = len(self._solutions)
        opener = NetAgent(self.checkpoint()).opener
        assert opener
        model = self._model.opening_with(opener)
        with ThreadPoolExecutor(self._cores) as pool:
            play = WholePlay(model, self._start_of(number), pool)
            by_option = play.solve(play.openers_probs(), OFFLINE)[..., 0]
        by_rank = np.einsum("lko,kor->lkr", by_option, np.eye(13)[rank_sets(at.KEPT)])
        examples = self._add_solution(by_rank.astype(np.float16))
        probs = model.opener.odds(examples.views)[:, : at.KEPT]
        total_variation = np.abs(probs - examples.probs).sum(axis=1).mean() / 2
        self._student.learn(self._examples, 1 - done, _rng(mix(self._key, -1 - number)))
        return {"loss/opener": float(total_variation)}

    def checkpoint(self) -> Checkpoint:
        return self._student.checkpoint()

    def state(self) -> Tensors:
        solutions = {f"solution.{number}": solution for number, solution in enumerate(self._solutions)}
        return self._student.state() | solutions

    def restore(self, state: Tensors) -> None:
        self._student.restore(state)
        for number in range(sum(name.startswith("solution.") for name in state)):
            self._add_solution(state[f"solution.{number}"])

    def _start_of(self, number: int) -> Start:
        """The needs and the starter of a round."""
        pone, dealer = self._scores[number % len(self._scores)].tolist()
        return Start(121 - pone, 121 - dealer, number % 13)

    def _add_solution(self, solution: NDArray[np.float16]) -> Examples:
        number = len(self._solutions)
        start = self._start_of(number)
        examples = examples_of(self._net, start, solution.astype(np.float64), mix(self._key, number))
        self._solutions.append(solution)
        self._examples.append(examples)
        return examples


class Student:
    """The opener in torch. A new one's network starts with the hidden layers of the one that it corrects."""

    def __init__(self, net: NetAgent) -> None:
        """The network must have a lookahead."""
        self._corrected = net.checkpoint
        self._writer = FeatureWriter(net.table.values)
        with torch.random.fork_rng(devices=[]):  # The random weights are replaced at once.
            network = ValueNetwork(net.checkpoint.header.shape)
        network.load_checkpoint(net.checkpoint)
        self._scorer = network.play
        torch.nn.init.zeros_(self._scorer.output.weight)
        self._table = torch.zeros(TABLE_SHAPE, requires_grad=True)
        self._trust = torch.zeros(TRUST_SHAPE, requires_grad=True)
        self._weights: dict[str, torch.Tensor] = {TABLE: self._table, TRUST: self._trust}
        self._weights |= self._scorer.named_parameters("opener.play")
        self._optimiser = torch.optim.AdamW(self._scorer.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
        self._optimiser.add_param_group({"params": [self._table, self._trust], "weight_decay": 0})
        if net.opener:
            self._load_weights(net.checkpoint)

    def learn(self, rounds: list[Examples], left: float, rng: np.random.Generator) -> None:
        """Later rounds are drawn more often. `left` is the share of the fit that is still to come."""
        for group, rate in zip(self._optimiser.param_groups, (_NETWORK_RATE, _TABLE_RATE), strict=True):
            group["lr"] = rate * min(1, 0.1 + 2 * left)
        recency = np.arange(1.0, len(rounds) + 1)
        for counts in rng.multinomial(_BATCH, recency / recency.sum(), _STEPS):
            parts = []
            for examples, count in zip(rounds, counts, strict=True):
                rows = rng.integers(len(examples.views), size=count)
                parts.append(Examples(*(field[rows] for field in examples)))
            self._optimiser.zero_grad()
            torch.autograd.backward(self.loss(_joined(parts)))
            self._optimiser.step()

    def checkpoint(self) -> Checkpoint:
        opener = {name: weight.detach().numpy().astype(np.float16) for name, weight in self._weights.items()}
        return with_parts(self._corrected, parts_of(self._corrected) | opener)

    def state(self) -> Tensors:
        """The weights in full precision, and the optimiser's moments."""
        weights = {name: weight.detach().numpy() for name, weight in self._weights.items()}
        return weights | adam_state(self._optimiser, self._weights.items())

    def restore(self, state: Tensors) -> None:
        saved = Checkpoint(self._corrected.header, state, "the run's state")
        self._load_weights(saved)
        load_adam_state(self._optimiser, self._weights.items(), saved)

    def loss(self, examples: Examples) -> torch.Tensor:
        """The opener's cross-entropy with the solution. `Opener.values` is its compiled twin."""
        first = first_cards(examples.views)
        _, cells, bands, shares, pegs = map(torch.as_tensor, first)
        usual = torch.as_tensor(examples.values)
        is_open = usual > CLOSED
        by_score = self._scorer(*map(torch.as_tensor, self._writer(first.views, True)), is_open) - pegs
        by_hand = shares * self._table.view(-1)[cells]
        values = self._trust.view(-1)[bands].exp() * usual + by_score + by_hand
        logits = values.where(is_open, CLOSED) / TEMPERATURE
        return torch.nn.functional.cross_entropy(logits, torch.as_tensor(examples.probs))

    @torch.no_grad()
    def _load_weights(self, checkpoint: Checkpoint) -> None:
        for name, weight in self._weights.items():
            weight.copy_(torch.tensor(checkpoint.tensor(name, *weight.shape)))


def examples_of(net: NetAgent, start: Start, solution: Weights, key: int) -> Examples:
    """Hands as the network keeps them at that score, with their throws, and the solution's first cards."""
    scores = (121 - start.pone_need, 121 - start.dealer_need)

    def examples_after(lead: int, keeps: Keeps) -> Examples:
        ranks = keeps.cards.astype(np.int64) // 4
        kept = ranks[:, : at.KEPT]
        thrown = ranks[:, at.KEPT :]
        views, usable = first_views(start, None if lead == LEADING else lead, packed(kept), packed(thrown))
        usable[usable] = ~can_peg_out(views[usable]) & ~suits_score(views[usable])
        values = net.values(views[usable])[:, : at.KEPT]
        probs = solution[lead, keeps.numbers[:, None], kept][usable] * (values > CLOSED)
        return Examples(views[usable], values, probs.astype(np.float32))

    pones = ask_keeps(net.choose, discard_view(scores, DEALER, PONE), _LEADS, mix(key, PONE))
    dealers = ask_keeps(net.choose, discard_view(scores, DEALER, DEALER), _REPLIES, mix(key, DEALER))
    lead_probs = (1 - _ANY_LEAD) * solution[LEADING, pones.numbers].mean(axis=0) + _ANY_LEAD / 13
    leads = _rng(key).choice(13, _REPLIES, p=lead_probs / lead_probs.sum())
    replies = [
        examples_after(lead, Keeps(*(field[leads == lead] for field in dealers))) for lead in range(13)
    ]
    return _joined([examples_after(LEADING, pones), *replies])


def suits_score(views: Rows) -> NDArray[np.bool_]:
    """Whether the hand has a flush or nobs. The solved game knows of neither, so it cannot teach those."""
    hands = cards_of_mover(views)[:, : at.KEPT]
    flush = np.ptp(hands % 4, axis=1) == 0
    nobs = (hands == 4 * JACK + views[:, at.STARTER, None] % 4).any(axis=1)
    found: NDArray[np.bool_] = flush | nobs
    return found


def _draw_scores(net: NetAgent, key: int) -> NDArray[np.int64]:
    """(n, 2): pone's and the dealer's scores in the network's own games, in the order to solve them."""
    drawn = draw_scores(net.choose, net.table.values, _GAMES_FOR_SCORES, _SCORES_DRAWN, key)
    scores = np.array([one.scores for one in drawn])
    weights = np.where(scores.max(axis=1) < _LATE_SCORE, _EARLY_WEIGHT, 1)
    return _rng(key).choice(scores, len(scores), replace=False, p=weights / weights.sum())


def _joined(parts: list[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _rng(key: int) -> np.random.Generator:
    return np.random.default_rng(key % 2**64)


def _add(net: NetAgent, given: argparse.Namespace) -> Iterator[Checkpoint]:
    rounds = whole_number("--rounds", given.rounds, 1, _MOST_ROUNDS)
    if not net.lookahead:
        net = NetAgent(with_lookahead(net, seed=given.seed))
    fit = OpenerFit(net, given.seed, usable_cores())
    for number in range(rounds):
        missed = fit.step(fit.deals_per_step, number / rounds)["loss/opener"]
        yield fit.checkpoint()
        print(
            f"Round {number + 1}: the solution laid another first card {missed:.0%} of the time", flush=True
        )


def main() -> None:
    parser = adding.parser_for(__doc__)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    adding.run(parser, _add)


if __name__ == "__main__":
    main()
