"""`solver`: a network discards, and the pegging is solved, from the third card or from the lead."""

import contextlib
import functools
import math
import numbers
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent, MixingAgent
from crib_agents.core import options
from crib_agents.core.probs import Probs, probs_of_moves
from crib_agents.network.lookahead import LEADING
from crib_agents.network.net import NetAgent, ShippedNet, network_for
from crib_agents.network.opener import is_first_card
from crib_agents.network.values import can_peg_out
from crib_agents.short_deck.deck import MAX_RANKS
from crib_agents.short_deck.resolving import with_pegging_solved
from crib_agents.solving import cfr
from crib_agents.solving.model import TEMPERATURE, Endgame, Model, Opening, game_after, model_of, openings_of
from crib_agents.solving.priors import Start
from crib_agents.solving.solutions import FIRST_SOLVED, Solution, Solutions
from crib_agents.solving.tree import SETS
from crib_env import layout as at
from crib_env.deck.cards import ranks_text
from crib_env.engine.checks import whole_number
from crib_env.engine.short_deck import batch_ranks, short_ranks
from crib_env.errors import BadInput
from crib_env.layout import Row, Rows

ITERATIONS, _MOST_ITERATIONS = 16, 100_000
_DEALS_KEPT = 16  # or more, for a larger batch. Each takes some 3 MB.
_KEEPING = threading.Lock()
_PONDERING = threading.Lock()  # A solve takes every core, so one table at a time works ahead.


class SolverAgent(MixingAgent):
    name = "solver"
    slow = True
    time_limit = math.inf  # in seconds a move. Only a table sets one, since a match must repeat.

    def __init__(
        self,
        network: NetAgent | ShippedNet | None = None,
        iterations: int = ITERATIONS,
        temperature: float = TEMPERATURE,
        endgame: Endgame | None = None,
    ) -> None:
        self._network = network
        self.iterations = whole_number("iterations", iterations, 1, _MOST_ITERATIONS)
        if not isinstance(temperature, numbers.Real) or not 0 < temperature < math.inf:
            raise BadInput(f"the solver's temperature is a number of points above 0, not {temperature!r:.40}")
        self.temperature: float = temperature
        self.endgame: Endgame = endgame or Endgame()
        self._kept: dict[Start, Solutions] = {}
        self._room: int = _DEALS_KEPT

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts with no solutions, so that a batch's are freed with its agent."""
        return vars(self) | {"_kept": {}, "_room": _DEALS_KEPT}

    @property
    def model(self) -> Model:
        return model_of(network_for(self._network, 2), self.temperature, self.endgame)

    @property
    def surrogate(self) -> Agent:
        return network_for(self._network, 2)

    def check_players(self, players: int) -> None:
        if players != 2:
            raise BadInput(f"solver plays two-handed only, not with {players} players")
        network = network_for(self._network, 2)
        network.check_players(players)
        if not network.checkpoint.header.ranks:
            _warm_up(self.model)

    def odds(self, views: Rows) -> Probs:
        if (views[:, at.PLAYERS] != 2).any():
            self.check_players(int(views[:, at.PLAYERS].max()))
        probs = np.zeros((len(views), options.MAX_OPTIONS))
        decks = batch_ranks(views)
        for deck in np.unique(decks).tolist():
            odds = _on_short_deck(self.surrogate, deck).odds if deck else self._full_deck_odds
            probs[decks == deck] = odds(views[decks == deck])
        return probs

    def ponder(self, view: Row) -> None:
        """The solves of the first two cards take longest, and each can start a card before it is needed."""
        if view[at.PHASE] != at.PLAYING or view[at.LAID] >= FIRST_SOLVED or short_ranks(view):
            return
        *needs_and_starter, lead, _ = openings_of(view[None])[0].tolist()
        start = Start(*needs_and_starter)
        if self.endgame.solves_first_cards(start):
            (solutions,) = self._solutions_at([start])
            if _PONDERING.acquire(blocking=False):
                threading.Thread(target=_solve_ahead, args=(solutions, lead), daemon=True).start()

    def _full_deck_odds(self, views: Rows) -> Probs:
        model = self.model
        probs = np.zeros((len(views), options.MAX_OPTIONS))
        if len(views) == 1 and views[0, at.PHASE] == at.DISCARDING:
            _prepare(model, views[0])
        first = is_first_card(views)
        rows = np.flatnonzero((views[:, at.PHASE] == at.PLAYING) & ~can_peg_out(views))
        openings = openings_of(views[rows])
        groups = list(_alike(openings))
        solutions = self._solutions_at([Start(*openings[alike[0], :3].tolist()) for alike in groups])
        for alike, solved in zip(groups, solutions, strict=True):
            lead, reply = openings[alike[0], 3:].tolist()
            solved.limit_time(lead, reply, self.time_limit)
            probs[rows[alike], : at.KEPT] = solved.probs(lead, reply, views[rows[alike]])
        unsolved = probs.sum(axis=1) == 0
        probs[unsolved & first] = model.opener.odds(views[unsolved & first])
        # What is left: discards, cards that win at once, and the last cards of a seat that plays alone.
        rest = unsolved & ~first
        probs[rest] = probs_of_moves(views[rest], model.net.choose(views[rest]))
        probs /= probs.sum(axis=1, keepdims=True)
        return probs

    def _solutions_at(self, starts: list[Start]) -> list[Solutions]:
        """The latest are kept."""
        model = self.model
        with _KEEPING:
            kept = self._kept
            for start in starts:
                kept[start] = kept.pop(start) if start in kept else Solutions(model, start, self.iterations)
            self._room = max(self._room, 2 * len(set(starts)))
            self._kept = dict(list(kept.items())[-self._room :])
        return [kept[start] for start in starts]


def _solve_ahead(solutions: Solutions, lead: int) -> None:
    # The move that needs this solve reports its failure. A program that is exiting has no such move.
    with contextlib.suppress(Exception):
        solutions.solve_first(LEADING if lead == at.NONE else lead)
    _PONDERING.release()


@functools.lru_cache(maxsize=1)
def _warm_up(model: Model) -> None:
    """Make the tables and compile the code now, and not in the first move."""
    no_views = np.zeros((0, at.SIZE), np.int8)
    openings_of(no_views)
    ranges = np.ones((2 * SETS, cfr.BUCKETS), np.float32)
    start = Start(121, 121, 0)
    game = game_after(Opening(start, 0, 0), model.prior(start).stakes(), ranges)
    Solution.of(game, cfr.solve(game, 1)).look_up(no_views, np.zeros(0, np.int64))


def _prepare(model: Model, view: Row) -> None:
    """At a table the first card is the longest wait, so the discard takes some of its work."""
    dealer = view[at.DEALER]
    pones, dealers = (int(view[at.TARGET] - view[at.SCORES + seat]) for seat in (1 - dealer, dealer))
    model.throw_tables((121 - pones, 121 - dealers))


def _on_short_deck(network: Agent, deck: int) -> Agent:
    """A deck that is too large to solve is left to the network."""
    return with_pegging_solved(network, ranks_text(deck)) if deck.bit_count() <= MAX_RANKS else network


def _alike(openings: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
    """The numbers of the rows in each group of equal ones."""
    keys = (openings + 1) @ 128 ** np.arange(openings.shape[1])
    order = np.argsort(keys, kind="stable")
    return iter(np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else ())
