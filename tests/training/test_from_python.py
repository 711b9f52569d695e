import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import crib_training
from crib_agents.network.checkpoints import read_checkpoint
from crib_env import BadInput
from crib_training.metrics import MetricsFile

SAMPLE = Path(__file__).parents[1] / "samples" / "metrics-v1.csv"
SMALL_PPO = {"games": 8, "steps": 24, "widths": [4], "threads": 1}


def rows_of(path):
    with path.open(newline="") as file:
        return [{name: float(text) for name, text in row.items() if text} for row in csv.DictReader(file)]


def trained(*args, **settings):
    return read_checkpoint(crib_training.train(*args, **settings).name)


@pytest.fixture(params=["self-play", "ppo"])
def train(request, tiny_file):
    config, small = ("ppo", SMALL_PPO) if request.param == "ppo" else (tiny_file, {})
    return lambda *args, **settings: trained(config, *args, **small, **settings)


def test_a_run_keeps_snapshots_and_tells_every_logger_the_same(train, tmp_path):
    heard = []
    model = train(tmp_path / "run", heard.append, deals=np.int64(300), snapshots=3)
    snapshots = [read_checkpoint(file) for file in sorted((tmp_path / "run/snapshots").iterdir())]
    assert [one.header.deals for one in snapshots] == pytest.approx([110, 210, 310], abs=10)
    seconds = [one.header.progress["seconds"] for one in snapshots]
    assert 0 < seconds[0] < seconds[1] < seconds[2] == heard[-1]["seconds"]
    np.testing.assert_equal(snapshots[-1].tensors, model.tensors)

    assert rows_of(tmp_path / "run/metrics.csv") == [row | {"version": 1} for row in heard]
    curves = EventAccumulator(str(tmp_path / "run/tensorboard")).Reload()
    drawn = {(tag, at.step): at.value for tag in curves.Tags()["scalars"] for at in curves.Scalars(tag)}
    told = {(name, row["deals"]): row[name] for row in heard for name in row.keys() - {"deals", "seconds"}}
    assert drawn == pytest.approx(told, rel=1e-5)


def test_a_callback_that_raises_saves_the_run_and_keeps_its_own_error(train, tmp_path):
    def logger(figures):
        raise ConnectionError(figures["deals"])

    with pytest.raises(ConnectionError) as raised:
        train(tmp_path / "run", logger, deals=100)
    assert read_checkpoint(tmp_path / "run").header.deals == raised.value.args[0]
    assert train(tmp_path / "run", resume=True, deals=200).header.deals >= 200


def test_a_ppo_seed_repeats_whatever_else_draws_from_torch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, again, other = (
        trained("ppo", None, logger, deals=60, seed=seed, **SMALL_PPO).tensors
        for seed, logger in ((1, None), (1, lambda _: torch.rand(3)), (2, None))
    )
    np.testing.assert_equal(first, again)
    assert not np.array_equal(first["layers.0.weight"], other["layers.0.weight"])


def test_a_misspelt_setting_is_named_and_starts_no_run(train, tmp_path):
    with pytest.raises(BadInput, match="did you mean 'learning_rate'"):
        train(tmp_path / "run", learning_rat=0.1)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("cut", [0, 2, 9])
def test_resuming_drops_the_metrics_from_after_the_checkpoint(tmp_path, cut):
    path = tmp_path / "metrics.csv"
    path.write_bytes(SAMPLE.read_bytes()[: -cut or None])
    MetricsFile(path, 32).add({"deals": 40, "seconds": 1.2, "new": 7})
    assert rows_of(path) == [*rows_of(SAMPLE)[:2], {"deals": 40, "seconds": 1.2, "new": 7, "version": 1}]


def test_metrics_that_are_not_ours_are_left_alone(train, tmp_path):
    shutil.copy(__file__, mine := tmp_path / "metrics.csv")
    for resume in (False, True):
        with pytest.raises(BadInput, match=r"already holds|not a run's metrics"):
            train(tmp_path, resume=resume)
    assert mine.read_bytes() == Path(__file__).read_bytes()


def test_rows_wait_while_a_spreadsheet_holds_the_file(tmp_path, monkeypatch):
    def locked(*_, **__):
        raise PermissionError(13, "Permission denied")

    table = MetricsFile(path := tmp_path / "metrics.csv", 0)
    for deals in (1, 2, 3):
        with monkeypatch.context() as patch:
            patch.setattr(Path, "open", locked if deals == 2 else Path.open)
            table.add({"deals": deals})
    assert [row["deals"] for row in rows_of(path)] == [1, 2, 3]
