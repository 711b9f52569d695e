import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch

from crib_agents.network.checkpoints import read_checkpoint
from crib_training.run_folder import RunFolder
from crib_training.selfplay.learner import Learner
from crib_training.selfplay.method import train

SAMPLES = Path(__file__).parents[1] / "samples"


def same_weights(first, second):
    first, second = read_checkpoint(first).tensors, read_checkpoint(second).tensors
    return all(np.array_equal(first[name], second[name]) for name in first)


def stopped(config, out, iterations=2, number=signal.SIGINT, raised=KeyboardInterrupt):
    with pytest.raises(raised):
        train(
            config,
            out,
            watch=lambda run: run.progress.iteration == iterations and signal.raise_signal(number),
        )


@pytest.mark.parametrize(
    ("number", "raised", "iterations"),
    [(signal.SIGINT, KeyboardInterrupt, 2), (signal.SIGTERM, SystemExit, 4)],
)
def test_a_signal_saves_and_raises_and_the_resumed_run_equals_an_unbroken_one(
    tiny, tmp_path, number, raised, iterations
):
    config = tiny.changed({"deals": 1400, "table_fits": 1}, "test")
    stopped(config, tmp_path / "broken", iterations, number, raised)
    assert read_checkpoint(tmp_path / "broken").header.deals == 256 * iterations
    resumed = train(tiny, tmp_path / "broken", resume=True)
    assert resumed.deals == 1400
    assert same_weights(resumed.model, train(config, tmp_path / "whole").model)


def test_a_killed_run_resumes_from_where_it_was(crib, tiny, tiny_file, tmp_path):
    settings = "--deals", "3000", "--set", "checkpoint_seconds=0", "--games", "0"
    command = [sys.executable, "-m", "crib_app", "train", tiny_file, "--out", "killed", *settings]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        while not (tmp_path / "killed/state.safetensors").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    resumed = crib("train", "--out", "killed", "--resume", "--games", 0)
    assert (resumed.status, "Resuming killed from" in resumed.err) == (0, True)
    assert same_weights("killed", train(tiny, tmp_path / "whole", changes={"deals": 3000}).model)


def test_a_full_disk_stops_the_run_and_leaves_the_last_checkpoint(crib, tiny, tmp_path, monkeypatch):
    stopped(tiny, tmp_path / "run")
    before = {file: file.read_bytes() for file in (tmp_path / "run").glob("*.safetensors")}

    def full_for_checkpoints(descriptor):
        if os.fstat(descriptor).st_size > 10_000:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_for_checkpoints)
    ended = crib("train", "--out", "run", "--resume")
    assert ended.status == 1
    assert "No space left on device" in ended.err and "--resume carries on" in ended.err
    assert {file: file.read_bytes() for file in (tmp_path / "run").glob("*.safetensors*")} == before


def test_a_loss_that_is_not_finite_stops_the_run_and_leaves_a_good_checkpoint(crib, tiny, tmp_path):
    stopped(tiny, tmp_path / "run")
    ended = crib("train", "--out", "run", "--resume", "--set", "learning_rate=1e30")
    assert (ended.status, "no longer finite" in ended.err) == (1, True)
    assert read_checkpoint("run").header.deals == 512


def test_a_folder_that_holds_a_run_or_is_in_use_is_refused(crib, tiny_file, tmp_path):
    assert crib("train", tiny_file, "--games", 0).status == 0
    model = (tmp_path / "runs/tiny/model.safetensors").read_bytes()
    refused = crib("train", tiny_file, "--out", "runs/tiny")
    assert (refused.status, "add --resume" in refused.err) == (2, True)
    with RunFolder(tmp_path / "runs/tiny", resume=True):
        refused = crib("train", tiny_file, "--resume")
    assert (refused.status, "in use" in refused.err) == (2, True)
    refused = crib("train", tiny_file, "--resume", "--set", "players=3")
    assert (refused.status, "cannot change" in refused.err) == (2, True)
    assert (tmp_path / "runs/tiny/model.safetensors").read_bytes() == model
    assert crib("train", tiny_file, "--games", 0, "--json").json()["model"] == str(
        Path("runs/tiny-2/model.safetensors")
    )


def test_a_run_that_could_not_start_leaves_its_folder_free(crib, tiny_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    refused = crib("train", tiny_file, "--out", "run", "--cluster", "local")
    assert (refused.status, 'pip install ".[cluster]"' in refused.err) == (2, True)
    assert crib("train", tiny_file, "--out", "run", "--games", 0).status == 0


def test_the_sample_run_folder_resumes(tiny, tmp_path):
    shutil.copytree(SAMPLES / "run-v1", tmp_path / "run")
    assert read_checkpoint(tmp_path / "run").header.deals == 32
    told = []
    assert train(tiny, tmp_path / "run", resume=True, tell=told.append).deals == 64
    assert told == [f"Resuming {tmp_path / 'run'} from 32 deals."]


def test_resume_alone_takes_the_latest_run_whatever_its_name_or_method(crib, tiny_file):
    ppo = "ppo", "--set", "games=4", "--set", "steps=24", "--set", "widths=[4]"
    for words, folder in ((ppo, "ppo"), ([tiny_file], "tiny")):
        assert crib("train", *words, "--deals", 20, "--games", 0).status == 0
        resumed = crib("train", "--resume", "--deals", 40, "--games", 0, "--json").json()
        assert (Path(resumed["model"]).parent.name, resumed["deals"] >= 40) == (folder, True)
    Path("runs/ppo").rename("runs/ppo-3")
    assert "ppo-3" in crib("train", "ppo", "--resume", "--games", 0, "--json").json()["model"]
    assert sorted(folder.name for folder in Path("runs").iterdir()) == ["ppo-3", "tiny"]


@pytest.mark.parametrize(
    "allocate", [lambda: np.empty(1 << 60, np.int8), lambda: torch.empty(1 << 60, dtype=torch.int8)]
)
def test_running_out_of_memory_names_the_setting_and_leaves_the_folder_free(
    crib, tiny_file, monkeypatch, allocate
):
    with monkeypatch.context() as patch:
        patch.setattr(Learner, "learn", lambda *_: allocate())
        ended = crib("train", tiny_file, "--out", "run")
    assert (ended.status, "out of memory; lower deals_per_iteration" in ended.err) == (1, True)
    assert crib("train", tiny_file, "--out", "run", "--games", 0).status == 0
