"""The players that search: `best`, and `responder:SPEC`. Each makes the top move of `evaluate`."""

import numpy as np

from crib_agents.agent import Agent, Moves, no_moves
from crib_agents.core import options
from crib_agents.core.leaves import STAKE, WIN, hand_scores
from crib_agents.core.probs import before_discarding
from crib_agents.core.rollouts import Indices
from crib_agents.features.sparse import CLOSED, Floats
from crib_agents.network.net import NetAgent, ShippedNet, network_for
from crib_agents.search.evaluation import ARENA_ROLLOUTS, MAX_ROLLOUTS, evaluate
from crib_agents.search.fallible import noisy_network
from crib_agents.search.opponents import OpponentModel
from crib_agents.search.rollouts import Evaluation, scale_at
from crib_env import layout as at
from crib_env.engine import reading
from crib_env.engine.checks import whole_number
from crib_env.engine.short_deck import short_ranks
from crib_env.layout import Row, Rows

_NEAR_THE_END = 20  # points
_MOST_DISCARDS = 4


class SearchAgent(Agent):
    """Searches against a noisy copy of its network. `rollouts` is the effort for each move. Moves repeat."""

    name = "best"
    # Moves further behind than this, in the network's points, are not searched until the end is near.
    _margins = {at.DISCARDING: 0.25, at.PLAYING: 0.6}  # noqa: RUF012
    # A real opponent is not the model, so in two-handed pegging the network's own value has half the say.
    _search_share = 0.5

    def __init__(self, rollouts: int = ARENA_ROLLOUTS, network: NetAgent | ShippedNet | None = None) -> None:
        self.rollouts = whole_number("rollouts", rollouts, 1, MAX_ROLLOUTS)
        self._network = network

    @property
    def surrogate(self) -> Agent:
        return self._network or ShippedNet()

    def check_players(self, players: int) -> None:
        network_for(self._network, players).check_players(players)

    def choose(self, views: Rows) -> Moves:
        moves = no_moves(len(views))
        wholes, _ = before_discarding(views)
        for view, whole, move in zip(np.ascontiguousarray(views), wholes, moves, strict=True):
            option = self._best_option(whole)
            if not options.is_open(view, option):  # Someone else threw the first card of two.
                option = self._best_option(view)
            options.write_move(view, option, move)
        return moves

    def _evaluate(self, view: Row, close: Indices, network: NetAgent) -> Evaluation | None:
        return evaluate(view, close, noisy_network(network), network, self.rollouts)

    def _best_option(self, view: Row) -> int:
        if (winner := options.pegging_out(view)) != at.NONE:
            return winner
        network = network_for(self._network, int(view[at.PLAYERS]))
        values = network.values(view[None])[0]
        close = self._worth_searching(view, values)
        found = self._evaluate(view, close, network.trunk) if len(close) > 1 else None
        if found is None:
            return int(close[0])
        point_worth, lead_weight = scale_at(view, network)
        points = (found.values[:, WIN] + lead_weight / 4 * found.values[:, STAKE]) / point_worth
        if view[at.PLAYERS] == 2 and view[at.PHASE] == at.PLAYING:
            points = self._search_share * points + (1 - self._search_share) * values[close]
        sure_win = (abs(found.values[:, WIN] - 1) < 1e-9) & (found.errors < 1e-9)
        sure_win &= not (network.table.skunks or short_ranks(view))
        return int(close[np.lexsort((points, sure_win))[-1]])

    def _worth_searching(self, view: Row, values: Floats) -> Indices:
        """The network's favourite first."""
        ranked = np.argsort(-values, kind="stable")[: np.count_nonzero(values > CLOSED)]
        if short_ranks(view):  # The network learnt on a whole deck.
            return ranked
        near_the_end = view[at.TARGET] - max(reading.scores(view)) <= _NEAR_THE_END
        if view[at.PHASE] == at.PLAYING and (near_the_end or view[at.LAID] >= 2 * view[at.PLAYERS] - 1):
            return ranked  # Late in the pegging few hands are possible, and the search is short.
        if not near_the_end:
            close = np.count_nonzero(values >= values.max() - self._margins[int(view[at.PHASE])])
            return ranked[: min(int(close), _MOST_DISCARDS)]
        safest = max(ranked, key=lambda option: min(hand_scores(view, option)))
        return np.array(list(dict.fromkeys([*ranked[:_MOST_DISCARDS], safest])))


class ResponderAgent(SearchAgent):
    """A best response to one agent, which it asks how it would play each hand that it could hold."""

    _margins = {at.DISCARDING: 0.6, at.PLAYING: np.inf}  # noqa: RUF012
    _search_share = 1

    def __init__(self, opponent: Agent, rollouts: int = ARENA_ROLLOUTS, banded: bool = True) -> None:
        super().__init__(rollouts)
        self.name = f"responder:{opponent.name}"
        self.opponent = opponent
        self.slow = opponent.slow
        self.model = OpponentModel.of(opponent, banded)
        quick = opponent.surrogate
        self.rollout_model = self.model if quick is opponent else OpponentModel.of(quick, banded)

    def check_players(self, players: int) -> None:
        self.opponent.check_players(players)

    def close(self) -> None:
        self.opponent.close()

    def _evaluate(self, view: Row, close: Indices, network: NetAgent) -> Evaluation | None:
        model = self.model if view[at.PHASE] == at.PLAYING else self.rollout_model
        return evaluate(view, close, model, network, self.rollouts, search_lead=True)
