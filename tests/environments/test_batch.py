import copy
import dataclasses
import pickle
import tracemalloc
import types

import numpy as np
import pytest

import crib_env
from crib_env import BadInput, BatchEnv, Game, IllegalMove, layout
from crib_env.kernels import backends
from crib_env.kernels.compiled import Kernel


def run(env, steps, games=slice(None)):
    """Every field of every step, with the lowest legal card each time."""
    found = [env.reset()]
    for _ in range(steps):
        found.append(env.step(found[-1].action_mask.argmax(axis=1)))
    return [[field[games] for field in vars(step).values()] for step in found]


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize(("reward", "episode"), [("skunk", "game"), ("points", "game"), ("points", "deal")])
def test_game_0_is_the_pettingzoo_environment(players, reward, episode):
    batch, env = BatchEnv(3, 9, players, 61, reward, episode), crib_env.raw_env(players, 61, reward, episode)
    options = {"scores": [20] * players, "starter": "JD"}
    step, episodes = batch.reset(options=options), 0
    env.reset(seed=9, options=options)
    while episodes < 3:
        assert env.agent_selection == f"player_{step.seat[0]}"
        np.testing.assert_equal(
            env.last()[0], {"observation": step.observation[0], "action_mask": step.action_mask[0]}
        )
        cards, dealer = batch.random_actions(), env.state()[layout.DEALER]
        step = batch.step(cards)
        env.step(cards[0])
        assert step.rewards[0].tolist() == list(env.rewards.values())
        assert step.scores[0].tolist() == env.infos["player_0"]["scores"].tolist()
        assert step.done[0] == env.terminations["player_0"]
        assert step.deal_over[0] == (step.done[0] or dealer != env.state()[layout.DEALER])
        if step.done[0]:
            env.reset()
            episodes += 1


def test_games_depend_on_the_seed_and_not_on_the_batch_or_its_threads():
    few = run(BatchEnv(5, seed=1), 200)
    np.testing.assert_equal(few, run(BatchEnv(40, seed=1), 200, slice(5)))
    np.testing.assert_equal(*(run(BatchEnv(3100, threads=threads), 14) for threads in (1, 3)))
    assert not np.array_equal(few[0][0], BatchEnv(5, seed=2).reset().observation)
    env = BatchEnv(5, seed=7)
    env.reset(seed=1)
    np.testing.assert_array_equal(env.state()[3], Game(seed=1, number=3).state)


def test_no_game_is_dealt_twice():
    env, seen = BatchEnv(200, reward="points", episode="deal"), set()
    for _ in range(2):
        env.reset()
        for _ in range(3):
            seen |= {state.tobytes() for state in env.state()}
            for _ in range(12):
                env.step(env.random_actions())
    assert len(seen) == 1200


def test_random_actions_are_uniform_over_the_legal_cards():
    env = BatchEnv(12_000)
    masks = env.reset().action_mask
    first, second = (masks.cumsum(axis=1)[np.arange(12_000), env.random_actions()] for _ in range(2))
    assert np.bincount(first) == pytest.approx([0, *[2000] * 6], abs=200)
    assert (first == second).mean() == pytest.approx(1 / 6, abs=0.02)


def test_a_step_never_changes_an_earlier_one():
    env = BatchEnv(4)
    env.reset()
    step = env.step(env.random_actions())
    kept = dataclasses.asdict(step)
    for _ in range(20):
        env.step(env.random_actions())
    np.testing.assert_equal(vars(step), kept)


