import random

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy

import crib_env
from crib_agents.open_spiel import as_agent
from crib_env import BadInput, IllegalMove, layout, observation
from crib_env.engine.guessing import dealt_to


def load(**parameters):
    return pyspiel.load_game("cribbage_rl", {"target": 61} | parameters)


def states(game, seed=0):
    rng, state = random.Random(seed), game.new_initial_state()
    while not state.is_terminal():
        yield state
        state = state.child(rng.choice(state.legal_actions()))
    yield state


def known(state, seat):
    return (
        state.information_state_string(seat),
        state.information_state_tensor(seat),
        state.observation_string(seat),
        state.observation_tensor(seat),
    )


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"players": 3, "reward": "points", "episode": "deal", "features": True},
        {"players": 4, "reward": "skunk"},
    ],
)
def test_open_spiels_own_checks(parameters):
    pyspiel.random_sim_test(load(**parameters), num_sims=1, serialize="episode" in parameters, verbose=False)


@pytest.mark.parametrize(("players", "reward"), [(2, "skunk"), (3, "points"), (4, "win")])
def test_random_games_score_as_in_the_environment(players, reward):
    env, game, rng = (
        crib_env.raw_env(players, 61, reward),
        load(players=players, reward=reward),
        random.Random(0),
    )
    for seed in range(6):
        env.reset(seed=seed)
        state, paid = game.new_initial_state().child(env.state()[layout.DEALER]), np.zeros(players)
        while not env.terminations["player_0"]:
            row = env.state()
            if state.is_chance_node():
                cards = [card for seat in range(players) for card in dealt_to(row, seat)]
                for card in cards + [row[layout.CRIB_EXTRA]] * (players == 3):
                    state.apply_action(card)
            assert f"player_{state.current_player()}" == env.agent_selection
            assert state.legal_actions_mask() == env.last()[0]["action_mask"].tolist()
            env.step(card := rng.choice(state.legal_actions()))
            state.apply_action(card)
            if row[layout.PHASE] == layout.DISCARDING and state.is_chance_node():
                state.apply_action(row[layout.STARTER])
            assert state.rewards() == list(env.rewards.values())
            paid += state.rewards()
        assert state.is_terminal() and state.returns() == paid.tolist()
        np.testing.assert_array_equal(state.row, env.state())


@pytest.mark.parametrize("players", [2, 3, 4])
def test_hidden_cards_change_nothing_that_a_seat_knows(players):
    sampler, changed = pyspiel.UniformProbabilitySampler(0, 0.0, 1.0), []
    moving = [state for state in states(load(players=players, features=True)) if state.current_player() >= 0]
    for number, state in enumerate(moving[:50:3]):
        seat, other = number % players, (number + 1) % players
        twin = state.resample_from_infostate(seat, sampler)
        assert known(twin, seat) == known(state, seat)
        assert len(twin.history()) == len(state.history())
        changed.append(known(twin, other)[1] != known(state, other)[1])
    assert np.mean(changed) > 0.8


def test_nothing_leaks_while_chance_deals_and_cuts():
    mine, game = [0, 4, 8, 12, 16, 20], load(features=True)
    one, other = (game.new_initial_state() for _ in range(2))
    for ours, theirs in zip(
        [1, *mine, *range(30, 36), 0, 4, 30, 31, 51],
        [1, *mine, *range(40, 46), 0, 4, 45, 41, 51],
        strict=True,
    ):
        one.apply_action(ours)
        other.apply_action(theirs)
        assert known(one, 0) == known(other, 0)


def test_recall_is_perfect():
    """Each state that a seat can be in follows from one series of its earlier states and moves."""
    game, pasts = load(), {}
    first = list(states(game))[-1].history()
    swapped = [*first[:13], first[14], first[13], *first[15:]]  # The first discard, in the other order.
    for history in (first, swapped):
        state, own = game.new_initial_state(), {0: (), 1: ()}
        for action in history:
            if (seat := state.current_player()) >= 0:
                text, tensor = (
                    state.information_state_string(),
                    bytes(np.array(state.information_state_tensor())),
                )
                assert pasts.setdefault(text, own[seat]) == pasts.setdefault(tensor, own[seat]) == own[seat]
                own[seat] += (text, action)
            state.apply_action(action)
    assert len(state.finished) > 2


def test_a_resampled_state_does_not_depend_on_the_hidden_cards():
    state = [state for state in states(load(players=3)) if state.current_player() >= 0][22]
    twin = state.resample_from_infostate(0, lambda: 0.1)
    assert twin.history() != state.history()
    assert dealt_to(twin.resample_from_infostate(0, lambda: 0.7).row, 1) == dealt_to(
        state.resample_from_infostate(0, lambda: 0.7).row, 1
    )


@pytest.mark.parametrize("players", [2, 3])
def test_a_seated_policy_is_shown_the_seats_own_position(players):
    class Watching(policy.UniformRandomPolicy):
        def action_probabilities(self, state, player_id=None):
            shown.append(state.observation_tensor())
            return super().action_probabilities(state)

    shown, env = [], crib_env.raw_env(players, 61)
    agent = as_agent(Watching(load(players=players)))
    env.reset(seed=1)
    for _ in range(40):
        seen = env.last()[0]
        np.testing.assert_allclose(agent.policy(**seen), seen["action_mask"] / seen["action_mask"].sum())
        np.testing.assert_allclose(shown[-1] * observation.upper_bounds(), seen["observation"], atol=1e-4)
        env.step(int(seen["action_mask"].argmax()))


def test_mistakes_are_named():
    with pytest.raises(BadInput, match="players"):
        load(players=5)
    with pytest.raises(BadInput, match="not an OpenSpiel policy"):
        as_agent("net")
    with pytest.raises(BadInput, match="must play cribbage_rl"):
        as_agent(policy.UniformRandomPolicy(pyspiel.load_game("kuhn_poker")))
    dealt = list(states(load()))
    for state, action in ((dealt[0], 2), (dealt[2], dealt[2].history()[-1]), (dealt[13], 52)):
        with pytest.raises(IllegalMove):
            state.apply_action(action)
