"""Opponent models: what another seat throws at a score, and which card it lays."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import combinations
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent
from crib_agents.core.keeps import discard_view
from crib_agents.core.options import MAX_OPTIONS, PLAY_OPTIONS
from crib_agents.core.probs import Probs, open_options
from crib_agents.core.rank_sets import MOST_HANDS, cards_at, is_flush, rank_sets, set_numbers, ways_to_deal
from crib_agents.core.sampling import sum_by
from crib_agents.features.sparse import Floats
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.short_deck import short_ranks
from crib_env.engine.views import mover_views
from crib_env.layout import Row, Rows

# From views, all of one phase, to the probability of each option.
Policy: TypeAlias = Callable[[Rows], Probs]

# Throws change as the end nears. A need up to each first number is taken to be the second.
_NEED_BANDS = ((2, 2), (5, 4), (11, 8), (20, 15), (121, 60))
_TABLES_KEPT = 32  # Real scores are too many to keep, at over 1 MB each.
_THROWS_A_FLUSH = 4  # hands asked about for each suited keep
_AGENT_FLOOR = 0.02  # An imagined hand may differ from the real one in suits and throw, and so in its card.


@dataclass(frozen=True)
class Mixture:
    """A policy that makes each choice by one of several, drawn by their weights."""

    parts: tuple[tuple[float, Policy], ...]

    def __call__(self, views: Rows) -> Probs:
        width = width_of(views)
        probs = np.zeros((len(views), width))
        for weight, policy in self.parts:
            probs += weight * policy(views)[:, :width]
        return probs


def uniform_policy(views: Rows) -> Probs:
    is_open = open_options(views, width_of(views))
    probs: Probs = is_open / is_open.sum(axis=1, keepdims=True)
    return probs


def width_of(views: Rows) -> int:
    """How many columns a policy needs for these views."""
    return PLAY_OPTIONS if views[0, at.PHASE] == at.PLAYING else MAX_OPTIONS


@dataclass(frozen=True, eq=False)
class OpponentModel:
    """`past_cards` explains the cards already laid, and may allow for more than `cards` expects.

    If `banded`, throws are asked about at a few scores that stand for the rest, until a side needs
    `real_within` or fewer.
    """

    throws: Policy
    cards: Policy
    past_cards: Policy
    banded: bool = True
    real_within: int = 0
    _tables: dict[bytes, Floats] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, agent: Agent, banded: bool = True) -> "OpponentModel":
        past_cards = Mixture(((1 - _AGENT_FLOOR, agent.odds), (_AGENT_FLOOR, uniform_policy)))
        return cls(agent.odds, agent.odds, past_cards, banded)

    def throw_table(self, start: Row, seat: int) -> Floats:
        """(2, keeps, throws): the probability that a seat dealt just these cards would split them so.

        The first axis is whether the four kept are a flush. `start` has the scores as the deal began.
        """
        players = int(start[at.PLAYERS])
        from_pone = (start[at.DEALER] + 1 + np.arange(players)) % players
        needs = start[at.TARGET] - start[at.SCORES + from_pone]
        ranks = short_ranks(start)
        if self.banded and not ranks and needs.min() > self.real_within:
            needs = [next(like for most, like in _NEED_BANDS if need <= most) for need in needs]
        scores = [121 - need for need in needs]
        view = discard_view(scores, players - 1, from_pone.tolist().index(seat), ranks)
        table = self._tables.get(key := view.tobytes())
        if table is None:
            if self.real_within and len(self._tables) >= _TABLES_KEPT:
                self._tables.clear()
            table = self._tables[key] = ask_throws(self.throws, view)
        return table

    def throw_probs(self, views: Rows) -> Probs:
        """By option, from the table, for views of one seat at one score."""
        seat = int(views[0, at.TURN])
        kept, thrown = splits_of(cards_at(views, seat))
        probs = look_up(self.throw_table(views[0], seat), kept, thrown).astype(np.float64)
        # The other throws were asked about in hands with no flush on offer, so they share what that leaves.
        flushes = is_flush(kept) * (not short_ranks(views[0]))
        left = 1 - (probs * flushes).sum(axis=1, keepdims=True)
        probs *= np.where(flushes, 1, left.clip(min=0))
        probs /= probs.sum(axis=1, keepdims=True)
        return probs


def look_up(table: Floats, kept: NDArray[np.integer], thrown: NDArray[np.integer]) -> Floats:
    """A throw table's entries for cards, which are on the last axis."""
    probs: Floats = table[is_flush(kept), set_numbers(kept), set_numbers(thrown)]
    return probs


def splits_of(hands: Rows) -> tuple[Rows, Rows]:
    """(hands, options, cards): what each discard option keeps, and what it throws."""
    kept, thrown = _split_slots(hands.shape[1])
    return hands[:, kept], hands[:, thrown]


@functools.cache
def _split_slots(dealt: int) -> tuple[list[list[int]], list[list[int]]]:
    thrown = [list(slots) for slots in combinations(range(dealt), dealt - at.KEPT)]
    return [[slot for slot in range(dealt) if slot not in gone] for gone in thrown], thrown


def ask_throws(policy: Policy, view: Row) -> Floats:
    """A throw table at a `discard_view`.

    Every set of ranks is asked about once with no flush on offer, and every flush with a few throws.
    """
    dealt = rules.cards_dealt(int(view[at.PLAYERS]))
    throw_ranks = rank_sets(dealt - at.KEPT)
    sets = rank_sets(dealt)[ways_to_deal(dealt) > 0]
    flush_ranks = np.array(list(combinations(range(13), at.KEPT)))
    if deck := short_ranks(view):
        sets = sets[(deck >> sets & 1).all(axis=1)]
        flush_ranks = flush_ranks[:0]
    unsuited = 4 * sets + np.arange(dealt) % 4
    clubs = 4 * flush_ranks.repeat(_THROWS_A_FLUSH, axis=0)
    others = 4 * np.random.default_rng(0).choice(throw_ranks, len(clubs)) + 1 + np.arange(dealt - at.KEPT)
    hands = np.sort(np.vstack([unsuited, np.hstack([clubs, others])])).astype(np.int8)

    views = np.repeat(view[None], len(hands), axis=0)
    cards_at(views, int(view[at.TURN]))[:] = hands
    kept, thrown = splits_of(hands)
    probs = policy(mover_views(views))[:, : kept.shape[1]]

    def means(cells: NDArray[np.int64], asked: Probs, size: int) -> Probs:
        counts = sum_by(cells, np.ones_like(asked), size)
        found: Probs = sum_by(cells, asked, size) / counts.clip(min=1)
        return found

    keeps = set_numbers(kept)
    cells = keeps * len(throw_ranks) + set_numbers(thrown)
    plain = slice(len(unsuited))
    flushes = is_flush(kept) == 1
    table = np.empty((2, MOST_HANDS, len(throw_ranks)), np.float32)
    table[0] = means(cells[plain], probs[plain], table[0].size).reshape(table[0].shape)
    # A flush is kept at least as readily as its ranks would be.
    table[1] = np.maximum(table[0], means(keeps[flushes], probs[flushes], MOST_HANDS)[:, None])
    return table
