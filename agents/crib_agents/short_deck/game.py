"""A whole short-deck game, on which a strategy's value and a best response are exact."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.short_deck import passes
from crib_agents.short_deck.deck import Deck
from crib_agents.short_deck.passes import Vectors
from crib_agents.short_deck.tree import DEALER, PONE, ROLES, build_tree


class Table(NamedTuple):
    """A number for each move of one role: its probability, its reach, its value or its regret."""

    discard: NDArray[np.float64]  # (keeps, throws)
    pegging: Vectors


class Game:
    """A *policy* is a `Table` of each move's probability, and a *strategy* is a policy for each role.

    A policy's *reach* is the probability that it makes each move and all its own moves before it.
    """

    def __init__(self, ranks: str) -> None:
        self.deck = Deck(ranks)
        self.decisions, self._leaves = build_tree(self.deck)
        self._show = self.deck.show_payoffs()

    def zeros(self, role: int) -> Table:
        sequences = self.decisions[role].starts[-1]
        entries = len(self.deck.ranks) * len(self.deck.throws)
        return Table(np.zeros(self.deck.hand_of.shape), np.zeros((sequences, entries), np.float32))

    def uniform(self, role: int) -> Table:
        return self.policy_from(role, self.zeros(role))

    def policy_from(self, role: int, weights: Table) -> Table:
        """The policy that makes each move in proportion to its weight, or evenly where none has any."""
        policy = self.zeros(role)
        scratch = np.empty(policy.pegging.shape[1], np.float32)
        passes.normalise(self.decisions[role].starts, weights.pegging, scratch, policy.pegging)
        discard = np.where(self.sum_by_hand(weights.discard) > 0, weights.discard, 1.0)
        return policy._replace(discard=discard / self.sum_by_hand(discard))

    def sum_by_hand(self, by_discard: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each (keep, throw), the sum over all the discards from the same hand."""
        hand_of = self.deck.hand_of
        return np.bincount(hand_of.ravel(), by_discard.ravel())[hand_of].astype(np.float64)

    def range_of(self, discard: NDArray[np.float64]) -> Vectors:
        """The reach of each keep, by the starter and the throw."""
        return np.tile(discard, len(self.deck.ranks)).astype(np.float32)

    def reach(self, role: int, policy: Table, at_the_lead: Vectors | None = None) -> Table:
        """From the range that the policy's discard gives, unless another is given."""
        decisions = self.decisions[role]
        reach = np.empty_like(policy.pegging)
        reach[: len(policy.discard)] = self.range_of(policy.discard) if at_the_lead is None else at_the_lead
        passes.spread_reach(decisions.parents, decisions.starts, policy.pegging, reach)
        return Table(policy.discard, reach)

    def values(self, role: int, policy: Table, other_reach: Table) -> tuple[Table, Vectors]:
        """The counterfactual value of each move, and of each pegging decision, if the role plays `policy`."""
        values, expected = self._pegging_values(role, policy, self._payoffs(role), other_reach)
        return Table(self._discard_values(role, values, other_reach), values), expected

    def counterfactual_reach(self, role: int, other_reach: Table) -> Table:
        """The probability that the deal and the opponent lead to each move, which weights its value."""
        ones = np.ones_like(self._leaves.margins)
        pegging, _ = self._pegging_values(role, self.uniform(role), ones, other_reach)
        return Table(self._over_starters(pegging), pegging)

    def margin(self, role: int, policy: Table, other_policy: Table) -> float:
        """The role's expected points less its opponent's."""
        values, _ = self.values(role, policy, self.reach(1 - role, other_policy))
        return float((policy.discard * values.discard).sum())

    def best_response(self, role: int, other_policy: Table) -> tuple[Table, NDArray[np.float64]]:
        """A best response, and the counterfactual value of each discard if the pegging follows it."""
        other_reach = self.reach(1 - role, other_policy)
        response, values = self.best_pegging(role, other_reach)
        discard_values = self._discard_values(role, values, other_reach)
        best_first = np.argsort(-discard_values, axis=None, kind="stable")
        _, first_of_hand = np.unique(self.deck.hand_of.flat[best_first], return_index=True)
        response.discard.flat[best_first[first_of_hand]] = 1
        return response, discard_values

    def best_pegging(self, role: int, other_reach: Table) -> tuple[Table, Vectors]:
        """A best response in the pegging alone, and the counterfactual value of each sequence."""
        decisions = self.decisions[role]
        values = self._leaf_values(role, self._payoffs(role), other_reach.pegging)
        response = self.zeros(role)
        passes.back_up_best(decisions.parents, decisions.starts, values, response.pegging)
        return response, values

    def exploitability(self, strategy: Sequence[Table]) -> float:
        """The mean over both roles of a best response's margin, which is half of NashConv."""
        responses = (self.best_response(role, strategy[1 - role]) for role in ROLES)
        return sum(float((response.discard * values).sum()) for response, values in responses) / 2

    def average(self, strategies: Sequence[Sequence[Table]], weights: Sequence[float]) -> list[Table]:
        """The strategy that plays like drawing one of these for each deal (Kuhn, 1953)."""
        averaged = []
        for role in ROLES:
            total = self.zeros(role)
            for strategy, weight in zip(strategies, weights, strict=True):
                add_to(total, self.reach(role, strategy[role]), weight)
            averaged.append(self.policy_from(role, total))
        return averaged

    @functools.cached_property
    def possible(self) -> list[NDArray[np.bool_]]:
        """By role, (decisions, starters * throws): the information states that some deal and play lead to."""
        possible = []
        for role, decisions in enumerate(self.decisions):
            arrivals = self.counterfactual_reach(role, self.reach(1 - role, self.uniform(1 - role)))
            possible.append(arrivals.pegging[decisions.starts[:-1]] > 0)
        return possible

    @property
    def information_states(self) -> int:
        """How many information states have a choice, in the discard or the pegging."""
        return 2 * len(self.deck.dealable) + sum(int(possible.sum()) for possible in self.possible)

    def _payoffs(self, role: int) -> NDArray[np.float32]:
        return self._leaves.margins if role == DEALER else -self._leaves.margins

    def _pegging_values(
        self, role: int, policy: Table, payoffs: NDArray[np.float32], other_reach: Table
    ) -> tuple[Vectors, Vectors]:
        decisions = self.decisions[role]
        values = self._leaf_values(role, payoffs, other_reach.pegging)
        expected = np.empty((len(decisions.parents), values.shape[1]), np.float32)
        passes.back_up_policy(decisions.parents, decisions.starts, policy.pegging, values, expected)
        return values, expected

    def _leaf_values(self, role: int, payoffs: NDArray[np.float32], other_reach: Vectors) -> Vectors:
        deck = self.deck
        values = self.zeros(role).pegging
        block = np.empty((values.shape[1], len(deck.throws)), np.float32)
        leaves = self._leaves.keeps, self._leaves.sequences, payoffs
        passes.add_leaf_values(role, *leaves, deck.hand_of, deck.deal_probs, other_reach, block, values)
        return values

    def _discard_values(self, role: int, pegging_values: Vectors, other_reach: Table) -> NDArray[np.float64]:
        """The show does not depend on the pegging, so it is paid here and not at every leaf."""
        others = other_reach.discard.ravel()
        show = -(self._show @ others) if role == PONE else others @ self._show
        return self._over_starters(pegging_values) + show.reshape(self.deck.hand_of.shape)

    def _over_starters(self, pegging: Vectors) -> NDArray[np.float64]:
        """(keeps, throws): the vectors of the keeps, summed over the starter."""
        keeps, throws = self.deck.hand_of.shape
        sums: NDArray[np.float64] = pegging[:keeps].reshape(keeps, -1, throws).sum(axis=1, dtype=np.float64)
        return sums


def game_of(ranks: str) -> Game:
    """The game on ranks such as "5678". The latest is kept, for a training run that measures as it goes."""
    return _latest_game(Deck(ranks).name)


_latest_game = functools.lru_cache(1)(Game)


def add_to(total: Table, table: Table, weight: float) -> None:
    """Add `weight` times `table` to `total`, in place."""
    total.discard[:] += weight * table.discard
    total.pegging[:] += np.float32(weight) * table.pegging
