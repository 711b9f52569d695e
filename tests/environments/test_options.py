"""One phase at a time, what was shown, and the forms that other libraries ask for."""

import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import vector as wrappers

import crib_agents
import crib_env
from crib_env import BadInput, Game, layout, observation, parse_cards
from crib_env.engine.shown import CRIB, STARTER

ID = "crib_agents:crib/Cribbage-v1"
HANDS = ["AC 2C 3C 4C 5C 6C", "7D 8D 9D TD QD KD"]


def lowest(env):
    return env.action_masks().argmax(axis=-1)


def test_the_learner_is_told_what_the_last_deal_turned_up():
    options = {"hands": HANDS, "discards": ["5C 6C", "QD KD"], "starter": "2S"}
    expected = np.full(52, -1)
    for cards, whose in (("AC 2C 3C 4C", 0), ("7D 8D 9D TD", 1), ("5C 6C QD KD", CRIB), ("2S", STARTER)):
        expected[parse_cards(cards)] = whose
    for env in (gymnasium.make(ID), gymnasium.make_vec(ID, 2)):
        told = [env.reset(seed=0, options=options)[1], *(env.step(lowest(env))[4] for _ in range(5))]
        assert all((info["shown"] == -1).all() for info in told[:4])
        assert all((info["shown"] == expected).all() for info in told[4:])
    table = crib_env.raw_env()
    table.reset(seed=0, options=options)
    for _ in range(8):
        assert (table.last()[4]["shown"] == -1).all()
        table.step(table.last()[0]["action_mask"].argmax())
    assert all((info["shown"] == expected).all() for info in table.infos.values())


@pytest.mark.parametrize(("learn", "phase"), [("play", layout.PLAYING), ("discard", layout.DISCARDING)])
@pytest.mark.parametrize("players", [2, 4])
def test_the_helper_makes_the_other_moves_and_every_point_is_paid(learn, phase, players):
    arguments = {"players": players, "target": 61, "reward": "points"}
    agent, whole = crib_agents.load("greedy"), gymnasium.make(ID, **arguments)
    part = gymnasium.make(ID, learn=learn, helper="greedy", **arguments)
    results = []
    for env in (whole, part):
        (seen, _), over, paid, phases = env.reset(seed=1, options={"starter": "JD"}), False, 0, set()
        while not over:
            phases.add(seen["observation"][observation.PHASE])
            seen, reward, over, _, info = env.step(agent.act(**seen))
            paid += reward
        results.append((paid, info["scores"].tolist()))
    assert results[0] == results[1] and phases == {phase}


@pytest.mark.parametrize("mode", ["SAME_STEP", "NEXT_STEP"])
@pytest.mark.parametrize("limit", [None, 3])
def test_the_vector_env_matches_the_single_one_with_every_option(mode, limit):
    arguments = {"learn": "play", "helper": "greedy", "flat": True, "reward": "points", "episode": "deal"}
    arguments |= {"players": 3, "max_episode_steps": limit}
    native = gymnasium.make_vec(ID, 1, autoreset_mode=mode, **arguments)
    synced = gymnasium.make_vec(
        ID, 1, "sync", {"autoreset_mode": native.metadata["autoreset_mode"]}, **arguments
    )
    native, synced = map(crib_agents.with_features, (native, synced))
    np.testing.assert_equal(native.reset(seed=2), synced.reset(seed=2))
    for _ in range(80):
        ours, theirs = native.step(lowest(native)), synced.step(lowest(synced))
        np.testing.assert_equal(*(list(each[4].pop("final_obs", [])) for each in (ours, theirs)))
        np.testing.assert_equal(ours, theirs)


def test_a_game_that_ends_before_the_learner_moves_is_skipped():
    for make in (gymnasium.make, lambda *name, **more: gymnasium.make_vec(*name, 60, **more)):
        env = make(ID, learn="play", helper="greedy")
        for seed in range(20):
            env.reset(seed=seed, options={"scores": [120, 120]})
            assert env.action_masks().any(axis=-1).all()
        with pytest.raises(BadInput, match="before the learner's first move"):
            env.reset(options={"scores": [120, 120], "starter": "JD"})


@pytest.mark.parametrize("players", [2, 3, 4])
def test_discards_start_a_deal_as_if_they_had_been_made(players):
    hands = [list(range(seat, 24, 4))[: 6 if players == 2 else 5] for seat in range(players)]
    options = {"hands": hands, "starter": "JS", "dealer": 1, "crib": [50] if players == 3 else None}
    played, started = crib_env.raw_env(players), crib_env.raw_env(players)
    played.reset(seed=0, options=options)
    while played.state()[layout.PHASE] == layout.DISCARDING:
        played.step(played.last()[0]["action_mask"].argmax())
    options["discards"] = [hand[:-4] for hand in hands]
    for given in (hands, [hand[-4:] for hand in hands]):
        started.reset(seed=0, options=options | {"hands": given})
        np.testing.assert_array_equal(started.state(), played.state())


