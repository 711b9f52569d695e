import copy
import pickle
import random

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, render_test, seed_test
from pettingzoo.test.state_test import test_state as check_state
from pettingzoo.test.state_test import test_state_space as check_state_space

import crib_agents
import crib_env
from crib_env import BadInput, Game, IllegalMove, layout, observation, parse_cards
from engine.playing import dealt

PLAYERS = [2, 3, 4]
check_state.__test__ = check_state_space.__test__ = False


def legal(env):
    return np.flatnonzero(env.observe(env.agent_selection)["action_mask"])


def play_out(env, seed=0):
    """Each seat's total from `last`, the final scores, and every step's rewards and scores."""
    rng, totals, steps = random.Random(seed), dict.fromkeys(env.agents, 0), []
    for agent in env.agent_iter():
        seen, reward, over, _, info = env.last()
        totals[agent] += reward
        assert seen["action_mask"].any() != over
        env.step(None if over else rng.choice(legal(env)))
        if not over:
            steps.append((list(env.rewards.values()), env.infos[agent]["scores"].tolist()))
    return list(totals.values()), info["scores"].tolist(), steps


@pytest.mark.filterwarnings(
    "ignore:Illegal move", "ignore:Observation space for each", "ignore:Action mask numpy"
)
@pytest.mark.parametrize("players", PLAYERS)
def test_pettingzoo_conformance(players):
    api_test(crib_env.env(players), 300)
    api_test(crib_env.raw_env(players, 61, "points", "deal"), 50)
    api_test(crib_agents.with_features(crib_env.env(players, reward="points")), 30)
    seed_test(lambda: crib_env.env(players))
    render_test(lambda render_mode: crib_env.env(players, render_mode=render_mode))
    # `state_test` is these two, and a third for parallel environments.
    check_state_space(crib_env.env(players))
    check_state(crib_env.env(players), 50)


def test_it_is_registered_and_reset_keeps_its_arguments():
    env = pettingzoo.make("aec", "crib/cribbage-v0", players=3, target=61)
    env.reset(seed=1)
    assert env.agents == ["player_0", "player_1", "player_2"]
    assert max(play_out(env)[1]) == 61


@pytest.mark.parametrize(
    ("target", "scores", "win", "skunk"),
    [
        (121, [119, 91], [1, -1], [1, -1]),
        (121, [119, 90], [1, -1], [2, -2]),
        (121, [119, 61], [1, -1], [2, -2]),
        (121, [119, 60], [1, -1], [3, -3]),
        (61, [59, 31], [1, -1], [1, -1]),
        (61, [59, 0], [1, -1], [2, -2]),
        (121, [119, 100, 60], [1, -0.5, -0.5], [2, -0.5, -1.5]),
        (121, [120, 90, 120, 90], [1, -1, 1, -1], [2, -2, 2, -2]),
    ],
)
def test_a_win_on_his_heels_pays_as_specified(target, scores, win, skunk):
    for reward, expected in (("win", win), ("skunk", skunk)):
        env = crib_env.env(len(scores), target, reward)
        env.reset(options={"scores": scores, "dealer": 0, "starter": "JH"})
        totals, final, steps = play_out(env)
        assert (totals, final[:2]) == (expected, [target, scores[1]])
        assert not np.any([paid for paid, _ in steps[:-1]])


@pytest.mark.parametrize("players", PLAYERS)
def test_points_are_paid_as_they_are_pegged(players):
    env, sides = crib_env.env(players, reward="points"), 3 if players == 3 else 2
    for seed in range(3):
        env.reset(seed=seed)
        totals, _, steps = play_out(env)
        gains = np.diff([[0] * players] + [scores for _, scores in steps], axis=0)
        others = (gains[:, :sides].sum(axis=1, keepdims=True) - gains) / (sides - 1)
        assert [paid for paid, _ in steps] == (gains - others).tolist()
        assert totals == (gains - others).sum(axis=0).tolist()
        assert sum(totals) == 0


