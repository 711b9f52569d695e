import hashlib
import importlib
import json
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from crib_agents import load
from crib_training.arena import compare, read_benchmark
from crib_training.arena.benchmark import protocol
from crib_training.arena.journal import Journal
from crib_training.arena.seating import fingerprint

ROOT = Path(__file__).parents[2]
page = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks" / "page.py")))
# It counts the positions that it is asked about, and ends its process or fails after as many as `limit` says.
AGENT = """
import os, pathlib
asked = 0

def act(observation, mask):
    global asked
    asked += len(mask)
    if (limit := pathlib.Path("limit")).exists() and asked > int(limit.read_text()):
        {ending}
    return mask.argmax(axis=-1)
"""


@pytest.fixture
def small_protocol(monkeypatch):
    small = protocol.Protocol(opponents=("greedy", "random"), games=100, hands=12)
    monkeypatch.setattr(protocol, "PROTOCOL", small)


@pytest.fixture
def counted(tmp_path, monkeypatch):
    """Writes the agent. The function counts the positions that it was asked about since the last call."""
    (tmp_path / "counted.py").write_text(AGENT.format(ending="raise RuntimeError"))
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("counted")

    def asked():
        count, module.asked = module.asked, 0
        return count

    yield asked
    del sys.modules["counted"]


def test_a_line_that_a_kill_cut_short_is_measured_again(tmp_path):
    path = tmp_path / "journal"
    journal = Journal(str(path))
    assert [journal.part(key, lambda: np.arange(2) / 3) for key in "ab"] == [[0, 1 / 3]] * 2
    path.write_bytes(path.read_bytes()[:-5])
    assert [Journal(path).part(key, lambda: "again") for key in "ab"] == [[0, 1 / 3], "again"]
    assert Journal(path).part("b", lambda: "a third time") == "again"


@pytest.mark.slow
def test_a_killed_tournament_resumes_to_the_result_of_an_unbroken_one(crib, tmp_path, counted):
    (tmp_path / "counted.py").write_text(AGENT.format(ending="os._exit(9)"))
    words = "tournament", "counted:act", "greedy", "random", "--games", "200", "--target", "61", "--json"
    unbroken, whole = crib(*words, "--plot", "unbroken.png").json(), counted()
    (tmp_path / "limit").write_text(str(whole * 3 // 4))
    assert subprocess.run([sys.executable, "-m", "crib_app", *words], cwd=tmp_path).returncode == 9
    (tmp_path / "limit").unlink()

    assert "add --resume" in crib(*words).err
    assert crib(*words, "--resume").json() == unbroken | {"plot": "tournament.png"}
    assert 0 < counted() < whole / 2
    assert list(tmp_path.glob("*.progress")) == []


@pytest.mark.parametrize(
    ("spec", "files"),
    [
        ("net", "net-2p net-3p net-4p"),
        ("best", "net-2p net-3p net-4p"),
        ("net-skunk", "net-skunk-2p"),
        ("solver", "net-2p"),
        ("expert", "expert-tables"),
        (str(ROOT / "checkpoints" / "net-3p.safetensors"), "net-3p"),
    ],
    ids=lambda text: Path(text).stem,
)
def test_a_fingerprint_digests_the_files_that_the_agent_plays_from(spec, files):
    data = b"".join((ROOT / "checkpoints" / f"{name}.safetensors").read_bytes() for name in files.split())
    assert fingerprint(load(spec)) == f"{spec} {hashlib.sha256(data).hexdigest()[:16]}"


def test_an_agent_that_has_changed_is_measured_afresh(crib, tmp_path, counted):
    words = "tournament", "counted:act", "greedy", "--games", 200, "--target", 61, "--no-adjust", "--resume"
    assert crib(*words).status == 0
    whole = counted()
    (tmp_path / "limit").write_text(str(whole * 3 // 4))
    assert crib(*words).status == 2 and counted()
    (tmp_path / "limit").unlink()
    (tmp_path / "counted.py").write_text(AGENT.format(ending="pass"))
    assert crib(*words).status == 0 and counted() == whole


@pytest.mark.slow
def test_a_tournament_replaces_no_picture_unless_told_to(crib, tmp_path):
    words = "tournament", "greedy", "random", "--games", 2, "--no-adjust", "--json"
    (tmp_path / "tournament.png").write_text("earlier")
    assert crib(*words).json()["plot"] == "tournament-2.png"
    assert "already exists" in crib(*words, "--plot", "tournament.png").err
    assert (tmp_path / "tournament.png").read_text() == "earlier"
    assert crib(*words, "--overwrite").json()["plot"] == "tournament.png"
    assert (tmp_path / "tournament.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_stopped_benchmark_resumes_to_the_file_of_an_unbroken_one(crib, tmp_path, counted, small_protocol):
    printed = crib("benchmark", "counted:act", "--out", "unbroken.json", "--json").json()
    whole, unbroken = counted(), (tmp_path / "unbroken.json").read_text()
    assert printed == json.loads(unbroken) and printed["missing"] == {}
    assert "already exists" in crib("benchmark", "greedy", "--out", "unbroken.json").err

    words = "benchmark", "counted:act", "--out", "resumed.json"
    (tmp_path / "limit").write_text(str(whole - 200_000))
    assert crib(*words).status == 2 and counted()
    (tmp_path / "limit").unlink()
    assert crib(*words, "--resume").status == 0 and counted() < 250_000  # The short deck alone is left.
    assert (tmp_path / "resumed.json").read_text() == unbroken

    found = read_benchmark(tmp_path / "resumed.json")
    assert len(found.matches["greedy"].outcomes) == 50
    assert compare(found.exploitability, found.exploitability).difference == 0


@pytest.mark.slow
def test_an_agent_that_cannot_be_measured_in_a_part_still_gets_a_file(crib, tmp_path, small_protocol):
    source = "class Remembers:\n def new_game(self, seed): return lambda seen, mask: mask.argmax()"
    (tmp_path / "remembers.py").write_text(source)
    ran = crib("benchmark", "remembers.py:Remembers", "--out", "remembers.json")
    found = read_benchmark(tmp_path / "remembers.json")
    assert list(found.matches) == ["greedy", "random"] and found.exploitability is found.short_deck is None
    assert "Not measured, short deck: agent 'remembers.py:Remembers' remembers" in ran.out

    slow = crib("benchmark", "greedy", "--out", "slow.json", "--minutes", 1e-6, "--json").json()
    assert list(slow["missing"].values()) == ["it would take over 1e-06 minutes"] * 4


def test_a_stored_benchmark_opens_and_makes_a_row():
    found = read_benchmark(ROOT / "tests" / "samples" / "benchmark-v1.json")
    table = page.with_tables("<!-- table: win rates -->\nstale\n<!-- end -->", {"mine": found})
    rate = 100 * np.mean(found.matches["greedy"].adjusted.outcomes)
    assert f"| `mine` | {rate:.1f} (" in table and "stale" not in table


def test_the_benchmark_page_has_the_figures_of_the_kept_files_and_their_samples():
    results, text = page.read_results(), page.PAGE.read_text(encoding="utf-8")
    assert len(results) >= 5
    assert page.with_tables(text, results) == text, "run python benchmarks/page.py"
    for name, found in results.items():
        assert f"| `{name}` |" in text
        for match in found.matches.values():
            assert match.best_estimate.win_rate == pytest.approx(
                np.mean(match.best_estimate.outcomes), abs=1e-5
            )
        if found.exploitability:
            assert found.exploitability.exploitability == pytest.approx(np.mean(found.exploitability.samples))
