"""Training on a short deck, and checkpoints that play at a temperature."""

import gzip
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import crib_training
from crib_agents import features_of, load
from crib_agents.core.probs import probs_of_moves
from crib_agents.core.rollouts import play_out
from crib_agents.features import sparse
from crib_agents.network.checkpoints import Checkpoint, Header, read_checkpoint, write_checkpoint
from crib_agents.network.net import ShippedNet
from crib_agents.network.ppo_agent import ppo_agent
from crib_agents.network.values import SoftAgent
from crib_env import BadInput, BatchEnv
from crib_env import layout as at
from crib_env.deck.cards import parse_ranks
from crib_env.kernels.devices import CPU
from crib_training.arena import evaluate, exploitability
from crib_training.ppo.loop import Policy
from crib_training.selfplay.config import Config, parse_settings
from crib_training.selfplay.experience import Task, act, deal_next

NET = ShippedNet().network(2).trunk
RANKS = parse_ranks("5678")


def some_views(agent, ranks=0, deals=200):
    views = []
    dealt = deal_next(CPU, np.zeros((deals, at.SIZE), np.int8), 2, 1, ranks=ranks)
    play_out(CPU, dealt, lambda batch: views.append(batch) or agent.choose(batch))
    return np.concatenate(views)


def test_a_checkpoint_plays_at_its_temperature_and_a_run_from_it_keeps_mixing(tmp_path):
    file = tmp_path / "warm.safetensors"
    header = NET.checkpoint.header.model_copy(update={"temperature": 0.3})
    write_checkpoint(file, replace(NET.checkpoint, header=header))
    agent = load(file, seed=1)
    views = some_views(NET)
    probs = agent.odds(views)
    np.testing.assert_equal(probs, SoftAgent(NET, 0.3).odds(views))
    drawn = probs_of_moves(views, agent.choose(views))
    assert (drawn * probs).sum() == pytest.approx((probs**2).sum(), rel=0.05)
    tuned = crib_training.train("defaults", tmp_path / "run", init=file, deals=16, evaluations=0)
    assert tuned.checkpoint.header.temperature == pytest.approx(Config().final_noise)


@pytest.mark.slow
def test_self_play_anneals_logs_the_exact_figure_and_lowers_it(tmp_path):
    rows = []
    small = {"deals": 8000, "noise": 1, "final_noise": 0.5, "play_widths": [64], "discard_widths": [64]}
    agent = crib_training.train("short", tmp_path, rows.append, snapshots=2, evaluations=2, **small)
    early, late = (read_checkpoint(file).header for file in sorted((tmp_path / "snapshots").iterdir()))
    assert (early.ranks, early.temperature, late.temperature) == ("5678", pytest.approx(0.75, abs=0.03), 0.5)
    logged = [row for row in rows if "exploitability" in row]
    assert 0 < logged[0]["cpu_seconds"] < logged[1]["cpu_seconds"]
    assert logged[1]["exploitability"] == exploitability(agent, ranks="5678").exploitability
    assert logged[1]["exploitability"] < logged[0]["exploitability"] - 0.2
    with pytest.raises(BadInput, match="--ranks 5678"):
        evaluate(agent, "random", 12)


def test_targets_are_margins_in_points_and_a_leagues_learner_takes_both_roles():
    dealing = set()
    for key in (1, 2):
        task = Task(np.zeros((100, at.SIZE), np.int8), key, 2, 0.3, 100, 3, 1.0, 0, RANKS)
        plays = act(NET, NET.table, task, load("random")).plays
        (is_dealer,) = set(plays.views[:, at.TURN] == plays.views[:, at.DEALER])
        dealing.add(is_dealer)
        margins = plays.targets[plays.tried]
        assert np.array_equal(margins, margins.round())
        # The dealer's value is 16.2, and `random` gives up some 7 of it.
        assert 5 < margins.mean() * (1 if is_dealer else -1) < 28
    assert dealing == {False, True}


@pytest.mark.parametrize("ranks", [None, "5678"])
def test_a_mixing_ppo_agent_gives_each_move_the_probability_that_its_policy_does(ranks):
    torch.manual_seed(0)
    policy = Policy([8])
    torch.nn.init.normal_(policy.layers[-1].weight, std=2)
    header = Header(kind="ppo", features_version=sparse.VERSION, shape={"policy": [8]}, temperature=1)
    agent = ppo_agent(Checkpoint(header, {name: one.numpy() for name, one in policy.state_dict().items()}))
    assert agent.odds(some_views(agent, RANKS if ranks else 0)).sum(axis=1) == pytest.approx(1)

    env = BatchEnv(20, ranks=ranks)
    step = env.reset()
    for _ in range(5):  # past the discards
        step = env.step(env.random_actions())
    with torch.no_grad():
        log_probs, _ = policy(
            torch.from_numpy(features_of(step.observation)), torch.tensor(step.action_mask) > 0
        )
    ours, theirs = agent.policy(step.observation, step.action_mask), log_probs.exp().numpy()
    np.testing.assert_allclose(*(one.reshape(-1, 13, 4).sum(axis=2) for one in (ours, theirs)), atol=1e-4)


@pytest.mark.slow
def test_the_command_trains_ppo_on_a_short_deck_and_reports_the_exact_figure(crib):
    small = "--set", "games=8", "--set", "steps=24", "--set", "widths=[4]", "--set", "evaluations=0"
    report = crib("train", "ppo", "--ranks", "8765", "--deals", 10, "--games", 20, *small, "--json").json()
    assert read_checkpoint(report["model"]).header.ranks == report["results"][0]["ranks"] == "5678"
    assert 1 < report["exploitability"] < 20


def test_a_deck_too_large_to_solve_is_measured_by_a_match(tiny_file, tmp_path):
    rows = []
    crib_training.train(tiny_file, tmp_path, rows.append, ranks="A2345678", deals=64, evaluations=1)
    assert "exploitability" not in rows[-1] and abs(rows[-1]["margin/expected"]) < 5


@pytest.mark.parametrize("typed", ["5678", '"8 7 6 5"', " 5 6 7 8 "])
def test_ranks_as_people_type_them(typed):
    assert Config().changed(parse_settings([f"ranks={typed}"]), "test").ranks == "5678"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--ranks", "567"], "4 ranks or more"),
        (["ppo", "--ranks", "5567"], "twice"),
        (["short", "--set", "players=3"], "one deal for two"),
        (["ppo", "--ranks", "5678", "--set", "reward=win"], "for points"),
    ],
)
def test_a_bad_short_deck_is_refused(crib, words, cause):
    refused = crib("train", *words)
    assert (refused.status, cause in refused.err) == (2, True), refused.err


@pytest.mark.slow
def test_the_sample_short_deck_network_keeps_its_policy(tmp_path):
    """This fails if a short deck's features change their meaning, or the temperature is lost."""
    sample = Path(__file__).parents[1] / "samples/short-deck-network.safetensors.gz"
    file = tmp_path / "short.safetensors"
    file.write_bytes(gzip.decompress(sample.read_bytes()))
    assert exploitability(file, ranks="5678").exploitability == pytest.approx(4.35537, abs=3e-4)
