import itertools
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import crib_agents
from crib_agents.features import sparse
from crib_agents.network.checkpoints import Checkpoint, Header, read_checkpoint
from crib_agents.network.ppo_agent import PpoAgent
from crib_env import BadInput, BatchEnv
from crib_training.arena import evaluate
from crib_training.metrics import Curves
from crib_training.ppo import train_ppo
from crib_training.ppo.loop import Policy, Settings, advantages_of, learn

SAMPLE = Path(__file__).parents[1] / "samples" / "ppo.safetensors"
TINY = ["games=4", "steps=24", "widths=[4]"]
ONE_UPDATE = 1e-9


def agent_of(policy, players=2):
    shape = {"policy": [layer.out_features for layer in policy.layers[:-1]]}
    header = Header(kind="ppo", players=players, features_version=sparse.VERSION, shape=shape)
    return PpoAgent(
        Checkpoint(header, {name: weights.numpy() for name, weights in policy.state_dict().items()})
    )


def win_rate(agent):
    return evaluate(agent, "random", 200, 0, adjust=False, cores=1).win_rate


def test_a_move_earns_what_its_seat_is_paid_until_it_moves_again():
    seats = torch.tensor([0, 0, 1, 0, 1, 1])[:, None]
    values = torch.tensor([1.0, 2, 3, 4, 5, 6])[:, None]
    rewards = torch.tensor([0.0, 0, -20, 10, 0, 0])[:, None, None] * torch.tensor([1, -1])
    ends = torch.tensor([0, 0, 0, 1, 0, 0], dtype=torch.bool)[:, None]
    found = advantages_of(values, seats, rewards, ends, 0.5)[:, 0]
    np.testing.assert_equal(
        found.tolist(), [2 - 1 - 15 / 2, -20 + 4 - 2 + 6 / 2, 10 - 3, 10 - 4, 6 - 5, np.nan]
    )


@pytest.mark.slow
def test_a_few_updates_learn_to_beat_random():
    torch.manual_seed(0)
    policy, settings = Policy([16]), Settings(games=32, minibatch=256, learning_rate=5e-3, minutes=1e9)
    torch.nn.init.zeros_(policy.layers[-1].weight)  # Random weights can favour good cards by chance.
    torch.nn.init.zeros_(policy.layers[-1].bias)
    before = win_rate(agent_of(policy))
    list(itertools.islice(learn(policy, torch.optim.Adam(policy.parameters()), settings), 8))
    assert before < 0.8 < 0.9 < win_rate(agent_of(policy))


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_agent_plays_the_networks_likeliest_card(players):
    torch.manual_seed(0)
    policy, env = Policy([16, 8]), BatchEnv(16, players=players)
    agent, step = agent_of(policy, players), env.reset()
    for _ in range(25):
        cards, features = (
            agent.act(step.observation, step.action_mask),
            crib_agents.features_of(step.observation),
        )
        log_policy, _ = policy(torch.from_numpy(features), torch.from_numpy(step.action_mask).bool())
        torch.testing.assert_close(log_policy[range(16), cards], log_policy.amax(dim=1))
        step = env.step(cards)


def test_a_run_is_kept_loaded_and_resumed(tmp_path):
    model = train_ppo(tmp_path, ONE_UPDATE, [*TINY, "players=3"], resume=False)
    first = read_checkpoint(model).header
    assert (first.kind, first.players, first.deals) == ("ppo", 3, 4)
    with pytest.raises(BadInput, match="for 3 players"):
        crib_agents.load(tmp_path).check_players(2)
    for settings, resume, cause in [([], False, "already holds"), (["players=2"], True, "cannot change")]:
        with pytest.raises(BadInput, match=cause):
            train_ppo(tmp_path, 1, settings, resume)
    train_ppo(tmp_path, first.progress["seconds"] / 60 + ONE_UPDATE, [], resume=True)
    state = read_checkpoint(tmp_path / "state.safetensors")
    assert (state.header.deals, state.tensors["layers.0.bias.step"]) == (8, 4)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_run_and_then_takes_its_course(tmp_path, monkeypatch, number):
    monkeypatch.setattr(Curves, "add", lambda *_: signal.raise_signal(number))
    usual = signal.signal(number, lambda *_: sys.exit(number))
    try:
        with pytest.raises(SystemExit):
            train_ppo(tmp_path, 1, [*TINY, "players=3"], resume=False)
    finally:
        signal.signal(number, usual)
    assert read_checkpoint(tmp_path / "state.safetensors").header.deals == 4


@pytest.mark.parametrize(
    ("setting", "cause"), [("epoch=3", "epochs"), ("clip=-1", "clip"), ("games", "key=value")]
)
def test_bad_settings_are_named_before_a_folder_is_made(tmp_path, setting, cause):
    with pytest.raises(BadInput, match=cause):
        train_ppo(tmp_path / "run", None, [setting], resume=False)
    assert not (tmp_path / "run").exists()


def test_the_sample_checkpoint_still_plays_well():
    assert win_rate(crib_agents.load(SAMPLE)) > 0.9