def test_a_batch_takes_scores_for_each_game_and_always_reaches_the_play():
    scores = np.random.default_rng(0).integers(115, 121, (300, 2))
    step = crib_env.BatchEnv(300).reset(options={"scores": scores, "discards": ["5C 5D", None]})
    assert (step.observation[:, observation.PHASE] == layout.PLAYING).all()
    assert set((step.scores - scores).sum(axis=1)) == {0, 2}
    assert (step.observation[step.seat == 0][:, observation.DISCARDS :][:, parse_cards("5C 5D")] == 1).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"discards": ["5C", None]}, "must be 2 cards"),
        ({"discards": ["5C 6C"]}, "each of 2 seats"),
        ({"discards": ["5C 6C", "5C 7C"]}, "5C appears twice"),
        ({"hands": HANDS, "discards": ["5C 7C", "QD KD"]}, "cannot discard 7C"),
        ({"hands": HANDS, "discards": ["5C 6C", None]}, "no discards"),
        ({"discards": [None, None], "starter": "JD", "scores": [[0, 0], [0, 119]]}, "ends the game"),
        ({"scores": [[0, 0]] * 3}, r"shape \(2, 2\)"),
        ({"scores": [[0, 0], [1]]}, r"shape \(2, 2\)"),
        ({"scores": [[0, 0], [0, 121]]}, "game 1: .*0 to 120"),
        ({"scores": np.zeros((2, 2))}, "whole number"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(BadInput, match=cause):
        crib_env.BatchEnv(2).reset(options=options)


@pytest.mark.parametrize("arguments", [{"learn": "pegging"}, {"flat": "no"}, {"max_episode_steps": 0}])
def test_bad_arguments_are_named(arguments):
    with pytest.raises(BadInput, match=next(iter(arguments))):
        gymnasium.make_vec(ID, **arguments)


@pytest.mark.filterwarnings("ignore:Illegal move", "ignore:.*different from the unwrapped")
def test_flat_is_the_same_observation_scaled():
    flat, plain = gymnasium.make(ID, flat=True), gymnasium.make(ID)
    check_env(flat, skip_render_check=True)
    (scaled, info), (seen, _) = flat.reset(seed=0), plain.reset(seed=0)
    np.testing.assert_allclose(scaled * observation.upper_bounds(), seen["observation"], rtol=1e-6)
    np.testing.assert_array_equal(info["action_mask"], seen["action_mask"])


def test_features_written_over_the_last_are_the_same():
    fresh, kept = (
        crib_agents.with_features(gymnasium.make_vec(ID, 9, target=61), copy) for copy in (True, False)
    )
    first = kept.reset(seed=0)[0]["observation"]
    fresh.reset(seed=0)
    for _ in range(50):
        assert kept.step(lowest(kept))[0]["observation"] is first
        np.testing.assert_array_equal(first, fresh.step(lowest(fresh))[0]["observation"])


@pytest.mark.slow
def test_numpy_to_torch_converts_the_last_observations():
    torch = pytest.importorskip("torch")
    envs = gymnasium.make_vec(ID, 2, reward="points", episode="deal", autoreset_mode="SAME_STEP")
    envs = wrappers.NumpyToTorch(envs)
    seen, _ = envs.reset(seed=0)
    for _ in range(6):
        seen, _, done, _, info = envs.step(seen["action_mask"].argmax(dim=1))
    assert done.all() and isinstance(info["final_obs"][1]["observation"], torch.Tensor)


def test_an_old_gymnasium_is_warned_of(monkeypatch):
    monkeypatch.setattr(gymnasium, "__version__", "1.2.2")
    with pytest.warns(UserWarning, match="RecordEpisodeStatistics.*NEXT_STEP"):
        gymnasium.make_vec(ID, autoreset_mode="SAME_STEP")


@pytest.mark.slow
@pytest.mark.parametrize("flat", [False, True])
def test_sb3_is_given_what_its_own_vector_gives(flat):
    from stable_baselines3.common.env_util import make_vec_env

    arguments = {"reward": "points", "target": 61, "flat": flat, "max_episode_steps": 28}
    ours = crib_agents.sb3_vec_env(1, features=True, **arguments)
    theirs = make_vec_env(lambda: crib_agents.with_features(gymnasium.make(ID, **arguments)))
    for envs in (ours, theirs):
        envs.seed(4)
        envs.set_options({"dealer": 1})
    np.testing.assert_equal([ours.reset()], [theirs.reset()])
    endings = set()
    for _ in range(200):
        steps = [envs.step(np.argmax(envs.env_method("action_masks"), axis=1)) for envs in (ours, theirs)]
        for *_, done, (info,) in steps:
            endings.add((done[0], info.pop("TimeLimit.truncated", False)))
            info.get("episode", {}).pop("t", None)
        np.testing.assert_equal(*steps)
    assert endings == {(False, False), (True, False), (True, True)}


def test_without_sb3_the_error_says_what_to_install(monkeypatch):
    monkeypatch.delitem(sys.modules, "crib_agents.gym.sb3", raising=False)
    monkeypatch.setitem(sys.modules, "stable_baselines3.common.vec_env.base_vec_env", None)
    with pytest.raises(BadInput, match="pip install"):
        crib_agents.sb3_vec_env(2)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_game_from_an_observation_fits_it_and_hides_the_rest(players):
    env, hands = crib_env.raw_env(players), set()
    env.reset(seed=3, options={"starter": "JD"})
    for step in range(45):
        seat, state = step % players, env.state()
        seen = env.observe(f"player_{seat}")["observation"]
        game = Game.from_observation(seen, seed=step)
        np.testing.assert_array_equal(game.view(seat), env.clone_game().view(seat))
        np.testing.assert_array_equal(game.state[: layout.CARDS], state[: layout.CARDS])
        hands.add(np.array_equal(game.state, state))
        assert crib_env.random_playouts(game, 1).max() == 121
        env.step(env.last()[0]["action_mask"].argmax())
    assert hands == {False}
    for wrong, cause in ((env.last()[0], "not a dict"), (seen[None], "batch"), (seen / 2, "scaled")):
        with pytest.raises(BadInput, match=cause):
            Game.from_observation(wrong)
