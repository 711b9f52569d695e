import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from crib_app.cli import COMMANDS

POSITION = Path(__file__).parents[1] / "samples" / "position.json"
CRIB = [sys.executable, "-m", "crib_app"]


@pytest.mark.parametrize("command", [(), *((name,) for name in COMMANDS)], ids=str)
def test_help_has_an_example(command, crib):
    ran = crib(*command, "--help")
    assert ran.status == 0 and "Example: crib " in ran.out


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [("--help", {"numpy", "rich", "pydantic"}), ("score 5555 --starter j", {"numba", "torch"})],
)
def test_quick_commands_import_nothing_slow(words, unwanted):
    ran = subprocess.run([sys.executable, "-X", "importtime", *CRIB[1:], *words.split()], capture_output=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.decode().splitlines()}
    assert ran.returncode == 0 and "typer" in imported and not imported & unwanted


@pytest.mark.parametrize(
    ("words", "total"),
    [
        ("5c 5d 5h js --starter 5s", 29),
        ("5♣5♦5♥J♠ --starter 5♠", 29),
        ("555j --starter 5", 28),
        ("4-4-5-6 --starter 3", 14),
        ("2h 4h 6h 8h --starter q", 4),
        ("2h,4h,6h,8h --starter qs --crib", 0),
        ("king of clubs 10 d 5 h 2 s --starter 0s", 8),
    ],
)
def test_score(words, total, crib):
    count = crib("score", *words.split(), "--json").json()
    assert count["total"] == sum(item["points"] for item in count["combinations"]) == total
    assert crib("score", *words.split()).out.endswith(f"Total {total}\n")


def test_score_says_when_it_chose_suits(crib):
    assert "no flush or nobs." in crib("score", "555j", "--starter", "5").out
    assert "no choice avoids his nobs" in crib("score", "jjjj", "--starter", "5").out
    assert "Suits" not in crib("score", "5c5d5hjs", "--starter", "5s").out


def test_eval_defaults_to_the_baselines(crib):
    results = crib("eval", "net", "--games", 6, "--json").json()["results"]
    assert [result["opponent"] for result in results] == ["random", "greedy", "guide", "expected", "expert"]
    for result in results:
        assert result["games"] == 6 and result["ci95"][0] <= result["win_rate"] <= result["ci95"][1]


def test_eval_prints_the_figures_of_its_json(crib):
    words = "eval", "guide", "greedy", "--games", 100, "--players", 3, "--target", 61
    (result,), ran = crib(*words, "--json").json()["results"], crib(*words)
    assert f"{result['win_rate']:.1%}" in ran.out and f"{result['adjusted']['win_rate']:.1%}" in ran.out
    assert "Playing 102 games" in ran.err


def test_a_fault_keeps_the_matches_that_had_finished(crib):
    ran = crib("eval", "guide", "greedy", "operator:add", "--games", 4, "--no-adjust")
    assert ran.status == 2 and "greedy" in ran.out and "'operator:add' raised ValueError" in ran.err


@pytest.mark.parametrize(("error", "status"), [("ValueError", 2), ("KeyboardInterrupt", 130)])
def test_a_tournament_keeps_the_matches_that_had_finished(crib, tmp_path, error, status):
    # The arena seeds an agent on the main thread, where Ctrl-C arrives.
    seeded = f"def seeded(self, seed):\n  if seed and {status == 130}: raise {error}\n  return self"
    source = f"import crib_agents\nclass act(crib_agents.Agent):\n choose = None\n {seeded}"
    (tmp_path / "bad.py").write_text(source)
    words = "tournament", "guide", "greedy", "bad.py:act", "--games", 4, "--no-adjust"
    text, ran = crib(*words), crib(*words, "--json", "--resume")
    assert (text.status, ran.status, "guide v greedy" in text.out) == (status, status, True)
    assert [result["opponent"] for result in json.loads(ran.out)["results"]] == ["greedy"]


@pytest.mark.slow
def test_tournament(crib, tmp_path):
    odd_name = "[bold]$x^$"
    (tmp_path / odd_name).mkdir()
    (tmp_path / odd_name / "lowest.py").write_text("def act(seen, mask): return mask.argmax(-1)")
    words = "tournament", "random", "expected", f"{odd_name}/lowest.py:act", "--games", 100
    played = crib(*words, "--json").json()
    assert [played["ratings"][0][key] for key in ("agent", "rating")] == ["expected", 0]
    assert all(one["ci95"][0] < one["rating"] < one["ci95"][1] < 0 for one in played["ratings"][1:])
    assert played["cross_table"][0][1] == pytest.approx(1 - played["cross_table"][1][0])
    assert (tmp_path / "tournament.png").read_bytes().startswith(b"\x89PNG")
    assert odd_name in crib(*words, "--plot", "new/plot.svg").out and (tmp_path / "new/plot.svg").exists()


def test_analyze_a_discard(crib):
    words = "analyze", "5c 5d 5h js 2c 9d", "--pone", "--scores", "90-100", "--rollouts", 600
    found = crib(*words, "--json").json()
    chances = [move["win_probability"] for move in found["moves"]]
    assert len(chances) == 15 and chances == sorted(chances, reverse=True)
    assert found["moves"][0]["cards"] == ["2C", "9D"]
    assert (found["position"]["scores"], found["position"]["dealer"]) == ([90, 100], 1)
    assert "5C 5D 5H JS" in crib(*words).out


