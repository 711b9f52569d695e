import pickle
import random

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import external_sampling_mccfr, ismcts, mcts, outcome_sampling_mccfr
from open_spiel.python.algorithms.random_agent import RandomAgent

import crib_env
from crib_agents.open_spiel import as_agent
from crib_env import BadInput, IllegalMove, layout, observation
from crib_env.engine.guessing import dealt_to

GAME = pyspiel.load_game("cribbage_rl", {"ranks": "5678"})


def states(rng):
    state = GAME.new_initial_state()
    while not state.is_terminal():
        yield state
        if state.is_chance_node():
            state = state.child(rng.choices(*zip(*state.chance_outcomes(), strict=True))[0])
        else:
            state = state.child(rng.choice(state.legal_actions()))
    yield state


@pytest.mark.parametrize("name", [str(GAME), 'cribbage_rl(ranks="A5JK",features=True)'])
def test_open_spiels_own_checks(name):
    pyspiel.random_sim_test(pyspiel.load_game(name), num_sims=2, serialize=True, verbose=False)


def test_it_is_the_environments_deal():
    env, rng = crib_env.raw_env(ranks="5678"), random.Random(0)
    for seed in range(15):
        env.reset(seed=seed, options={"dealer": 1})
        state, row = GAME.new_initial_state(), env.state()
        chance = iter([*dealt_to(row, 0), *dealt_to(row, 1), row[layout.STARTER]])
        while not state.is_terminal():
            if state.is_chance_node():
                state.apply_action(next(chance) // 4 * 4)
                continue
            seen = env.last()[0]["observation"]
            np.testing.assert_allclose(
                state.information_state_tensor() * observation.upper_bounds(), seen, atol=1e-4
            )
            env.step(card := rng.choice(state.legal_actions()))
            state.apply_action(card)
        assert state.returns()[1] == np.diff(env.infos["player_0"]["scores"])


def test_chance_draws_ranks_as_from_a_deck():
    state = GAME.new_initial_state()
    for card in (16, 16, 16, 16, 20):
        state.apply_action(card)
    assert state.chance_outcomes() == [(20, 3 / 11), (24, 4 / 11), (28, 4 / 11)]
    for card in (16, 21, 0, 52):
        with pytest.raises(IllegalMove):
            state.apply_action(card)


@pytest.mark.slow
def test_an_information_state_has_one_past_and_one_set_of_actions():
    rng, known = random.Random(0), {}
    for _ in range(150):
        pasts = [(), ()]
        for state in states(rng):
            if (seat := state.current_player()) >= 0:
                text, own_moves = (
                    state.information_state_string(),
                    [move.action for move in state.full_history() if move.player == seat],
                )
                found = (pasts[seat], own_moves, state.legal_actions(), state.information_state_tensor())
                assert known.setdefault(text, found) == found
                pasts[seat] += (text,)
    assert len(known) < 150 * 12 - 300  # Many were met twice.


def test_hidden_cards_change_nothing_that_a_seat_knows():
    sampler, rng, changed = pyspiel.UniformProbabilitySampler(0, 0.0, 1.0), random.Random(1), []
    for state in (state for _ in range(4) for state in states(rng) if state.current_player() >= 0):
        for seat in (0, 1):
            twin = state.resample_from_infostate(seat, sampler)
            assert twin.information_state_string(seat) == state.information_state_string(seat)
            assert twin.information_state_tensor(seat) == state.information_state_tensor(seat)
            changed.append(
                twin.information_state_string(1 - seat) != state.information_state_string(1 - seat)
            )
    assert np.mean(changed) > 0.3


@pytest.mark.parametrize(
    "solver_of",
    [outcome_sampling_mccfr.OutcomeSamplingSolver, external_sampling_mccfr.ExternalSamplingSolver],
)
def test_mccfr_runs_and_resumes(solver_of):
    solver = solver_of(GAME)
    solver.iteration()
    resumed = pickle.loads(pickle.dumps(solver))
    for _ in range(3):
        resumed.iteration()
    assert len(resumed._infostates) > len(solver._infostates) > 0


def test_a_seated_policy_is_asked_about_the_same_information_state():
    class Arbitrary(policy.Policy):
        def action_probabilities(self, state, player_id=None):
            rng = np.random.default_rng(list(state.information_state_string().encode()))
            cards = state.legal_actions()
            return dict(zip(cards, rng.dirichlet(np.ones(len(cards))), strict=True))

    arbitrary = Arbitrary(GAME, [0, 1])
    agent = as_agent(arbitrary)
    for state in (state for seed in range(8) for state in states(random.Random(seed))):
        if state.current_player() >= 0:
            seen = np.rint(state.observation_tensor() * observation.upper_bounds()).astype(np.int8)
            probs = agent.policy(seen, observation.observe(observation.views_from(seen[None]))[1][0])
            wanted = arbitrary.action_probabilities(state)
            assert {card: probs[card] for card in wanted} == pytest.approx(wanted)


def test_information_set_search_runs():
    rng = np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(GAME, mcts.RandomRolloutEvaluator(1, rng), 10.0, 5, random_state=rng)
    for state in states(random.Random(0)):
        assert state.current_player() < 0 or bot.step(state) in state.legal_actions()


def test_mistakes_are_named():
    for parameters, cause in (
        ({"ranks": "567"}, "four|4"),
        ({"ranks": "5678", "reward": "skunk"}, "pays points"),
    ):
        with pytest.raises(BadInput, match=cause):
            pyspiel.load_game("cribbage_rl", parameters)
    short, full = crib_env.raw_env(ranks="5678"), crib_env.raw_env()
    for env, player, cause in (
        (full, policy.UniformRandomPolicy(GAME), "the full one"),
        (short, RandomAgent(1, 52), "list of both"),
    ):
        env.reset(seed=0)
        with pytest.raises(BadInput, match=cause):
            as_agent(player).act(**env.last()[0])
