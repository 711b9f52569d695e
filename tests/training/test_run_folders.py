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
from crib_training.recipe import train
from crib_training.run_folder import RunFolder
from crib_training.selfplay.learner import Learner

SAMPLES = Path(__file__).parents[1] / "samples"


def same_weights(first, second):
    first, second = read_checkpoint(first).tensors, read_checkpoint(second).tensors
    return all(np.array_equal(first[name], second[name]) for name in first)


def stopped(config, out, iterations=2, number=signal.SIGINT, raised=KeyboardInterrupt):
    with pytest.raises(raised):
        train(
            config,
            out,
            watch=lambda run: run.trainer.progress.iteration == iterations and signal.raise_signal(number),
        )


@pytest.mark.parametrize(
    ("number", "raised", "iterations"),
    [(signal.SIGINT, KeyboardInterrupt, 2), (signal.SIGTERM, SystemExit, 4)],
)
@pytest.mark.slow
def test_a_signal_saves_and_raises_and_the_resumed_run_equals_an_unbroken_one(
    tiny, tmp_path, number, raised, iterations
):
    config = tiny.changed({"deals": 1400, "table_fits": 1}, "test")
    stopped(config, tmp_path / "broken", iterations, number, raised)
    assert read_checkpoint(tmp_path / "broken").header.deals == 256 * iterations
    resumed = train(None, tmp_path / "broken", resume=True)
    assert resumed.deals == 1400
    assert same_weights(resumed.model, train(config, tmp_path / "whole").model)


@pytest.mark.slow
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


def test_the_sample_run_folder_resumes(tmp_path):
    shutil.copytree(SAMPLES / "run-v1", tmp_path / "run")
    assert read_checkpoint(tmp_path / "run").header.deals == 32
    told = []
    assert train(None, tmp_path / "run", resume=True, tell=told.append).deals == 64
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


def test_resuming_takes_the_edits_to_its_config_and_keeps_what_was_set(crib, tiny, tiny_file):
    def resume():
        return crib("train", tiny_file, "--resume", "--games", 0)

    assert crib("train", tiny_file, "--games", 0, "--deals", 64, "--set", "noise=0.7").status == 0
    assert "Changed" not in resume().err
    tiny_file.write_text(tiny.changed({"deals": 128, "learning_rate": 1e-4}, "test").as_toml())
    assert "Changed: deals = 128, learning_rate = 0.0001." in resume().err
    header = read_checkpoint("runs/tiny").header
    assert (header.deals, header.config["learning_rate"], header.config["noise"]) == (128, 1e-4, 0.7)

    tiny_file.write_text(tiny.changed({"players": 3}, "test").as_toml())
    for refused in (resume(), crib("train", "full", "--out", "runs/tiny", "--resume")):
        assert (refused.status, "cannot change" in refused.err) == (2, True)


def test_a_run_with_no_record_of_its_config_takes_what_a_file_spells_out(crib):
    shutil.copytree(SAMPLES / "run-v1", "run")
    Path("more.toml").write_text("deals = 80")
    assert (
        crib("train", "more.toml", "--out", "run", "--resume", "--games", 0, "--json").json()["deals"] == 80
    )
    refused = crib("train", "full", "--out", "run", "--resume")
    assert (refused.status, "cannot change" in refused.err) == (2, True)


def test_a_run_of_one_method_is_not_resumed_as_the_other(crib):
    shutil.copytree(SAMPLES / "run-v1", "run")
    Path("policy").mkdir()
    shutil.copy(SAMPLES / "ppo.safetensors", "policy/state.safetensors")
    for config, out in (("ppo", "run"), ("quick", "policy")):
        refused = crib("train", config, "--out", out, "--resume")
        assert (refused.status, "PPO run" in refused.err) == (2, True)


@pytest.mark.slow
def test_a_resumed_counter_player_keeps_its_game_and_refuses_another(crib):
    exploit = "exploit", "greedy", "--games", 12, "--deals", 32, "--set", "evaluations=0"
    assert crib(*exploit, "--players", 3).status == 0
    assert crib(*exploit, "--resume", "--json").json()["results"][0]["players"] == 3
    for flag in ("--players", "--seed"):
        refused = crib(*exploit, "--resume", flag, 2)
        assert (refused.status, "cannot change" in refused.err) == (2, True)


@pytest.mark.parametrize("resume", [[], ["--resume"]])
@pytest.mark.parametrize("config", ["quick", "ppo"])
@pytest.mark.parametrize("name", ["config.toml", "model.safetensors", "snapshots/1.safetensors"])
def test_the_users_own_files_are_never_taken_for_a_run(crib, name, config, resume):
    mine = Path("mine", name)
    mine.parent.mkdir(parents=True)
    Path("mine/tensorboard").mkdir()
    mine.write_text("deals = 64\n")
    refused = crib("train", config, "--out", "mine", "--deals", 16, *resume)
    assert (refused.status, "another --out" in refused.err, "--resume" in refused.err) == (2, True, False)
    assert mine.read_text() == "deals = 64\n"


def test_a_run_killed_before_its_first_checkpoint_resumes_with_its_settings(crib):
    Path("runs/early/tensorboard").mkdir(parents=True)
    shutil.copy(SAMPLES / "run-v1/config.toml", "runs/early")
    Path("runs/mine").mkdir()
    Path("runs/mine/config.toml").write_text("deals = 99")
    assert crib("train", "--resume", "--games", 0, "--json").json()["deals"] == 64


def test_a_disk_that_fills_under_tensorboard_stops_the_run(crib, tiny_file, monkeypatch):
    def full(_, record):
        if b"loss" in record:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tensorboard.summary.writer.record_writer.RecordWriter.write", full)
    monkeypatch.setattr("threading.excepthook", lambda _: None)
    ended = crib("train", tiny_file, "--games", 0)
    assert (ended.status, "No space left on device" in ended.err) == (1, True)
