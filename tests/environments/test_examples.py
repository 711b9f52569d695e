import re
import runpy
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import crib_env
from crib_agents.open_spiel import as_agent
from crib_env import observation

EXAMPLES = Path(__file__).parents[2] / "examples"
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error:Illegal move")]
LEARNT = 0.67  # Untrained, these networks win 48% to 55% of 400 games against `random`.


@pytest.fixture
def example(monkeypatch, tmp_path, capsys):
    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def win_rate_in(printed):
    return float(re.findall(r"Against \w+: ([\d.]+)%", printed)[-1]) / 100


def test_pettingzoo_loop(example):
    assert sorted(re.findall(r"gets (\S+),", example("pettingzoo_loop.py"))) == ["+1.0", "-1.0"]


def test_maskable_ppo_learns_and_goes_to_the_arena(example, crib):
    example("sb3_maskable_ppo.py", "20000")
    agent = f"{EXAMPLES / 'sb3_agent.py'}:Trained"
    (result,) = crib("eval", agent, "random", "--games", 400, "--no-adjust", "--json").json()["results"]
    assert result["win_rate"] > LEARNT


@pytest.mark.parametrize(("name", "steps"), [("tianshou_dqn.py", "6000"), ("torchrl_ppo.py", "16000")])
def test_other_libraries_learn(example, name, steps):
    assert win_rate_in(example(name, steps)) > LEARNT


def test_a_clone_of_the_expert_beats_greedy(example, crib):
    assert crib("dataset", "expert", "--games", 150, "--out", "expert.npz").status == 0
    assert win_rate_in(example("behaviour_cloning.py", "expert.npz", "1500")) > 0.53


def test_open_spiels_search_finds_the_best_hand(example):
    assert re.search(r"Mean margin over random .* [+-]\d+\.\d points", example("open_spiel_ismcts.py", "2"))
    searcher, env = runpy.run_path(str(EXAMPLES / "open_spiel_ismcts.py"))["searcher"](), crib_env.raw_env()
    for rubbish in ("AC 8D", "2C 7D", "3C 9D"):  # By chance, it would throw each pair once in 15.
        env.reset(seed=0, options={"dealer": 1, "hands": [f"5C 5D 5H 5S {rubbish}", None]})
        for _ in range(2):
            env.step(card := searcher.act(**env.last()[0]))
            assert card in crib_env.parse_cards(rubbish)


def test_open_spiels_nfsp_learns_its_average_policy(monkeypatch, tmp_path):
    """Strength would take minutes. So this checks that the saved network has learnt what was played."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["open_spiel_nfsp.py", "280"])
    nfsp = runpy.run_path(str(EXAMPLES / "open_spiel_nfsp.py"), run_name="__main__")
    played = nfsp["agents"][0]._reservoir_buffer.sample(200)
    seen = np.rint(played.info_state[:, : observation.SIZE] * observation.upper_bounds()).astype(np.int8)
    trained, untrained = (
        (agent.policy(seen, played.legal_actions_mask) * played.action_probs).sum(axis=1).mean()
        for agent in (nfsp["trained"](), as_agent(nfsp["learners"](), nfsp["GAME"]))
    )
    assert trained > untrained + 0.02


@pytest.mark.skipif(not find_spec("ormsgpack"), reason="needs ray[rllib], in an environment of its own")
def test_rllib_learns(tmp_path):
    command = [sys.executable, EXAMPLES / "rllib_ppo.py", "6"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    margins = re.findall(r"Mean margin over random .*: (\S+) points", printed.stdout)
    assert np.mean([float(margin) for margin in margins[-3:]]) > 3  # Untrained, it is 0.
    assert "Illegal move" not in printed.stderr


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
