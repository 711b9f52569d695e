import gzip
import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from crib_agents.expert import ExpertAgent
from crib_agents.expert.fitting import fit_tables
from crib_agents.expert.tables import FILE_NAME, FORMAT, blank_tables, read_header, read_tables, write_tables
from crib_env.errors import BadInput
from crib_training.arena import evaluate
from players.asking import card

SAMPLE = Path(__file__).parents[1] / "samples" / "expert-tables-v1.safetensors.gz"


@pytest.fixture
def sample(tmp_path):
    path = tmp_path / FILE_NAME
    path.write_bytes(gzip.decompress(SAMPLE.read_bytes()))
    return path


def test_a_version_1_file_plays(sample):
    assert card(ExpertAgent(sample), "2C 8H JS", "8D 8S") == "8H"
    with pytest.raises(BadInput, match="no tables for 3 players"):
        ExpertAgent(sample).check_players(3)


@pytest.mark.slow
def test_the_command_writes_tables_that_play_and_that_the_seed_repeats(crib):
    path = Path(
        crib("tables", "--out", "new/folder", "--effort", 0.004, "--seed", 3, "--json").json()["file"]
    )
    assert path == Path("new/folder", FILE_NAME)
    assert read_header(path)["seed"] == 3
    assert all(map(np.array_equal, read_tables(path, 2), fit_tables(2, 3, 0.004)))
    assert evaluate(ExpertAgent(path), "random", 60, adjust=False, cores=1).ci95[0] > 0.5
    for players in 3, 4:
        assert read_tables(path, players).wins.max() > 0.99


@pytest.mark.parametrize("effort", ["0", "nan", "1e9"])
def test_the_command_refuses_a_senseless_effort(crib, effort):
    ran = crib("tables", "--effort", effort)
    assert (ran.status, "--effort must be" in ran.err) == (2, True)


def test_the_command_overwrites_no_other_file(crib):
    Path("model.safetensors").write_text("mine")
    assert crib("tables", "--out", "model.safetensors").status == 2
    assert crib("tables", "--out", "model.safetensors/inside").status == 2
    assert crib("tables", "--out", "model.safetensors", "--overwrite").status == 2
    assert Path("model.safetensors").read_text() == "mine"


@pytest.mark.slow
def test_the_command_replaces_tables_only_when_told_to(crib, sample):
    before = sample.read_bytes()
    refused = crib("tables", "--out", sample, "--effort", 0.001, "--seed", 5)
    assert (refused.status, "--overwrite" in refused.err, sample.read_bytes()) == (2, True, before)
    assert crib("tables", "--out", sample, "--effort", 0.001, "--seed", 5, "--overwrite").status == 0
    assert read_header(sample)["seed"] == 5


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-9], "truncated"),
        (lambda data: b"", "truncated"),
        (lambda data: data[:-1] + b"\x01", "damaged"),
        (lambda data: safetensors.numpy.save({"a": np.zeros(1)}), "not a cribbage-rl file of the expert's"),
        (lambda data: safetensors.numpy.save({}, {FORMAT: json.dumps({"version": 2})}), "version is 2"),
    ],
)
def test_a_spoilt_file_is_named(sample, spoil, message):
    sample.write_bytes(spoil(sample.read_bytes()))
    with pytest.raises(BadInput, match=message):
        read_tables(sample, 2)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("habits", lambda table: table[:-1]),
        ("wins", lambda table: table * np.nan),
        ("pegging", lambda table: table.astype(np.float64)),
        ("ledgers", lambda table: table - 1),
        ("throws", lambda table: table * 0),
    ],
)
def test_tables_that_compiled_code_could_not_use_are_refused(tmp_path, name, spoil):
    blank = blank_tables(2)
    write_tables(tmp_path / FILE_NAME, {2: blank._replace(**{name: spoil(getattr(blank, name))})})
    with pytest.raises(BadInput, match=f"2.{name}"):
        read_tables(tmp_path / FILE_NAME, 2)
