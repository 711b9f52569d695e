import re
import runpy
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import crib_env
from crib_agents.open_spiel import as_agent
from crib_training.arena import evaluate

EXAMPLES = Path(__file__).parents[2] / "examples"
pytestmark = pytest.mark.filterwarnings("error:Illegal move")


@pytest.fixture
def example(monkeypatch, tmp_path, capsys):
    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_pettingzoo_loop(example):
    assert sorted(re.findall(r"gets (\S+),", example("pettingzoo_loop.py"))) == ["+1.0", "-1.0"]


def test_maskable_ppo_goes_to_the_arena(example, crib):
    example("sb3_maskable_ppo.py", "1")
    agent = f"{EXAMPLES / 'sb3_agent.py'}:Trained"
    (result,) = crib("eval", agent, "random", "--games", 20, "--no-adjust", "--json").json()["results"]
    assert result["games"] == 20


def test_open_spiels_search_goes_to_the_arena(example):
    assert re.search(r"Mean margin over random .* [+-]\d+\.\d points", example("open_spiel_ismcts.py", "3"))
    searcher = as_agent(runpy.run_path(str(EXAMPLES / "open_spiel_ismcts.py"))["bot"](3))
    assert evaluate(searcher, "random", 2, target=61, adjust=False).games == 2


def test_open_spiels_nfsp_goes_to_the_arena(example, crib):
    example("open_spiel_nfsp.py", "20")
    agent = f"{EXAMPLES / 'open_spiel_nfsp.py'}:trained"
    (result,) = crib("eval", agent, "random", "--games", 2, "--no-adjust", "--json").json()["results"]
    assert result["games"] == 2


@pytest.mark.skipif(not find_spec("ormsgpack"), reason="needs ray[rllib], in an environment of its own")
def test_rllib_trains(tmp_path):
    command = [sys.executable, EXAMPLES / "rllib_ppo.py", "1"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "Mean margin over random" in printed.stdout and "Illegal move" not in printed.stderr


@pytest.mark.parametrize("name", ["tianshou_dqn.py", "torchrl_ppo.py"])
def test_other_libraries_train(example, name):
    assert re.search(r"Mean margin over random .* [+-]\d+\.\d points", example(name, "256"))


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL")
def test_their_pettingzoo_wrappers_play_a_game():
    from tianshou.env import PettingZooEnv
    from torchrl.envs import PettingZooWrapper

    moves = PettingZooWrapper(crib_env.raw_env(target=61), use_mask=True, seed=0).rollout(500)
    assert sorted(moves["next", f"player_{seat}", "reward"].sum().item() for seat in (0, 1)) == [-1, 1]
    env = PettingZooEnv(crib_env.raw_env(target=61))
    (seen, _), over = env.reset(seed=0), False
    while not over:
        seen, rewards, over, _, _ = env.step(seen["mask"].index(True))
    assert sorted(rewards) == [-1, 1]
