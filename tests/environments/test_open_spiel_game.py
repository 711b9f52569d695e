import copy
import pickle
import random

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy, rl_environment
from open_spiel.python.algorithms.outcome_sampling_mccfr import OutcomeSamplingSolver
from open_spiel.python.algorithms.random_agent import RandomAgent
from open_spiel.python.bots.policy import PolicyBot
from open_spiel.python.bots.uniform_random import UniformRandomBot
from open_spiel.python.observation import make_observation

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


@pytest.mark.slow
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"players": 3, "reward": "points", "episode": "deal", "features": True},
        {"players": 4, "reward": "skunk"},
        {"reward": "points", "episode": "deal", "pay_as_pegged": True},
    ],
)
def test_open_spiels_own_checks(parameters):
    pyspiel.random_sim_test(load(**parameters), num_sims=1, serialize="episode" in parameters, verbose=False)


@pytest.mark.parametrize(("players", "reward"), [(2, "skunk"), (3, "points"), (4, "win")])
def test_random_games_score_as_in_the_environment(players, reward):
    env, game, rng = (
        crib_env.raw_env(players, 61, reward),
        load(players=players, reward=reward, pay_as_pegged=reward == "points"),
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


@pytest.mark.slow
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


def seen_in_a_deal(players=2):
    env = crib_env.raw_env(players, 61, "points", "deal")
    env.reset(seed=1)
    while not env.terminations["player_0"]:
        yield (seen := env.last()[0])
        env.step(int(seen["action_mask"].argmax()))


@pytest.mark.parametrize(
    "make",
    [
        lambda game: UniformRandomBot(1, np.random.RandomState(0)),
        lambda game: PolicyBot(0, np.random.RandomState(0), policy.UniformRandomPolicy(game)),
        lambda game: RandomAgent(1, 52),
        lambda game: [pyspiel.make_uniform_random_bot(seat, 0) for seat in range(3)],
    ],
)
def test_a_player_of_one_seat_plays_its_own_cards_in_every_seat(make):
    game = load(players=3)
    agent = as_agent(make(game), game)
    for seen in seen_in_a_deal(players=3):
        assert seen["action_mask"][agent.act(**seen)]


def test_a_bot_that_mixes_is_asked_for_its_policy():
    agent = as_agent(UniformRandomBot(0, np.random.RandomState(0)))
    for seen in seen_in_a_deal():
        np.testing.assert_allclose(agent.policy(**seen), seen["action_mask"] / seen["action_mask"].sum())


def test_cpp_bots_that_would_crash_are_refused():
    game, evaluator = load(), pyspiel.RandomRolloutEvaluator(1, 0)
    with pytest.raises(BadInput, match=r"pyspiel\.MCTSBot.*algorithms\.mcts\.MCTSBot"):
        as_agent([pyspiel.MCTSBot(game, evaluator, 2.0, 5, 10, False, 0, False)] * 2)
    with pytest.raises(BadInput, match=r"pyspiel\.ISMCTSBot.*algorithms\.ismcts\.ISMCTSBot"):
        as_agent(pyspiel.ISMCTSBot(0, evaluator, 2.0, 5))
    with pytest.raises(BadInput, match="by seat"):
        as_agent(pyspiel.make_uniform_random_bot(0, 0))


@pytest.mark.slow
def test_nfsp_plays_its_average_policy_whichever_mode_it_drew():
    from open_spiel.python.pytorch.nfsp import MODE, NFSP

    game, seen = load(episode="deal", reward="points"), next(seen_in_a_deal())
    policies = []
    for anticipatory, mode in ((0.0, MODE.AVERAGE_POLICY), (1.0, MODE.BEST_RESPONSE)):
        learner = NFSP(0, game.information_state_tensor_size(), 52, [8], 10, anticipatory)
        policies.append(as_agent(learner, game).policy(**seen))
        assert learner.mode == mode
    np.testing.assert_array_equal(*policies)
    assert np.count_nonzero(policies[1]) == 6


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))])
def test_the_game_a_state_and_a_solver_survive_copying(duplicate):
    game = load(players=3, episode="deal", reward="points", features=True)
    twin = duplicate(game)
    assert str(twin) == str(game)
    assert known(list(states(twin))[25], 0) == known(duplicate(list(states(game))[25]), 0)
    solver = OutcomeSamplingSolver(game)
    solver.iteration()
    resumed = duplicate(solver)
    resumed.iteration()
    assert len(resumed._infostates) > len(solver._infostates)


def test_an_unsupported_observer_is_none():
    public = pyspiel.IIGObservationType(perfect_recall=False, private_info=pyspiel.PrivateInfoType.NONE)
    assert make_observation(load(), public) is None
    assert make_observation(load()).tensor.shape == (observation.SIZE,)


@pytest.mark.parametrize("episode", ["deal", "game"])
def test_open_spiels_stock_loop_is_paid_the_whole_margin(episode):
    """That loop shows a step only to the seat that is to move, and the last step to all."""
    env = rl_environment.Environment(load(episode=episode, reward="points"))
    env.seed(0)
    for _ in range(3):
        step, paid = env.reset(), np.zeros(2)
        while not step.last():
            seat = step.current_player()
            paid[seat] += step.rewards[seat] if step.rewards else 0
            step = env.step([step.observations["legal_actions"][seat][0]])
        first, second = env.get_state.row[layout.SCORES : layout.SCORES + 2]
        assert (paid + step.rewards).tolist() == [first - second, second - first]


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
