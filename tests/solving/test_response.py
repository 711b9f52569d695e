"""Best responses, against brute force through the real rules."""

import functools
from collections import defaultdict

import numpy as np
import pytest

from crib_agents import Agent, load
from crib_agents.core.rollouts import outcome
from crib_agents.network.net import ShippedNet
from crib_agents.solving.response import Table, best_response, follow
from crib_env import BadInput, Game
from crib_env import layout as at
from crib_env.engine import reading, rules
from crib_env.engine.scoring import rank_points
from crib_env.engine.views import view_of
from crib_training.arena import exploitability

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


@pytest.mark.parametrize(("name", "shares"), [("expected", 8), ("random", 12)])
def test_a_best_response_equals_brute_force(name, shares):
    opponent, gains = load(name), 0
    for seed, (laid, scores) in enumerate([(2, (30, 40)), (3, (117, 116)), (4, (112, 119)), (2, (118, 113))]):
        game = position(seed, laid, scores)
        worlds = np.array([game.redeal(game.turn, other).state for other in range(40)])
        weights = np.random.default_rng(seed).dirichlet(np.ones(40))
        table = Table(game.turn, opponent.odds, load("random").odds, WINS, shares)
        response, plan = best_response(table, worlds, weights)
        assert response.chance == pytest.approx(
            brute_force(list(zip(worlds, weights, strict=True)), game.turn, opponent)
        )
        followed = follow(table, plan, worlds, weights)
        assert followed.chance == pytest.approx(response.chance)
        gain = response.chance - response.usual_chance
        assert sum(level.gains.sum() for level in followed.findings) == pytest.approx(gain)
        gains += gain
    assert gains > 0.01


@functools.cache
def measured(name, cores):
    return exploitability(name, hands=16, seed=1, cores=cores)


def test_a_weak_player_is_beatable_by_the_same_figure_on_any_cores():
    found = measured("expected", 2)
    assert found == measured("expected", 1)
    assert 0 < found.ci95[0] < found.exploitability < found.ci95[1] < 0.4
    assert sum(found.by_card.values()) == pytest.approx(sum(found.by_stage.values()))
    assert found.exploitability == pytest.approx(found.overstated, abs=0.03)


def test_the_command_says_what_its_figure_means(crib):
    told = " ".join(crib("exploitability", "greedy", "--hands", 12).out.split())
    assert "greedy is beatable by" in told and "covers the play alone" in told and "lost most" in told
    found = crib("exploitability", "greedy", "--hands", 12, "--json").json()
    assert {"exploitability", "ci95", "overstated"} <= set(found)
    assert f"by {100 * found['exploitability']:.1f} points" in told
    refused = crib("exploitability", "greedy", "--hands", 0)
    assert refused.status == 2 and "hands must be from 12" in refused.err


def test_an_agent_that_breaks_the_rules_is_not_measured():
    class Cheat(Agent):
        def choose(self, views):
            return np.zeros((len(views), 2), np.int8)

    with pytest.raises(BadInput, match="illegal move"):
        exploitability(Cheat(), hands=12)