@pytest.mark.parametrize(("players", "cards"), [(2, 12), (3, 15), (4, 20)])
def test_a_deal_episode_ends_after_one_show(players, cards):
    env = crib_env.env(players, reward="points", episode="deal")
    env.reset(seed=0)
    assert len(play_out(env)[2]) == cards
    assert env.state()[layout.SHOWN] == players + 1


def test_reset_options_set_up_the_first_deal_alone():
    hands = [["5h", "5C", "5D", "JS", "2♣"], "AC AD 3H 3S 10d", None]
    env, plain = crib_env.env(3), Game(3, seed=4)
    env.reset(
        seed=4,
        options={"scores": np.array([3, 2, 1]), "dealer": 2, "hands": hands, "starter": "5S", "crib": ["KD"]},
    )
    game = env.clone_game()
    found, starter, extra = dealt(game.state)
    assert found[:2] == [sorted(parse_cards("5H 5C 5D JS 2C")), sorted(parse_cards("AC AD 3H 3S TD"))]
    assert ([starter, *extra], game.scores, env.agent_selection) == (
        parse_cards("5S KD"),
        [3, 2, 1],
        "player_0",
    )
    for _ in range(15):
        env.step(legal(env)[0])
        plain.play(plain.legal_cards()[0])
    plain.next_deal()
    assert dealt(env.state()) == dealt(plain.state)
    env.reset(seed=4, options={"scores": [3, 2, 1]})
    assert dealt(env.state()) == dealt(Game(3, seed=4).state)
    assert env.state()[layout.DEALER] == Game(3, seed=4).dealer


@pytest.mark.parametrize(
    ("players", "options", "cause"),
    [
        (2, [1], "a dict"),
        (2, {"score": [1, 2]}, "no reset option 'score'"),
        (2, {"scores": [121, 0]}, "0 to 120"),
        (2, {"scores": [-1, 0]}, "0 to 120"),
        (2, {"scores": [1.5, 0]}, "whole number"),
        (2, {"scores": [1, 2, 3]}, "2 numbers"),
        (2, {"scores": {0: 5, 1: 9}}, "list by seat"),
        (4, {"scores": [1, 2, 3, 4]}, "partners share"),
        (2, {"dealer": 2}, "dealer must be from 0 to 1"),
        (2, {"dealer": True}, "dealer must be a whole"),
        (2, {"hands": "5H 5C"}, "list by seat"),
        (2, {"hands": ["AC 2C 3C 4C 5C 6C"]}, "each of 2 seats"),
        (2, {"hands": ["AC 2C 3C 4C 5C", None]}, "seat 0 must be 6 cards"),
        (2, {"hands": [None, [0, 1, 2, 3, 4, 52]]}, "seat 1: a card must be from 0 to 51"),
        (2, {"hands": ["AC 2C 3C 4C 5C 6C", None], "starter": "6C"}, "6C appears twice"),
        (2, {"starter": "XX"}, "starter: 'XX' is not a card"),
        (2, {"crib": ["5H"]}, "three players"),
        (3, {"crib": ["5H", "6H"]}, "crib must be 1 card"),
    ],
)
def test_impossible_options_are_named_and_change_nothing(players, options, cause):
    for env in (crib_env.env(players), crib_env.BatchEnv(2, players=players)):
        env.reset(seed=0)
        before = env.state()
        with pytest.raises(BadInput, match=cause):
            env.reset(seed=1, options=options)
        np.testing.assert_array_equal(env.state(), before)


