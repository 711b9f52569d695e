"""The history of a deal, the opponent model, and the hidden cards that follow from them."""

import dataclasses

import numpy as np
import pytest

from crib_agents import load
from crib_agents.core.keeps import ask_keeps, deal_behind, discard_view
from crib_agents.core.rank_sets import MOST_HANDS
from crib_agents.network.net import ShippedNet
from crib_agents.search import opponents
from crib_agents.search.fallible import noisy_network
from crib_agents.search.opponents import OpponentModel
from crib_agents.search.posterior import posterior, sample_states
from crib_env import layout as at
from crib_env.engine import reading
from crib_env.engine.game import Game
from crib_env.engine.history import go_back
from crib_env.engine.views import view_of
from search.test_best import turns, view


def model_for(players):
    return noisy_network(ShippedNet().network(players).trunk)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_going_back_gives_each_state_of_the_deal_and_its_move(players):
    agent = load("random", seed=players)
    for seed in range(30):
        game = Game(players, seed=seed)
        game.state[at.SCORES : at.SCORES + players] = [70, 30, 70, 30][:players]
        states, moves = [], []
        while not game.deal_over:
            states.append(game.state.copy())
            moves.append(agent.choose(game.view(game.turn)[None])[0])
            for card in reading.cards_of(moves[-1]):
                game.play(card)
        for number in range(len(states)):
            (earlier,), (move,) = go_back(states[-1][None], number)
            assert np.array_equal(earlier, states[number])
            made = moves[number].tolist() if number < len(states) - 1 else [at.NONE] * 2
            assert sorted(move) == sorted(made)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_worlds_fit_the_view_and_its_gos(players):
    gos = 0
    for game in turns(players, seed=1, deals=2):
        if game.state[at.PHASE] == at.PLAYING:
            seen = game.view(game.turn)
            samples = [sample_states(seen, model_for(players), 20)]
            if players == 2:
                samples.append(posterior(seen, model_for(2), 20)[:2])
            for worlds, weights in samples:
                assert weights.sum() == pytest.approx(1)
                for state in worlds[:40]:
                    assert np.array_equal(view_of(state, game.turn), seen)
                    for seat in range(players):
                        gos += (room := seen[at.GO_ROOM + seat]) > 0
                        assert all(card // 4 >= room for card in reading.hand(state, seat))
    assert gos


def test_the_posterior_has_the_keeps_that_the_agent_really_makes():
    agent = load("expected")
    seen = view("3C 4D QS KH", discards=["AH", "2D"], starter="7C")
    dealers = discard_view((0, 0), 1, 1)
    dealers[at.CARDS : at.PLAYS] = seen[at.CARDS : at.PLAYS]
    real = ask_keeps(agent.choose, dealers, 60_000, 0)
    found = posterior(seen, OpponentModel.of(agent))
    ranks = [reading.hand(world, 1) for world in found.worlds]
    for rank in range(13):
        holding = found.weights @ (np.array(ranks) // 4 == rank).any(axis=1)
        assert holding == pytest.approx((real.cards[:, :4] // 4 == rank).any(axis=1).mean(), abs=0.015)
    assert len(found.worlds) < MOST_HANDS


def test_a_dealer_who_passes_up_fifteen_is_less_likely_to_hold_a_five():
    def probability_of_a_five(seen):
        found = posterior(seen, model_for(2))
        return found.weights @ [4 in np.floor_divide(reading.hand(world, 1), 4) for world in found.worlds]

    led = {"discards": ["AH", "2D"], "starter": "7C"}
    passed_up = view("3C 4D QS", plays=[[0, "KH"], [1, "9S"]], **led)
    no_offer = view("3C KH QS", plays=[[0, "4D"], [1, "9S"]], **led)
    assert probability_of_a_five(passed_up) < 0.6 * probability_of_a_five(no_offer)


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 3, 4])
def test_sampled_hands_hold_pairs_as_often_as_kept_hands_do(players):
    def pairs(state):
        return 4 - len({card // 4 for card in reading.hand(state, state[at.DEALER])})

    real, sampled, uniform = [], [], []
    for seed in range(1000):
        game = next(game for game in turns(players, seed) if game.state[at.PHASE] == at.PLAYING)
        real.append(pairs(game.state))
        if seed < 20:
            seen = game.view(game.turn)
            worlds, weights = sample_states(seen, model_for(players), 200, seed)
            sampled.append(weights @ list(map(pairs, worlds)))
            uniform += map(pairs, deal_behind(seen, 200, seed))
    assert np.mean(sampled) == pytest.approx(np.mean(real), abs=0.06)
    assert np.mean(uniform) < np.mean(real) - 0.1


def test_the_posterior_foretells_the_networks_hidden_cards_better_than_chance():
    ours = uniform = 0
    for seed in range(60):
        game = next(game for game in turns(2, seed) if game.state[at.LAID] == 4)
        seen, other = game.view(game.turn), 1 - game.turn
        truth = [card // 4 for card in reading.hand(game.state, other)]

        def right(worlds, other=other, truth=truth):
            return [[card // 4 for card in reading.hand(world, other)] == truth for world in worlds]

        found = posterior(seen, model_for(2))
        ours += found.weights @ right(found.worlds)
        uniform += np.mean(right(deal_behind(seen, 400, seed)))
    assert ours > 2 * uniform


@pytest.mark.parametrize("players", [2, 4])
def test_a_seat_that_missed_a_winning_card_can_still_be_read(players):
    """Needing one point, it passed up a fifteen, and laid that card later."""
    if players == 2:
        plays = [[0, "7H"], [1, "KD"], [0, "2C"], [1, "8S"]]
        seen = view("3S 4H", (50, 120), discards=["AH", "QD"], starter="9C", plays=plays)
        assert posterior(seen, model_for(2)).weights.sum() == pytest.approx(1)
    else:
        plays = [[3, "7H"], [0, "5D"], [1, "QH"], [2, "4S"], [3, "3S"], [1, "AC"], [2, "9D"]]
        table = {"players": 4, "target": 61, "seat": 3, "discards": ["4D"], "starter": "7D", "plays": plays}
        seen = view("6S JH", (60, 54, 60, 54), 2, **table)
    assert sample_states(seen, model_for(players), 8)[1].sum() == pytest.approx(1)


def test_near_the_end_keeps_are_asked_about_at_the_real_scores_and_few_tables_are_kept(monkeypatch):
    asked = []
    monkeypatch.setattr(opponents, "ask_throws", lambda _, view: asked.append(reading.scores(view)) or view)
    model = dataclasses.replace(noisy_network(ShippedNet().network(2).trunk), _tables={})
    for scores in [(30, 40), (45, 90), *((108, other) for other in range(60, 120))]:
        model.throw_table(discard_view(scores, 1, 0), 0)
    assert [list(scores) for scores in asked[:3]] == [[61, 61], [108, 60], [108, 61]]
    assert len(model._tables) <= 32
