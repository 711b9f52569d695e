"""The lookahead and the opener as stages of a run, and what a run keeps of the agent that it starts from."""

import gzip
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

from crib_agents import load
from crib_agents.core.rank_sets import MOST_HANDS, rank_sets
from crib_agents.network.checkpoints import read_checkpoint
from crib_agents.network.lookahead import LEADING, SHAPES
from crib_agents.network.net import ShippedNet, parts_of
from crib_training import lookahead, openings
from crib_training.arena import evaluate
from crib_training.recipe import train
from crib_training.selfplay.config import Config

pytestmark = pytest.mark.slow

SAMPLES = Path(__file__).parents[1] / "samples"
NET = ShippedNet().network(2).checkpoint
BRIEF = "--games", 0, "--set", "evaluations=0", "--set", "table_deals=100", "--set", "table_fits=0"


@pytest.fixture(autouse=True)
def quick_fits(monkeypatch):
    """A real solve takes a minute and over 2 GB. Other files test the real solve and ranges."""

    class LayTheHighest:
        def __init__(self, *_):
            pass

        def openers_probs(self):
            return None

        def solve(self, *_):
            highest = (rank_sets(4) < rank_sets(4)[:, -1:]).sum(axis=1)
            return np.broadcast_to(np.eye(4)[highest, :, None], (LEADING + 1, MOST_HANDS, 4, 1))

    monkeypatch.setattr(openings, "WholePlay", LayTheHighest)
    monkeypatch.setattr(openings, "_STEPS", 2)
    monkeypatch.setattr(openings, "_LEADS", 300)
    monkeypatch.setattr(openings, "_REPLIES", 300)
    monkeypatch.setattr(openings.OpenerFit, "deals_per_step", 200)
    monkeypatch.setattr(lookahead.LookaheadFit, "deals_per_step", 200)
    monkeypatch.setattr(lookahead, "_opening_ranges", lambda _: np.full(SHAPES["openings"], 0.01))


@pytest.mark.parametrize("budget", [("--deals", 600), ("--minutes", 1e-6)])
def test_full_makes_every_part_that_net_has_whatever_its_budget(crib, budget):
    ran = crib("train", "full", *budget, *BRIEF, "--set", "deals_per_iteration=256")
    model = read_checkpoint("runs/full")
    assert {name: one.shape for name, one in model.tensors.items()} == {
        name: one.shape for name, one in NET.tensors.items()
    }
    assert model.header.features_version == NET.header.features_version
    assert budget[0] == "--minutes" or model.header.deals == 600
    assert all(f"Training ({stage})" in ran.err for stage in ("self-play", "lookahead", "opener"))


def test_a_run_stopped_in_every_stage_ends_as_an_unbroken_one(tiny, tmp_path):
    config = tiny.changed({"deals": 1200, "lookahead_share": 1 / 3, "opener_share": 1 / 3}, "test")
    stages = []

    def stop_once_in_each(run):
        if run.stage not in stages:
            stages.append(run.stage)
            signal.raise_signal(signal.SIGINT)

    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            train(config, tmp_path / "broken", resume=True, watch=stop_once_in_each)
    assert (stages, read_checkpoint(tmp_path / "broken").header.deals) == (
        ["self-play", "lookahead", "opener"],
        1000,
    )
    resumed = read_checkpoint(train(None, tmp_path / "broken", resume=True).model)
    np.testing.assert_equal(resumed.tensors, read_checkpoint(train(config, tmp_path / "whole").model).tensors)


def test_a_larger_budget_sends_a_finished_run_back_to_self_play(tiny, tmp_path):
    train(tiny, tmp_path, changes={"deals": 400, "lookahead_share": 0.25})
    seen = []
    train(None, tmp_path, True, {"deals": 800}, watch=lambda run: seen.append((run.stage, run.deals)))
    assert seen == [("self-play", 600), ("lookahead", 800)]
    assert load(tmp_path).lookahead


@pytest.mark.parametrize("config", ["quick", "full"])
def test_net_with_no_learning_is_net(crib, config):
    small = "--deals", 64, "--games", 0, "--set", "evaluations=0"
    assert (
        crib("train", config, "--init", "net", "--set", "learning_rate=0", *small, "--out", "copy").status
        == 0
    )
    np.testing.assert_equal(read_checkpoint("copy").tensors, NET.tensors)
    assert evaluate("copy", "net", 100, adjust=False).win_rate == 0.5


def test_a_short_run_from_net_keeps_its_opener_and_builds_on_its_lookahead(crib):
    assert "The opener of net stays as it is" in crib("train", "--init", "net", "--deals", 300, *BRIEF).err
    parts = parts_of(read_checkpoint("runs/quick"))
    assert parts.keys() == parts_of(NET).keys()
    np.testing.assert_equal(parts["opener.by_hand"], NET.tensors["opener.by_hand"])
    for name in ("lookahead.habits", "lookahead.blend"):
        assert 0 < np.abs(parts[name] - NET.tensors[name]).max() < 0.5


def test_another_game_has_no_such_stages_and_says_what_it_leaves_out(crib):
    skunk = "train", "--deals", 32, *BRIEF, "--set", "objective=skunk"
    ran = crib(*skunk, "--init", "net")
    assert (ran.status, "left out" in ran.err, load("runs/quick").lookahead) == (0, True, None)
    refused = crib(*skunk, "--set", "lookahead_share=0.1")
    assert (refused.status, "only for two players" in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--init", "net", "--set", "play_widths=[128,64]"], "have [256, 64, 64]"),
        (["gpu", "--init", "net"], "discard_widths is [256, 128]"),
        (["--set", "lookahead_share=0", "--set", "opener_share=0.1"], "needs a lookahead"),
        (["--set", "opener_share=0.99"], "more than the whole"),
    ],
)
def test_what_a_run_could_not_honour_is_refused(crib, words, cause):
    refused = crib("train", *words)
    assert (refused.status, cause in refused.err, Path("runs").exists()) == (2, True, False), refused.err


def test_a_run_from_before_the_stages_gains_none_and_keeps_its_config(crib):
    shutil.copytree(SAMPLES / "run-v1", "runs/quick")
    assert crib("train", "quick", "--resume", "--games", 0, "--json").json()["deals"] == 64
    assert not parts_of(read_checkpoint("runs/quick"))
    assert Path("runs/quick/config.toml").read_bytes() == (SAMPLES / "run-v1/config.toml").read_bytes()
    assert list(Config().stages) == ["self-play"]


def test_the_script_replaces_a_checkpoint_only_when_told_to(tmp_path, monkeypatch, capsys):
    out = tmp_path / "mine.safetensors"
    out.write_text("mine")
    words = ["lookahead", str(SAMPLES / "run-v1"), str(out), "--deals", "50"]
    monkeypatch.setattr("sys.argv", words)
    with pytest.raises(SystemExit):
        lookahead.main()
    assert (out.read_text(), "--overwrite" in capsys.readouterr().err) == ("mine", True)
    words.append("--overwrite")
    lookahead.main()
    assert load(out).lookahead


def test_the_sample_run_that_stopped_in_its_lookahead_carries_on_there(tmp_path):
    sample = SAMPLES / "run-in-lookahead"
    shutil.copy(sample / "config.toml", tmp_path)
    (tmp_path / "state.safetensors").write_bytes(
        gzip.decompress((sample / "state.safetensors.gz").read_bytes())
    )
    assert train(None, tmp_path, resume=True).deals == 64
    assert read_checkpoint(tmp_path / "state.safetensors").tensors["optimiser.fit.steps"] == 2
    assert load(tmp_path).lookahead
