"""Changing a Gymnasium environment's opponent, and drawing it from a mixture."""

import pickle

import gymnasium
import numpy as np
import pytest

import crib_agents
from crib_agents.league import mixture
from crib_agents.simple.baselines import GreedyAgent
from crib_env import BadInput

ID = "crib_agents:crib/Cribbage-v1"
DEALS = {"episode": "deal", "reward": "points"}


def counting(asked, name):
    """An opponent that notes its name when it is asked. Gymnasium copies objects, but not classes."""

    class Counting(GreedyAgent):
        def choose(self, views):
            asked.extend([name] * len(views))
            return super().choose(views)

    return Counting()


def single():
    env = gymnasium.make(ID, **DEALS)
    return env, lambda: env.step(env.action_masks().argmax())[2] and env.reset()


def featured():
    env = crib_agents.with_features(gymnasium.make(ID, **DEALS))
    return env, lambda: env.step(env.action_masks().argmax())[2] and env.reset()


def vector(mode=None):
    how = {"autoreset_mode": "SAME_STEP"}
    if mode:
        how = {"vector_kwargs": {"autoreset_mode": "SameStep"}}
    envs = crib_agents.with_features(gymnasium.make_vec(ID, 3, mode, **how, **DEALS))
    return envs, lambda: envs.step(envs.action_masks().argmax(axis=1))


def sb3():
    envs = crib_agents.sb3_vec_env(3, features=True, **DEALS)
    return envs, lambda: envs.step(envs.action_masks().argmax(axis=1))


def by_method(env, opponent):
    env.set_opponent(opponent)


def by_attribute(env, opponent):
    (env.set_attr if hasattr(env, "set_attr") else env.set_wrapper_attr)("opponent", opponent)


@pytest.mark.parametrize("change", [by_method, by_attribute])
@pytest.mark.parametrize("make", [single, featured, vector, lambda: vector("sync"), sb3])
def test_a_new_opponent_plays_from_the_next_episode(make, change):
    asked = []
    env, step = make()
    change(env, counting(asked, "old"))
    env.reset()
    step()
    change(env, counting(asked, "new"))
    for _ in range(4):  # A deal is six of the learner's cards.
        step()
    assert set(asked) == {"old"}
    step()
    asked.clear()
    for _ in range(6):
        step()
    assert set(asked) == {"new"}


def test_sb3_calls_set_opponent_for_all_games_or_none():
    envs = crib_agents.sb3_vec_env(2)
    assert envs.env_method("set_opponent", ["guide", "random"]) == [None, None]
    with pytest.raises(BadInput, match="only some"):
        envs.env_method("set_opponent", "greedy", indices=[0])
    assert envs.get_attr("opponent") == [["guide", "random"]] * 2


def test_what_cannot_be_changed_is_refused():
    envs = gymnasium.make_vec(ID, 2)
    for name, value, cause in (("opponent", "gredy", "greedy"), ("reward", "points", "fixed")):
        with pytest.raises(BadInput, match=cause):
            envs.set_attr(name, value)
    assert envs.get_attr("opponent") == ("expected",) * 2


def test_a_mixture_is_drawn_by_its_weights():
    envs = gymnasium.make_vec(ID, 1000, opponent=mixture(["random", "greedy", "guide"], [1, 0, 4]))
    assert np.bincount(envs.reset(seed=0)[1]["opponent"]) == pytest.approx([200, 0, 800], abs=40)


def test_old_opponents_are_let_go_and_a_copy_keeps_both_meanwhile():
    envs = gymnasium.make_vec(ID, 4, opponent="random", **DEALS)
    envs.reset(seed=0)
    envs.set_opponent(["guide", "greedy"])
    twin = pickle.loads(pickle.dumps(envs))
    for _ in range(14):
        cards = envs.action_masks().argmax(axis=1)
        np.testing.assert_equal(envs.step(cards), twin.step(cards))
    assert sorted(agent.name for agent in envs._others._agents.values()) == ["greedy", "guide"]
