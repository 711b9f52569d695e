"""Policy-space response oracles (Lanctot et al., 2017): OpenSpiel's `PSROSolver`, with a Nash meta-solver.

OpenSpiel's exact oracle visits every history, which is too slow here. So the best responses and the payoffs
are our solver's. Both are exact, which makes this the double oracle algorithm (McMahan et al., 2003).
"""

import contextlib
import io
from typing import Any

import numpy as np
import pyspiel  # type: ignore[import-not-found]
from numpy.typing import NDArray
from open_spiel.python.algorithms.psro_v2.psro_v2 import PSROSolver  # type: ignore[import-untyped]

from crib_agents.open_spiel.game import NAME
from crib_agents.short_deck.game import Game, Table, add_to
from crib_agents.short_deck.tree import PONE, ROLES
from crib_training.baselines.curves import random_strategy

_NEGLIGIBLE = 1e-6  # what the linear program may leave on a policy outside the equilibrium


class _Member:
    """A policy in a population. OpenSpiel puts these in arrays, where a tuple would be unpacked."""

    def __init__(self, policy: Table) -> None:
        self.policy = policy


class Psro(PSROSolver):  # type: ignore[misc]
    """Its answer is each population, mixed by the equilibrium of the game between them."""

    def __init__(self, game: Game, seed: int) -> None:
        self._exact = game
        with contextlib.redirect_stdout(io.StringIO()):  # It prints its settings.
            super().__init__(
                pyspiel.load_game(NAME, {"ranks": game.deck.name}),
                self._best_responses,
                sims_per_entry=1,
                initial_policies=[_Member(policy) for policy in random_strategy(game, seed)],
                training_strategy_selector="probabilistic",
                meta_strategy_method="nash",
                sample_from_marginals=True,
            )

    def step(self) -> None:
        self.iteration()

    def strategy(self) -> list[Table]:
        return [self._mixed(role) for role in ROLES]

    def sample_episodes(self, policies: list[_Member], num_episodes: int) -> NDArray[np.float64]:
        """Each player's exact payoff, in place of OpenSpiel's estimate of it."""
        pone, dealer = policies
        margin = self._exact.margin(PONE, pone.policy, dealer.policy)
        return np.array([margin, -margin])

    def _best_responses(self, *_: Any, **__: Any) -> list[list[_Member]]:
        """The oracle: for each role, one new policy."""
        return [[_Member(self._exact.best_response(role, self._mixed(1 - role))[0])] for role in ROLES]

    def _mixed(self, role: int) -> Table:
        """The policy that plays like drawing from the role's population by its meta-strategy."""
        reach = self._exact.zeros(role)
        for member, prob in zip(self.get_policies()[role], self.get_meta_strategies()[role], strict=True):
            if prob > _NEGLIGIBLE:
                add_to(reach, self._exact.reach(role, member.policy), prob)
        return self._exact.policy_from(role, reach)
