import json
from pathlib import Path

import numpy as np
import pytest

import crib_env
from crib_agents import load, mixture
from crib_app.table.store import Store
from crib_app.table.stored_game import StoredGame
from crib_env import observation
from crib_training.datasets.playing import played_dataset
from table.games import new_game, random_steps

SAMPLE = Path(__file__).parents[1] / "samples" / "dataset-v1.npz"
COLUMNS = ("observation", "action_mask", "action", "reward", "done", "seat", "game", "by_person")


def rows_from_pettingzoo(env, data):
    """Plays the data's first game, and gives each step with what `last` next tells its seat."""
    rows, waiting, cards = [], {}, iter(data["action"].tolist())
    for agent in env.agent_iter():
        seen, reward, over, _, _ = env.last()
        if agent in waiting:
            waiting.pop(agent).update(reward=reward, done=over)
        if not over:
            waiting[agent] = seen | {"seat": int(agent[-1]), "action": next(cards)}
            rows.append(waiting[agent])
        env.step(None if over else waiting[agent]["action"])
    return rows


@pytest.mark.parametrize(
    "table", [{}, {"players": 3, "reward": "points"}, {"players": 4, "reward": "skunk"}, {"ranks": "5678"}]
)
def test_a_game_is_what_the_environment_would_tell_each_seat(table):
    data, env = played_dataset("guide", 5, seed=3, **table), crib_env.raw_env(**table)
    env.reset(seed=3)
    rows = rows_from_pettingzoo(env, data)
    assert len(rows) == (data["game"] == 0).sum() and (np.diff(data["game"]) >= 0).all()
    for name in rows[0]:
        np.testing.assert_array_equal(data[name][: len(rows)], [row[name] for row in rows])
    np.testing.assert_array_equal(
        load("guide").act(data["observation"], data["action_mask"]) // 4, data["action"] // 4
    )
    assert data["done"].sum() == 5 * table.get("players", 2) and data["reward"].sum() == pytest.approx(0)


def test_an_opponents_steps_are_left_out_but_still_pay():
    both = played_dataset("greedy", 20, reward="points")
    own = played_dataset("greedy", 20, opponent="greedy", reward="points")
    np.testing.assert_equal(own, {name: column[both["seat"] == 0] for name, column in both.items()})


def test_a_mixture_keeps_its_member_for_a_game():
    data = played_dataset(mixture(["random", "greedy"]), 40)
    agrees = load("greedy").act(data["observation"], data["action_mask"]) == data["action"]
    shares = np.bincount(data["game"], agrees) / np.bincount(data["game"])
    assert ((shares == 1) | (shares < 0.8)).all() and 10 < (shares == 1).sum() < 30


def test_the_command_still_writes_the_version_1_sample(crib):
    command = "dataset", "greedy", "--games", 2, "--target", 61, "--out", "data.npz"
    assert crib(*command, "--json").json()["games"] == 2
    with np.load("data.npz") as new, np.load(SAMPLE) as old:
        for name in ("version", *COLUMNS):
            np.testing.assert_array_equal(new[name], old[name], strict=True)
        assert json.loads(str(new["about"]))["source"] == "greedy"
    assert "--overwrite" in crib(*command).err


@pytest.mark.parametrize("reward", ["win", "points"])
def test_a_tables_folder_gives_its_whole_games(crib, reward):
    *_, whole = random_steps(new_game(muggins=True))
    resigned = new_game(number=1)
    resigned.resign(0)
    store = Store(Path("data"))
    for name, played in {"a": whole, "b": resigned, "c": new_game(number=2)}.items():
        store.add(StoredGame.alone(name, played))
    store.close()
    told = crib("dataset", "data", "--out", "table.npz", "--reward", reward, "--json").json()
    assert (told["games"], told["left_out"]) == (1, {"resigned": 1, "unfinished": 1})
    data = np.load("table.npz")
    assert data["action"].tolist() == [card for turn in whole.turns for card in turn.cards]
    assert (data["by_person"] == (data["seat"] == 0)).all()
    assert (data["observation"][:, observation.SEAT] == data["seat"]).all()
    assert data["action_mask"][np.arange(len(data["action"])), data["action"]].all()
    margin = whole.game.scores[0] - whole.game.scores[1]
    wanted = margin if reward == "points" else np.sign(margin)
    assert np.bincount(data["seat"], data["reward"]).tolist() == [wanted, -wanted]
    assert "--games is for an agent" in crib("dataset", "data", "--out", "more.npz", "--games", 5).err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["greedy", "--out", "data.csv"], ".npz"),
        (["gredy", "--out", "data.npz"], "greedy"),
        (["greedy", "--out", "data.npz", "--games", 10**9], "50"),
        (["greedy", "--out", "data.npz", "--reward", "score"], "skunk"),
        ([".", "--out", "data.npz"], "games.sqlite"),
    ],
)
def test_mistakes_are_named_and_write_nothing(crib, words, cause):
    ran = crib("dataset", *words)
    assert ran.status == 2 and cause in ran.err and not list(Path().iterdir())
