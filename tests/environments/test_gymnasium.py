import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

import crib_agents
import crib_env
from crib_agents.simple.baselines import ExpectedAgent
from crib_env import BadInput, IllegalMove, layout, parse_cards

ID = "crib_agents:crib/Cribbage-v1"


class Watched(ExpectedAgent):
    def __init__(self):
        super().__init__()
        self.batches = []

    def choose(self, views):
        self.batches.append(views.copy())
        return super().choose(views)


def lowest(seen):
    return seen["action_mask"].argmax(axis=-1)


def trace(env, seen, steps):
    found = []
    for _ in range(steps):
        seen, *rest = env.step(lowest(seen))
        found.append((seen, *rest))
        if isinstance(env, gymnasium.Env) and rest[1]:
            seen, _ = env.reset()
    return found


@pytest.mark.filterwarnings("error", "ignore:Illegal move", "ignore:.*different from the unwrapped")
@pytest.mark.parametrize("players", [2, 3, 4])
def test_check_env(players):
    check_env(gymnasium.make(ID, opponent=["random", "greedy"], players=players))
    check_env(crib_agents.with_features(gymnasium.make(ID, players=players)), skip_render_check=True)


@pytest.mark.parametrize(("players", "seat"), [(2, 0), (3, 2), (4, 1)])
def test_it_is_the_pettingzoo_game_with_agents_in_the_other_seats(players, seat):
    env = gymnasium.make(ID, players=players, seat=seat, reward="points", opponent="expected")
    table, expected = crib_env.raw_env(players, reward="points"), crib_agents.load("expected")
    (seen, info), reward, over = env.reset(seed=3), 0, False
    table.reset(seed=3)
    for agent in table.agent_iter():
        theirs, paid, ended, _, told = table.last()
        if agent != f"player_{seat}":
            table.step(None if ended else expected.act(**theirs))
            continue
        np.testing.assert_equal((seen, reward, over, info["scores"]), (theirs, paid, ended, told["scores"]))
        np.testing.assert_array_equal(env.action_masks(), seen["action_mask"])
        table.step(None if ended else lowest(seen))
        if not ended:
            seen, reward, over, _, info = env.step(lowest(seen))
    with pytest.raises(IllegalMove, match="episode is over"):
        env.step(0)


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("mode", [AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP])
def test_the_vector_env_matches_gymnasiums_own_vectorising(players, mode):
    arguments = {"players": players, "target": 61, "reward": "points", "seat": 1}
    native = crib_agents.with_features(gymnasium.make_vec(ID, 1, autoreset_mode=mode, **arguments))
    wrappers = [crib_agents.with_features]
    synced = gymnasium.make_vec(ID, 1, "sync", {"autoreset_mode": mode}, wrappers, **arguments)
    assert (native.observation_space, native.action_space) == (synced.observation_space, synced.action_space)
    ours, theirs = (trace(env, env.reset(seed=5)[0], 100) for env in (native, synced))
    assert sum(done[0] for _, _, done, _, _ in ours) >= 2
    assert all(seen in native.observation_space for seen, *_ in ours)
    for step, other in zip(ours, theirs, strict=True):
        np.testing.assert_equal(*(list(each[4].pop("final_obs", [])) for each in (step, other)))
        np.testing.assert_equal(step, other)


def test_opponents_are_drawn_from_the_pool_asked_in_batches_and_shown_only_their_views():
    pool, partner = [Watched(), Watched()], Watched()
    envs = gymnasium.make_vec(ID, 400, opponent=pool, partner=partner, players=4, seat=1)
    *pool, partner = envs._others._agents.values()
    seen, info = envs.reset(seed=0, options={"dealer": 1})
    assert np.bincount(info["opponent"]) == pytest.approx([200, 200], abs=40)
    assert [len(batch) for batch in pool[1].batches] == [info["opponent"].sum()] * 2
    last = trace(envs, seen, 90)[-1][4]
    assert (last["opponent"] != info["opponent"]).any()
    for agent, seats in ((pool[0], {0, 2}), (partner, {3})):
        views = np.concatenate(agent.batches)
        assert set(views[:, layout.VIEWER].tolist()) == seats
        assert (views[views[:, layout.HELD + 1] > 0, layout.HANDS + layout.MAX_DEALT] == layout.NONE).all()


def test_a_good_policy_wins_in_the_vector_env_and_the_statistics_wrapper_sees_it():
    envs = gymnasium.make_vec(ID, 100, opponent="random", autoreset_mode="SAME_STEP")
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs)
    agent, (seen, _) = crib_agents.load("expected"), envs.reset(seed=0)
    for _ in range(90):
        seen, rewards, done, _, info = envs.step(agent.act(**seen))
        if done.any():
            assert (rewards[done] == np.where(info["final_info"]["scores"][done, 0] == 121, 1, -1)).all()
    assert np.mean(envs.return_queue) > 0.8


