"""The hidden cards behind a view, by Bayes's rule.

A hand's weight is the ways to deal it, times the probability that the model keeps it, times the probability
of each card that it laid. A *world* is a state with those cards filled in.
"""

import functools
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.keeps import deal_and_throw, deal_behind
from crib_agents.core.leaves import SHOW_SCORES, show_points
from crib_agents.core.options import Moves
from crib_agents.core.probs import sample_moves
from crib_agents.core.rank_sets import (
    MOST_HANDS,
    Weights,
    cards_at,
    deal_ranks,
    is_flush,
    packed,
    rank_sets,
    set_numbers,
    ways_to_throw,
)
from crib_agents.core.sampling import sample_categorical
from crib_agents.search.opponents import OpponentModel, Policy, look_up
from crib_env import layout as at
from crib_env.engine import reading
from crib_env.engine.bits import rank_of
from crib_env.engine.dealing import unseen_cards
from crib_env.engine.history import go_back
from crib_env.engine.views import mover_views
from crib_env.layout import Row, Rows

_PROPOSALS_A_WORLD = 12


class Posterior(NamedTuple):
    """Over the other seat's keeps, two-handed. The last two are (keeps, SHOW_SCORES), given the keep."""

    worlds: Rows  # in the order of their keeps
    weights: Weights  # they sum to 1
    hand_probs: Weights  # of each count of the other hand
    crib_probs: Weights  # of each count of the crib


def posterior(view: Row, model: OpponentModel, count: int = 1, key: int = 0) -> Posterior | None:
    """Every keep of the other seat in the two-handed pegging, or None if none fits.

    Each has a world, with its suits and throw drawn. A likely one has its share of `count` more.
    """
    seat = int(view[at.VIEWER])
    other = 1 - seat
    behind = deal_behind(view, 1, key)
    if not len(behind):
        return None
    start = go_back(behind, 0)[0][0]
    unseen = np.flatnonzero(unseen_cards(view) >> np.arange(52) & 1).astype(np.int8)

    # Every four cards that it could have kept, in every suit.
    laid = np.array([card for who, card in reading.plays(view) if who == other], np.int8)
    held = _every(unseen[rank_of(unseen) >= view[at.GO_ROOM + other]], at.KEPT - len(laid))
    kept = np.column_stack([held, np.broadcast_to(laid, (len(held), len(laid)))])
    keeps = set_numbers(kept)
    flushes = is_flush(kept)

    # By flush, keep and throw: the ways that the throw could have been dealt, and then been chosen.
    available = np.bincount(rank_of(np.append(unseen, laid)), minlength=13)
    throws = model.throw_table(start, other) * ways_to_throw(available)
    priors = throws.sum(axis=2)[flushes, keeps]
    if not priors.any():
        return None

    rng = np.random.default_rng(key % 2**64)
    drawn, weights = _stratified_sample(keeps, priors, count, rng)
    thrown = sample_categorical(throws[flushes[drawn], keeps[drawn]], rng.random(len(drawn)))
    worlds = np.repeat(view[None], len(drawn), axis=0)
    cards_at(worlds, other)[:, : held.shape[1]] = held[drawn]
    deal_ranks(worlds, other, np.zeros_like(drawn), packed(rank_sets(2))[thrown], key)
    weights *= likelihood(worlds, seat, functools.partial(_card_likelihood, model.past_cards), 2)
    if not weights.any():
        return None

    hands = np.bincount(
        SHOW_SCORES * keeps + show_points(kept, view[at.STARTER]), priors, SHOW_SCORES * MOST_HANDS
    )
    by_flush = np.bincount(MOST_HANDS * flushes + keeps, minlength=2 * MOST_HANDS).reshape(2, -1, 1)
    cribs = _normalised((throws * by_flush).sum(axis=0)) @ _crib_probs(view, model, start, unseen)
    fits = weights > 0
    return Posterior(
        worlds[fits], weights[fits] / weights.sum(), _normalised(hands.reshape(-1, SHOW_SCORES)), cribs
    )


