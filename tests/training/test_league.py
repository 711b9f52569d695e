import shutil
import signal
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from crib_agents.network.checkpoints import read_checkpoint
from crib_env.kernels.devices import CPU
from crib_training.recipe import train
from crib_training.selfplay import actors
from crib_training.selfplay.config import parse_settings
from crib_training.selfplay.trainer import Trainer

SAMPLE = Path(__file__).parents[1] / "samples/run-v1"


@pytest.fixture
def met(monkeypatch):
    """The deals played against each opponent, by its name."""
    deals = Counter()
    act = actors.act

    def counted(learner, table, task, opponent):
        deals[Path(opponent.name).name if opponent else "self"] += len(task.previous)
        return act(learner, table, task, opponent)

    monkeypatch.setattr(actors, "act", counted)
    return deals


@pytest.mark.slow
def test_each_entry_gets_an_equal_share_and_a_folder_draws_among_its_files(tiny, tmp_path, met):
    (tmp_path / "old").mkdir()
    for name in ("a", "b"):
        shutil.copy(SAMPLE / "model.safetensors", tmp_path / f"old/{name}.safetensors")
    league = ["self", "greedy", str(tmp_path / "old"), str(SAMPLE)]
    train(tiny, tmp_path / "run", changes={"opponent": league, "deals": 2048, "cores": 1})
    assert (met["self"], met["greedy"], met["run-v1"]) == (512, 512, 512)
    assert 0 < met["a.safetensors"] == 512 - met["b.safetensors"] < 512


@pytest.mark.slow
def test_a_league_with_its_own_past_resumes_as_an_unbroken_run(tiny, tmp_path, met):
    config = tiny.changed({"opponent": ["past", "random"], "snapshots": 4, "cores": 1}, "test")
    whole = read_checkpoint(train(config, tmp_path / "whole").model)
    assert met["self"] == pytest.approx(128, abs=2)  # There is no past until the first snapshot.
    past = [deals for name, deals in met.items() if name.endswith(".safetensors")]
    assert (len(past), sum(past)) == (3, pytest.approx(384, abs=6))
    with pytest.raises(KeyboardInterrupt):
        train(
            config,
            tmp_path / "run",
            watch=lambda run: run.deals == 512 and signal.raise_signal(signal.SIGINT),
        )
    # A kill can come between a snapshot and the checkpoint that follows it.
    shutil.copy(SAMPLE / "model.safetensors", tmp_path / "run/snapshots/000000000768.safetensors")
    resumed = read_checkpoint(train(None, tmp_path / "run", resume=True).model)
    np.testing.assert_equal(resumed.tensors, whole.tensors)


def test_the_runs_own_folder_of_snapshots_is_its_past(tiny, tmp_path):
    config = tiny.changed({"opponent": ["Self", str(tmp_path / "snapshots")], "snapshots": 2}, "test")
    assert Trainer(config, CPU, tmp_path / "snapshots").league.entries == ["self", "past"]


@pytest.mark.parametrize("typed", ['["self", "best:20"]', "[self,best:20]", " [ self , best:20 ] "])
def test_a_league_as_a_shell_hands_it_over(tiny, typed):
    assert tiny.changed(parse_settings([f"opponent={typed}"]), "test").league == ["self", "best:20"]


@pytest.mark.parametrize(
    ("league", "cause"),
    [
        ("[]", "1 to 64"),
        ("[1]", "spec or a list"),
        ("[self,expectd]", "did you mean 'expected'"),
        ("[past]", "set snapshots"),
        ("[empty]", "no snapshots"),
        ("[cut]", "truncated"),
    ],
)
def test_a_bad_league_starts_no_run(crib, league, cause):
    Path("empty").mkdir()
    Path("cut").mkdir()
    Path("cut/1.safetensors").touch()
    refused = crib("train", "--set", f"opponent={league}")
    assert (refused.status, cause in refused.err, Path("runs").exists()) == (2, True, False), refused.err
