"""Best responses, against brute force through the real rules."""

import functools
from collections import defaultdict

import numpy as np
import pytest

from crib_agents import load
from crib_agents.core.leaves import WIN, outcome
from crib_agents.network.net import ShippedNet
from crib_agents.search.evaluation import leaves_of
from crib_agents.search.response import Pegging, best_response
from crib_env import Game
from crib_env import layout as at
from crib_env.engine import reading, rules
from crib_env.engine.scoring import rank_points
from crib_env.engine.views import view_of

WINS = ShippedNet().network(2).table.values


def position(seed, laid, scores):
    """A game between two `expected`, after so many cards."""
    game, agent = Game(seed=seed), load("expected")
    while game.state[at.PHASE] == at.DISCARDING or game.state[at.LAID] < laid:
        game.play(int(agent.choose(game.view(game.turn)[None])[0, 0]))
    game.state[at.SCORES : at.SCORES + 2] = scores
    return game


def brute_force(worlds, seat, opponent):
    """The weighted sum of the best chances. `worlds` are (state, weight) that look alike to the seat."""
    state = worlds[0][0]
    if state[at.PHASE] != at.PLAYING:
        return sum(weight * outcome(end, seat, False, rank_points(), WINS, 0)[0] for end, weight in worlds)

    def after(moves):
        seen = defaultdict(list)
        for state, weight, card in moves:
            rules.move(later := state.copy(), card)
            seen[card // 4, later[at.TURN], later[at.PHASE]].append((later, weight))
        return sum(brute_force(alike, seat, opponent) for alike in seen.values())

    if state[at.TURN] == seat:
        legal = reading.hand(state, seat)[: rules.legal_count(state)]
        return max(after([(*world, card) for world in worlds]) for card in legal)
    odds = opponent.odds(np.array([view_of(state, 1 - seat) for state, _ in worlds]))
    return after(
        (state, weight * chance, reading.hand(state, 1 - seat)[option])
        for (state, weight), chances in zip(worlds, odds, strict=True)
        for option, chance in enumerate(chances)
        if chance
    )


@pytest.mark.parametrize(("name", "shares"), [("expected", 8), ("random", 12), ("random", 0)])
def test_a_best_response_equals_brute_force(name, shares):
    opponent, gains = load(name), 0
    for seed, (laid, scores) in enumerate(
        [(1, (30, 40)), (2, (30, 40)), (3, (117, 116)), (4, (112, 119)), (2, (118, 113))]
    ):
        game = position(seed, laid, scores)
        worlds = np.array([game.redeal(game.turn, other).state for other in range(100)])
        weights = np.random.default_rng(seed).dirichlet(np.ones(100))
        leaf_values = functools.partial(leaves_of(ShippedNet().network(2)).of, seats=game.turn)
        pegging = Pegging(game.turn, opponent.odds, leaf_values, shares=shares)
        response = best_response(pegging, worlds, weights)
        value = weights @ response.values[:, WIN]
        exact = brute_force(list(zip(worlds, weights, strict=True)), game.turn, opponent)
        assert value == pytest.approx(exact, abs=1e-5)
        followed = best_response(pegging, worlds, weights, response.plan)
        assert weights @ followed.values[:, WIN] == pytest.approx(value)
        gain = value - weights @ response.baseline_wins
        assert followed.decisions.gains.sum() == pytest.approx(gain)
        gains += gain
    assert gains > 0.01


def test_a_response_cannot_tell_a_forced_card_from_a_chosen_one():
    game = position(3, 1, (30, 40))
    worlds = np.array([game.redeal(game.turn, other).state for other in range(1000)])
    leaf_values = functools.partial(leaves_of(ShippedNet().network(2)).of, seats=game.turn)
    response = best_response(Pegging(game.turn, load("expected").odds, leaf_values), worlds, np.ones(1000))
    assert len(response.plan) == len(response.decisions.views) > 300