def test_the_learner_is_told_nothing_of_hidden_cards():
    def told(hidden, starter, mode):
        env = crib_agents.with_features(gymnasium.make(ID, render_mode=mode))
        options = {"dealer": 0, "hands": ["AC 2C 3C 4C 5C 6C", hidden], "starter": starter}
        return env.reset(seed=0, options=options), env.step(parse_cards("AC")[0]), env.render()

    for mode in ("ansi", "rgb_array"):
        np.testing.assert_equal(told("5D 5H 5S JD KD KS", "7H", mode), told("AD 3H 7S 9D TD QS", "JH", mode))


def test_an_illegal_card_forfeits_and_what_is_no_card_raises():
    env, envs = gymnasium.make(ID, reward="skunk"), gymnasium.make_vec(ID, 2, reward="skunk")
    for early in (lambda: env.step(0), lambda: envs.step([0, 0])):
        with pytest.raises(BadInput, match="reset"):
            early()
    env.reset(options={"starter": "KS"})
    seen, _ = envs.reset(options={"starter": "KS"})
    for action in (52, 1.0, [3, 4]):
        with pytest.raises(IllegalMove):
            env.step(action)
        with pytest.raises(IllegalMove):
            envs.step([action, action])
    with pytest.warns(UserWarning, match="forfeited"):
        assert env.step(51)[1:4] == (-3, True, False)
    with pytest.warns(UserWarning, match="forfeited"):
        seen, rewards, done, _, _ = envs.step([lowest(seen)[0], 51])
    assert (rewards.tolist(), done.tolist(), seen["action_mask"].sum(1).tolist()) == (
        [0, -3],
        [False, True],
        [5, 0],
    )


def test_after_an_opponent_fails_the_learner_cannot_play_its_cards():
    def broken(observation, action_mask):
        raise RuntimeError("oops")

    for env in (gymnasium.make(ID, opponent=broken), gymnasium.make_vec(ID, 2, opponent=broken)):
        seen, _ = env.reset(options={"dealer": 1})
        seen = env.step(lowest(seen))[0]
        with pytest.raises(Exception, match="oops"):
            env.step(lowest(seen))
        with pytest.raises(BadInput, match="call reset"):
            env.step(lowest(seen))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"opponent": "gredy"}, "greedy"),
        ({"opponent": []}, "empty"),
        ({"seat": 2}, "seat"),
        ({"partner": "random"}, "four"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    for make in (gymnasium.make, gymnasium.make_vec):
        with pytest.raises(BadInput, match=cause):
            make(ID, **arguments)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_in_mid_game_plays_on_the_same_even_against_random(duplicate):
    pool = ["random", "greedy"]
    for env in (gymnasium.make(ID, opponent=pool), gymnasium.make_vec(ID, 3, opponent=pool)):
        seen = trace(env, env.reset()[0], 9)[-1][0]
        ours, theirs = trace(duplicate(env), seen, 80), trace(env, seen, 80)
        np.testing.assert_equal([step[:4] for step in ours], [step[:4] for step in theirs])


@pytest.mark.filterwarnings("error:Illegal move")
@pytest.mark.parametrize("learn", ["all", "play"])
def test_on_a_short_deck_both_environments_play_pettingzoos_deal(learn):
    def mixing(observation, action_mask):
        return action_mask / action_mask.sum(axis=-1, keepdims=True)

    arguments = {"ranks": "5678", "opponent": "guide", "helper": "greedy", "learn": learn, "seat": 1}
    table, env, envs = (
        crib_env.raw_env(ranks="5678"),
        gymnasium.make(ID, **arguments),
        gymnasium.make_vec(ID, **arguments),
    )
    agents = {"player_0": crib_agents.load("guide"), "player_1": crib_agents.load("greedy")}
    for seed in range(12):
        table.reset(seed=seed)
        while not table.terminations["player_1"]:
            table.step(agents[table.agent_selection].act(**table.last()[0]))
        for each in (env, envs):
            (seen, _), over, paid = each.reset(seed=seed), False, 0
            while not over:
                seen, reward, over, _, _ = each.step(agents["player_1"].act(**seen))
                paid += reward
            assert paid == np.diff(table.infos["player_1"]["scores"])
    envs = gymnasium.make_vec(ID, 200, ranks="5678", opponent=[mixing, "random"])
    assert sum(done.sum() for _, _, done, _, _ in trace(envs, envs.reset(seed=0)[0], 6)) == 200