def test_bad_actions_are_named_and_change_no_game():
    env = BatchEnv(3)
    with pytest.raises(BadInput, match="reset"):
        env.step([0, 0, 0])
    masks = env.reset().action_mask
    before, (a, b, c) = env.state(), masks.argmax(axis=1).tolist()
    for actions, cause in [
        ([a, b, masks[2].argmin()], "game 2: seat . does not hold"),
        ([a, b + 256, c], "game 1: .* from 0 to 51"),
        ([a - 52, b, c], "game 0: .* from 0 to 51"),
        (np.array([a, b, 2**64 - 1], np.uint64), "game 2: .* from 0 to 51"),
        (np.array([a, b, c], float), "whole numbers"),
        ([a, b, None], "whole numbers"),
        ([True] * 3, "whole numbers"),
        ([a, b], r"shape \(3,\)"),
        ([[a], [b], [c]], r"shape \(3,\)"),
        (a, r"shape \(3,\)"),
        ([a, [b], c], "an array of 3 cards"),
    ]:
        with pytest.raises(IllegalMove, match=cause):
            env.step(actions)
    np.testing.assert_array_equal(env.state(), before)
    for actions in ([a, b, c], np.array([a, b, c], np.uint8), np.array([c, b, a], ">i4")[::-1]):
        assert (copy.deepcopy(env).step(actions).action_mask.sum(axis=1) == 5).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"num_games": 0}, "games"),
        ({"seed": 0.5}, "seed"),
        ({"threads": 0}, "threads"),
        ({"device": "tpu"}, "device"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(BadInput, match=cause):
        BatchEnv(**{"num_games": 2} | arguments)


def test_a_pickled_batch_plays_on_the_same():
    env = BatchEnv(2100, threads=2)
    run(env, 5)
    twin = pickle.loads(pickle.dumps(env))
    for _ in range(10):
        np.testing.assert_equal(vars(twin.step(twin.random_actions())), vars(env.step(env.random_actions())))


def test_a_game_takes_under_4_kb():
    run(BatchEnv(1), 1)
    tracemalloc.start()
    try:
        env = BatchEnv(10_000)
        step = env.reset()
        step = env.step(step.action_mask.argmax(axis=1))
        assert tracemalloc.get_traced_memory()[1] < 4096 * 10_000
    finally:
        tracemalloc.stop()


class OnDevice:
    """Stands in for a GPU array. Like one, it is no use to NumPy until it is copied back."""

    __cuda_array_interface__ = None

    def __init__(self, array):
        self._array, self.shape, self.dtype = array, array.shape, array.dtype

    def __len__(self):
        return len(self._array)

    def copy_to_host(self):
        return self._array.copy()


class Mapped(np.ndarray):
    """Stands in for memory that the host and the GPU share."""


@pytest.fixture
def gpu_allocations(monkeypatch):
    """Stands in for a GPU, whose kernels take only its own arrays. Lists those that are allocated."""

    def launch(kernel, rows, *args):
        assert not any(type(arg) is np.ndarray for arg in args)
        kernel(rows, *(arg._array if isinstance(arg, OnDevice) else arg for arg in args))

    def allocated(array):
        allocations.append(array)
        return OnDevice(array)

    allocations = []
    cuda = types.SimpleNamespace(
        to_device=lambda array: allocated(array.copy()),
        device_array=lambda shape, dtype: allocated(np.ones(shape, dtype)),
        mapped_array=lambda shape, dtype: np.ones(shape, dtype).view(Mapped),
        synchronize=lambda: None,
        as_cuda_array=lambda array: array,
    )
    monkeypatch.setattr(backends, "require_gpu", lambda: cuda)
    monkeypatch.setattr(Kernel, "on_cuda", launch)
    return allocations


@pytest.mark.parametrize("ranks", [None, "5678"])
def test_the_gpu_path_plays_the_cpus_games(gpu_allocations, ranks):
    gpu, cpu = BatchEnv(4, device="cuda", ranks=ranks), BatchEnv(4, ranks=ranks)
    steps = [env.reset(options={"dealer": 1}) for env in (gpu, cpu)]
    with pytest.raises(IllegalMove, match=r"game 0: .* 0 to 51"):
        gpu.step(OnDevice(np.full(4, 99)))
    with pytest.raises(IllegalMove, match="whole numbers"):
        gpu.step(OnDevice(np.zeros(4)))
    gpu = copy.deepcopy(gpu)
    for _ in range(200):
        np.testing.assert_equal(
            {name: got.copy_to_host() for name, got in vars(steps[0]).items()}, vars(steps[1])
        )
        steps = [env.step(env.random_actions()) for env in (gpu, cpu)]
    gpu.step(gpu.random_actions().copy_to_host())


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_step_is_not_overwritten_by_later_ones(gpu_allocations, device):
    def on_host(array):
        return array.copy_to_host() if device == "cuda" else array.copy()

    env = BatchEnv(4, device=device)
    returned = list(vars(env.reset()).values())
    then = list(map(on_host, returned))
    for _ in range(30):
        cards = env.random_actions()
        latest = [cards, *vars(env.step(cards)).values()]
        returned += latest
        then += map(on_host, latest)
    np.testing.assert_equal(list(map(on_host, returned)), then)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_arrays_are_reused_when_asked(gpu_allocations, device):
    reusing, copying = BatchEnv(4, device=device, copy=False), BatchEnv(4)
    for env in (reusing, copying):
        env.reset()
    first = reusing.step(reusing.random_actions())
    copying.step(copying.random_actions())
    gpu_allocations.clear()
    for _ in range(30):
        step, expected = (env.step(env.random_actions()) for env in (reusing, copying))
        for name, array in vars(step).items():
            assert array is getattr(first, name)
            assert np.array_equal(
                array.copy_to_host() if device == "cuda" else array, getattr(expected, name)
            )
    assert not gpu_allocations