def test_analyze_ranks_alone_at_a_table_of_three(crib):
    ran = crib("analyze", "A-2-7-9-J", "--dealer", "--players", 3, "--scores", "5-6-7", "--rollouts", 50)
    assert "at 5-6-7, your crib" in ran.out and "Suits were chosen" in ran.out


def test_analyze_a_position_from_a_file_or_stdin(crib):
    found = crib("analyze", "--position", POSITION, "--rollouts", 50, "--json").json()
    assert sorted(move["cards"] for move in found["moves"]) == [["4C"], ["9D"], ["KS"]]
    as_request = f"[{POSITION.read_text()}]".encode("utf-16")
    assert crib("analyze", "--position", "-", "--rollouts", 50, "--json", stdin=as_request).json() == found
    assert "count 13" in crib("analyze", "--position", POSITION, "--rollouts", 50).out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("scor", "Did you mean 'score'"),
        ("score 5h", "--starter"),
        ("score 5h 6h 7h --starter 8h", "expected 4 cards, got 3"),
        ("score 5h 6h 7h 8h --starter 5h", "5H appears twice"),
        ("score 5555 --starter 5", "a fifth five"),
        ("score 5h 6h 7h 8h --starter x", "--starter: 'x' is not a card"),
        ("eval gredy", "did you mean 'greedy'"),
        ("eval greedy --games many", "--games"),
        ("eval greedy --games -1", "games must be from 1"),
        ("eval greedy --players 99999999999999999999", "players must be from 2 to 4"),
        ("eval greedy --target 100", "121 or 61"),
        ("eval greedy net-skunk --players 4", "two-handed only"),
        ("eval operator:add greedy --timeout nan", "timeout must be"),
        ("tournament greedy", "from 2 to 50 agents"),
        ("tournament greedy Greedy", "both named 'greedy'"),
        ("tournament greedy random --players 3", "2 or 4 players"),
        ("tournament greedy random --plot plot.txt", ".png, .svg, .pdf"),
        ("tournament greedy random --plot file/plot.png", "cannot write"),
        ("analyze", "give the cards"),
        ("analyze a23456", "--dealer"),
        ("analyze a23456 --dealer --pone", "--dealer"),
        ("analyze a2345 --pone", "expected 6 cards, got 5"),
        ("analyze a23456 --pone --scores 12", "such as 47-52"),
        ("analyze a23456 --pone --scores -1-2", "such as 47-52"),
        ("analyze a23456 --pone --scores 121-2", "from 0 to 120"),
        ("analyze a23456 --pone --rollouts 0", "rollouts must be"),
        ("analyze a23456 --position file", "give it alone"),
        ("analyze --position missing", "cannot read missing"),
        ("analyze --position file", "file: seat is missing"),
        ("train ~Documents/mine.toml", "No such file"),
        ("train --init ~Documents/run", "no such checkpoint"),
        ("eval ~Documents/mine.py:act random", "there is no file"),
        ("bot nobody", "no agent called 'nobody'"),
    ],
)
def test_bad_input_exits_2_with_its_cause(words, cause, crib, tmp_path):
    (tmp_path / "file").write_text("{}")
    ran = crib(*words.split())
    assert (ran.status, ran.out) == (2, "")
    assert cause in ran.err and len(ran.err.splitlines()) <= 2


def test_a_tilde_is_the_home_folder_or_else_just_a_name(crib, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    assert crib("tournament", "greedy", "random", "--games", 2, "--no-adjust", "--plot=~/a.svg").status == 0
    assert (tmp_path / "home/a.svg").is_file()
    assert crib("play", "--terminal", "--opponent", "random", "--data", "~Documents").status == 0
    assert (tmp_path / "~Documents/games.sqlite").is_file()


def test_exploit_needs_an_agent(crib):
    ran = crib("exploit", " ")
    assert (ran.status, "name the agent" in ran.err) == (2, True)


@pytest.mark.slow
def test_a_terminal_that_knows_only_ascii():
    ascii_only = {"env": os.environ | {"PYTHONIOENCODING": "ascii"}, "capture_output": True}
    ran = subprocess.run([*CRIB, "eval", "greedy", "random", "--games", "2", "--no-adjust"], **ascii_only)
    assert ran.returncode == 0 and b"random" in ran.stdout and b"?" not in ran.stdout
    ran = subprocess.run([*CRIB, "score", "5♥☃", "--starter", "5"], **ascii_only)
    assert ran.returncode == 2 and b"is not a card" in ran.stderr


@pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals and pipes")
@pytest.mark.parametrize(("ending", "status"), [("Ctrl-C", 130), ("closed pipe", 1), ("end of input", 0)])
@pytest.mark.slow
def test_every_ending_is_quiet(ending, status):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*CRIB, "bot", "greedy"], **pipes, preexec_fn=_hear_ctrl_c) as bot:
        bot.stdin.write(b"[]\n")
        bot.stdin.flush()
        assert json.loads(bot.stdout.readline()) == []
        if ending == "Ctrl-C":
            bot.send_signal(signal.SIGINT)
            bot.wait(60)
        elif ending == "closed pipe":
            bot.stdout.close()
            bot.stdin.write(b"[]\n")
        bot.stdin.close()
        assert bot.wait(60) == status
        assert [line for line in bot.stderr if not line.startswith(b"Compiling")] == []


def _hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A suite run in the background inherits ignoring it.
