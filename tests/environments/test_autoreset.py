"""The vector environment's three ways to restart a game, and the libraries that need each."""

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

from crib_env import BadInput, IllegalMove, observation

ID = "crib_agents:crib/Cribbage-v1"
V0 = "crib_agents:crib/Cribbage-v0"
pytestmark = pytest.mark.filterwarnings("ignore:.*out of date")


def test_by_default_the_native_and_the_sync_vector_step_alike():
    native, synced = (gymnasium.make_vec(ID, 1, mode, target=61) for mode in (None, "sync"))
    assert native.metadata["autoreset_mode"] == synced.metadata["autoreset_mode"]
    seen, _ = native.reset(seed=1)
    synced.reset(seed=1)
    endings = 0
    for _ in range(60):
        cards = seen["action_mask"].argmax(axis=1)
        seen, *rest = native.step(cards)
        np.testing.assert_equal((seen, *rest), synced.step(cards))
        endings += rest[1][0]
    assert endings


def test_version_0_still_restarts_in_the_same_step():
    assert gymnasium.make_vec(V0).autoreset_mode == AutoresetMode.SAME_STEP


@pytest.mark.parametrize(
    ("wrapper", "flat", "size"),
    [
        (wrappers.FlattenObservation, False, observation.SIZE + 52),
        (wrappers.NormalizeObservation, True, observation.SIZE),
        (lambda envs: wrappers.DtypeObservation(envs, np.float64), True, observation.SIZE),
    ],
)
def test_the_stock_observation_wrappers_take_the_default_vector(wrapper, flat, size):
    envs = wrapper(gymnasium.make_vec(ID, 2, flat=flat, episode="deal", reward="points"))
    envs.reset(seed=0)
    for _ in range(8):
        assert envs.step(envs.unwrapped.action_masks().argmax(axis=1))[0].shape == (2, size)


def test_without_autoreset_only_the_masked_games_restart():
    envs = gymnasium.make_vec(ID, 6, autoreset_mode="DISABLED", target=61)
    seen, _ = envs.reset(seed=0)
    done = np.zeros(6, bool)
    while not done.any():
        seen, _, done, _, before = envs.step(seen["action_mask"].argmax(axis=1))
    assert not done.all()
    with pytest.raises(IllegalMove, match="reset_mask"):
        envs.step(seen["action_mask"].argmax(axis=1))
    for seed, mask, cause in ((1, done, "share one seed"), (None, done[:2], "6 booleans")):
        with pytest.raises(BadInput, match=cause):
            envs.reset(seed=seed, options={"reset_mask": mask})
    after, info = envs.reset(options={"reset_mask": done, "scores": [7, 9]})
    np.testing.assert_array_equal(after["observation"][~done], seen["observation"][~done])
    np.testing.assert_array_equal(info["scores"], np.where(done[:, None], [7, 9], before["scores"]))


@pytest.mark.parametrize("make", [gymnasium.make, lambda name: gymnasium.make_vec(name, 2)])
def test_np_random_seeds_the_cards(make):
    def hands(seed):
        env = make(ID)
        env.reset()
        env.np_random = np.random.default_rng(seed)
        return [env.reset()[0]["action_mask"].tolist() for _ in range(2)]

    assert hands(1) == hands(1) != hands(2)
    assert hands(1)[0] != hands(1)[1]
    unseeded = make(ID)
    np.testing.assert_equal(unseeded.reset(), make(ID).reset(seed=unseeded.np_random_seed))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Illegal move")  # TorchRL checks an environment with unmasked moves.
@pytest.mark.parametrize("vectorization", [None, "sync"])
@pytest.mark.parametrize("mode", [AutoresetMode.SAME_STEP, AutoresetMode.DISABLED])
def test_torchrl_rolls_out_the_vector(vectorization, mode):
    from torchrl.envs import GymWrapper

    def lowest_card(tensordict):
        return tensordict.set("action", tensordict["action_mask"].argmax(-1))

    how = {"vector_kwargs": {"autoreset_mode": mode}} if vectorization else {"autoreset_mode": mode}
    envs = gymnasium.make_vec(ID, 4, vectorization, opponent="random", target=61, **how)
    wrapped = GymWrapper(envs, categorical_action_encoding=True)
    wrapped.set_seed(0)
    steps = wrapped.rollout(50, lowest_card, break_when_any_done=False)
    ends = steps["next"][steps["next", "done"][..., 0]]
    assert steps.shape == (4, 50) and len(ends) >= 4
    # Each last observation is of the game that ended, and agrees with the reward.
    own, other = ends["observation"][:, observation.SCORES : observation.SCORES + 2].T
    assert (own.maximum(other) == 61).all() and ((own > other) == (ends["reward"][:, 0] > 0)).all()
    assert steps["action_mask"].any(dim=-1).all()