@pytest.mark.parametrize(
    "arguments",
    [
        {"players": 5},
        {"players": 2.0},
        {"target": 100},
        {"reward": "wins"},
        {"episode": "deal"},
        {"render_mode": "rgb"},
    ],
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(BadInput, match=next(iter(arguments))):
        crib_env.env(**arguments)


@pytest.mark.parametrize("make", [crib_env.env, crib_env.raw_env])
def test_what_is_not_a_card_or_comes_out_of_order_raises(make):
    env = make()
    for early in (lambda: env.step(0), env.last, env.state, env.render, lambda: next(env.agent_iter())):
        with pytest.raises(BadInput, match="reset"):
            early()
    env.reset(seed=0)
    before, card = env.state(), legal(env)[0]
    for action in (-1, 52, 2**70, float(card), np.float32(card), np.array([card]), None, "5H", True):
        with pytest.raises(IllegalMove, match="an action"):
            env.step(action)
    np.testing.assert_array_equal(env.state(), before)
    while not env.last()[2]:
        env.step(np.array(legal(env)[0]))
    with pytest.raises(IllegalMove, match="episode is over"):
        env.step(card)
    play_out(env)
    with pytest.raises(IllegalMove, match="episode is over"):
        env.step(None)


def test_raw_env_refuses_an_illegal_card():
    env = crib_env.raw_env()
    env.reset(options={"dealer": 1, "hands": ["AC 2C 3C 4C 5C 6C", None]})
    before = env.state()
    with pytest.raises(IllegalMove, match="seat 0 does not hold KS"):
        env.step(51)
    np.testing.assert_array_equal(env.state(), before)
    assert not any(env.terminations.values())


@pytest.mark.parametrize(
    ("reward", "target", "scores", "expected"),
    [
        ("win", 121, [100, 0], [-1, 1]),
        ("win", 121, [0, 0, 0], [-0.5, 0.25, 0.25]),
        ("skunk", 121, [100, 0, 100, 0], [-3, 3, -3, 3]),
        ("skunk", 61, [50, 0], [-2, 2]),
        ("points", 121, [100, 21], [-100, 100]),
        ("points", 121, [100, 21, 1], [-110, 55, 55]),
    ],
)
def test_an_illegal_card_forfeits_at_the_worst_price(reward, target, scores, expected):
    env = crib_env.env(len(scores), target, reward)
    env.reset(options={"scores": scores, "dealer": len(scores) - 1, "starter": "KS"})
    with pytest.warns(UserWarning, match="forfeited: seat 0 does not hold KS"):
        env.step(51)
    assert not env.last()[0]["observation"][observation.STARTER : observation.LAID].any()
    assert play_out(env) == (expected, scores, [])


def test_resets_without_a_seed_go_on_to_new_games():
    def three_games(seed):
        env = crib_env.env()
        return [env.reset(seed=given) or env.state().tobytes() for given in (seed, None, None)]

    assert three_games(5) == three_games(5)
    assert len({*three_games(5), *three_games(6), *three_games(None), *three_games(None)}) == 12


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("wrap", [lambda env: env, crib_agents.with_features])
def test_a_copy_in_mid_game_plays_on_by_itself(duplicate, wrap):
    env = wrap(crib_env.env(3, 61, "points", render_mode="ansi"))
    env.reset(seed=2)
    for _ in range(20):
        env.step(legal(env)[0])
    twin = duplicate(env)
    assert twin.render() == env.render()
    assert play_out(twin) == play_out(env)


def test_text_and_pictures_show_the_cards_the_count_and_the_points():
    options = {"dealer": 1, "hands": ["4C 5C AC AD KC KD", "6C 6D AH AS KH KS"], "starter": "8H"}
    text, pictures, frames = crib_env.env(render_mode="ansi"), crib_env.env(render_mode="rgb_array"), []
    text.reset(options=options)
    pictures.reset(options=options)
    for card in parse_cards("KC KD KH KS 4C 6C 5C"):
        text.step(card)
        pictures.step(card)
        frames.append(pictures.render())
    assert text.render().splitlines() == [
        "player_0 lays 5C, count 15: fifteen for 2 and a run of three for 3",
        "player_0 [==.......................................]   5",
        "  hand AC AD              laid 4C 5C        crib KC KD",
        "player_1 [.........................................]   0  dealer, to move",
        "  hand AH AS 6D           laid 6C           crib KH KS",
        "starter 8H   count 15   4C 6C 5C",
    ]
    assert {frame.shape for frame in frames} == {(512, 768, 3)}
    assert len({frame.tobytes() for frame in frames}) == len(frames)