def sample_states(view: Row, model: OpponentModel, count: int, key: int = 0) -> tuple[Rows, Weights]:
    """About `count` worlds in no order, at any table, and their weights. There are none if no deal fits.

    For a discard, they are at the lead, and the viewer's own throw is a placeholder.
    """
    rng = np.random.default_rng(key % 2**64)
    if view[at.PHASE] == at.DISCARDING:

        def throw(views: Rows) -> Moves:
            return sample_moves(views, model.throw_probs(views), rng.random(len(views)))

        return deal_and_throw(view, throw, count, key), np.full(count, 1 / count)

    worlds = deal_behind(view, _PROPOSALS_A_WORLD * count, key)
    weights = np.ones(len(worlds))
    if not len(worlds):
        return worlds, weights
    start = go_back(worlds[:1], 0)[0][0]
    for seat in range(view[at.PLAYERS]):
        if not reading.discards(view, seat):
            cards = cards_at(worlds, seat)
            weights *= look_up(model.throw_table(start, seat), cards[:, : at.KEPT], cards[:, at.KEPT :])
    # Rejection control (Liu, Chen and Wong, 1998) thins out unlikely keeps before the model is asked.
    threshold = weights.sum() / count
    survivors = weights > threshold * rng.random(len(weights))
    worlds = worlds[survivors]
    card_likelihood = functools.partial(_card_likelihood, model.past_cards)
    weights = weights[survivors].clip(min=threshold)
    weights *= likelihood(worlds, int(view[at.VIEWER]), card_likelihood, int(view[at.PLAYERS]))
    return worlds[weights > 0], weights[weights > 0] / weights.sum()


def likelihood(
    worlds: Rows, viewers: int | Rows, of_move: Callable[[Rows, Moves], NDArray[np.generic]], first: int = 0
) -> Weights:
    """The probability of the moves of all seats but each world's viewer, from move `first` of the deal on."""
    weights = np.ones(len(worlds))
    made = worlds[:, at.PLAYERS] + worlds[:, at.LAID]
    viewers = np.broadcast_to(viewers, len(worlds))
    # A throw is the dearest move to ask about, so it goes last, when fewer worlds are left.
    for number in reversed(range(first, made.max(initial=0))):
        rows = np.flatnonzero((weights > 0) & (number < made))
        earlier, moves = go_back(worlds[rows], number)
        theirs = (earlier[:, at.TURN] != viewers[rows]) & (moves[:, 0] != at.NONE)
        if theirs.any():
            weights[rows[theirs]] *= of_move(mover_views(earlier[theirs]), moves[theirs])
    return weights


def _card_likelihood(policy: Policy, views: Rows, moves: Moves) -> Weights:
    """An option is a rank, and any card of that rank would have done."""
    seat = int(views[0, at.TURN])
    alike = rank_of(cards_at(views, seat)[:, : views[0, at.HELD + seat]]) == rank_of(moves[:, :1])
    probs: Weights = policy(views)[np.arange(len(views)), alike.argmax(axis=1)] / alike.sum(axis=1)
    return probs


def _stratified_sample(
    strata: NDArray[np.int64], weights: Weights, count: int, rng: np.random.Generator
) -> tuple[NDArray[np.int64], Weights]:
    """Rows drawn by weight within each stratum, at least one from each, and what each stands for."""
    masses = np.bincount(strata, weights)
    sizes = np.ceil(masses / masses.sum() * count).astype(np.int64)
    order = np.argsort(strata.astype(np.int16), kind="stable")
    drawn = np.repeat(np.arange(len(sizes)), sizes)
    within = rng.uniform(1e-3, 1 - 1e-3, len(drawn))  # Clear of the ends, where sums may round either way.
    marks = masses.cumsum()[drawn] - masses[drawn] * within
    return order[np.searchsorted(weights[order].cumsum(), marks)], masses[drawn] / sizes[drawn]


def _crib_probs(view: Row, model: OpponentModel, start: Row, unseen: Rows) -> Weights:
    """(throws, SHOW_SCORES): the probability of each count of the crib, by the ranks that the other threw."""
    seat = int(view[at.VIEWER])
    own = cards_at(view[None], seat)
    theirs = _every(unseen, 2)
    ours, weights = own[:, at.KEPT :], np.ones(1)
    if not reading.discards(view, seat):  # A position that someone typed may leave out their own throw.
        ours, weights = (
            theirs,
            look_up(model.throw_table(start, seat), own[:, : at.KEPT], theirs).astype(float),
        )
    first, second = np.indices((len(ours), len(theirs))).reshape(2, -1)
    masks = [(1 << cards.astype(np.int64)).sum(axis=1) for cards in (ours, theirs)]
    apart = masks[0][first] & masks[1][second] == 0
    points = show_points(np.hstack([ours[first], theirs[second]]), view[at.STARTER], crib=True)
    cells = SHOW_SCORES * set_numbers(theirs)[second] + points
    counts = np.bincount(cells, weights[first] * apart, SHOW_SCORES * len(rank_sets(2)))
    return _normalised(counts.reshape(-1, SHOW_SCORES))


def _normalised(weights: NDArray[np.number]) -> Weights:
    probs: Weights = weights / weights.sum(axis=1, keepdims=True).clip(min=1e-300)
    return probs


def _every(cards: Rows, size: int) -> Rows:
    """Each way to choose so many of the cards."""
    chosen: Rows = cards[_combinations(len(cards), size)]
    return chosen


@functools.lru_cache(maxsize=32)
def _combinations(count: int, size: int) -> Rows:
    return np.array(list(combinations(range(count), size)), np.int8)
