"""The hidden cards behind a view, weighted by how likely ordinary players were to keep and lay them so."""

import numpy as np
from numpy.typing import NDArray

from crib_agents.coach.ordinary import card_odds, rates_of, splits, throw_rates
from crib_agents.core.options import Moves
from crib_agents.core.rank_sets import Weights
from crib_agents.core.rollouts import make_moves
from crib_agents.search.beliefs import sample_worlds, take_back
from crib_env import layout as at
from crib_env.engine import reading, rules
from crib_env.engine.views import mover_views
from crib_env.kernels.compiled import row_function
from crib_env.layout import Row, Rows

# Every view is given the same draws, so figures repeat, and move smoothly from one score to the next.
KEY = 121
_DEALT_FOR_EACH_KEPT = 12


def cards_at(states: Rows, seat: int) -> Rows:
    """A seat's four cards for the show and then its throw or, before it has thrown, its hand."""
    return states[:, rules.hand_at(seat) :][:, : rules.cards_dealt(int(states[0, at.PLAYERS]))]


def as_moves(cards: NDArray[np.integer]) -> Moves:
    """From rows of one card or two."""
    moves = np.full((len(cards), 2), at.NONE, np.int8)
    moves[:, : cards.shape[1]] = cards
    return moves


def throw_is_known(view: Row) -> bool:
    return bool(view[rules.hand_at(int(view[at.VIEWER])) + at.KEPT] != at.NONE)


def imagine_deals(view: Row, count: int) -> tuple[Rows, Moves, Weights]:
    """For a discard: fresh deals around the viewer's hand, the others' throws (n, seats, 2), and weights."""
    states, weights = sample_worlds(view, count, KEY)
    players, chance = int(view[at.PLAYERS]), np.random.default_rng(KEY)
    _take_all_back(states, rules.cards_dealt(players))
    throws = np.full((count, players, 2), at.NONE, np.int8)
    for seat in set(range(players)) - {int(view[at.VIEWER])}:
        kept, thrown = (cards_at(states, seat)[:, slots] for slots in splits(players))
        passed = rates_of(throw_rates(view, seat), kept, thrown).cumsum(axis=1)
        chosen = (passed >= chance.random((count, 1)) * passed[:, -1:]).argmax(axis=1)
        throws[:, seat] = as_moves(thrown[np.arange(count), chosen])
    return states, throws, weights


def imagine_plays(view: Row, count: int) -> tuple[Rows, Weights]:
    """For a card: about `count` states in no order, or none if no deal fits."""
    states, weights = sample_worlds(view, _DEALT_FOR_EACH_KEPT * count, KEY)
    if not weights.any():
        return states[:0], weights[:0]
    start = at_the_lead(view, states[:1])[0]
    for seat in range(view[at.PLAYERS]):
        if seat != view[at.VIEWER] or not throw_is_known(view):
            cards = cards_at(states, seat)
            weights *= rates_of(throw_rates(start, seat), cards[:, : at.KEPT], cards[:, at.KEPT :])
    # Thin out the unlikely keeps before the network is asked about them. The survivors stand for the rest.
    level = weights.sum() / count
    kept = weights >= level * np.random.default_rng(KEY).random(len(weights))
    states, weights = states[kept], weights[kept].clip(min=level)
    weights *= likelihood_of_plays(view, states)
    return states, weights / weights.sum()


def at_the_lead(view: Row, states: Rows) -> Rows:
    """The states, with the cards laid and their points taken back."""
    states, scores = states.copy(), slice(at.SCORES, at.SCORES + at.MAX_SEATS)
    _take_all_back(states, at.KEPT)
    trial = states[0].copy()
    trial[scores], trial[at.TARGET] = 0, 121
    for _, card in reading.plays(view):
        rules.move(trial, card)
    states[:, scores] = (view[scores] - trial[scores]).clip(min=0)
    return states


def likelihood_of_plays(view: Row, states: Rows) -> Weights:
    """The chance that the other seats, with the cards of each state, would have laid what they did."""
    states, likelihood = at_the_lead(view, states), np.ones(len(states))
    for seat, card in reading.plays(view):
        if seat != view[at.VIEWER]:
            ranks = cards_at(states, seat)[:, : states[0, at.HELD + seat]] >> 2
            alike = ranks == card >> 2  # Any card of the rank would have done.
            odds = card_odds(mover_views(states), looking_back=True)[
                np.arange(len(states)), alike.argmax(axis=1)
            ]
            likelihood *= odds / alike.sum(axis=1)
        make_moves(len(states), states, as_moves(np.full((len(states), 1), card)))
    return likelihood


@row_function
def _take_all_back(states: Rows, slots: int) -> None:
    for i in range(len(states)):
        take_back(states[i], slots)
