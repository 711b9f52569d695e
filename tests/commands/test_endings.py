"""Signals, closed streams and oversized input, given to the real command in a process of its own."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest

from crib_agents import load
from crib_agents.network.checkpoints import read_checkpoint

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals and pipes")

CRIB = [sys.executable, "-m", "crib_app"]
# It starts a child outside its process group, where only the tree of processes finds it.
BOT = """
import os, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(99)"], start_new_session=True)
{before}
print(os.getpid(), child.pid, file=open("pids.partial", "w"), flush=True)
os.rename("pids.partial", "pids")
{after}
"""


def bot(folder, before, after):
    (folder / "bot.py").write_text(BOT.format(before=before, after=after))
    return f"cmd:{shlex.join([sys.executable, '-S', 'bot.py'])}"


def family_in(folder, is_going=lambda: True):
    while not (folder / "pids").exists():
        assert is_going()
        time.sleep(0.02)
    return [psutil.Process(int(pid)) for pid in (folder / "pids").read_text().split()]


def assert_all_end(family):
    def left():
        return [one for one in family if one.is_running() and one.status() != psutil.STATUS_ZOMBIE]

    deadline = time.monotonic() + 20
    while left() and time.monotonic() < deadline:
        time.sleep(0.02)
    for one in (survivors := left()):
        one.kill()
    assert not survivors


@pytest.mark.parametrize(("name", "cores"), [("SIGTERM", "2"), ("SIGHUP", "1")])
@pytest.mark.slow
def test_a_signal_stops_a_busy_bot_and_keeps_the_finished_matches(tmp_path, name, cores):
    number, busy = getattr(signal, name), bot(tmp_path, "input()", "time.sleep(99)")
    words = "eval", "greedy", "random", busy, "--games", "200", "--no-adjust", "--json", "--cores", cores
    heeding = {"preexec_fn": lambda: signal.signal(number, signal.SIG_DFL)}  # even if this suite ignores it
    with subprocess.Popen([*CRIB, *words], cwd=tmp_path, stdout=subprocess.PIPE, **heeding) as crib:
        family = family_in(tmp_path, lambda: crib.poll() is None)
        crib.send_signal(number)
        assert_all_end(family)
        assert [result["opponent"] for result in json.load(crib.stdout)["results"]] == ["random"]
    assert crib.returncode == 128 + number


def test_a_bot_that_exits_politely_leaves_no_children(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    agent = load(bot(tmp_path, "", "sys.stdin.read()"))
    family = family_in(tmp_path)
    agent.close()
    assert_all_end(family)


@pytest.mark.slow
def test_training_finishes_and_saves_with_its_pipe_closed_and_no_stdout(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    small = "--deals", "300", "--set", "table_deals=16", "--set", "evaluations=0", "--games", "0", "--json"
    ran = subprocess.run(
        [*CRIB, "train", *small], cwd=tmp_path, stderr=writer, preexec_fn=lambda: os.close(1)
    )
    os.close(writer)
    assert (ran.returncode, read_checkpoint(tmp_path / "runs/quick").header.deals) == (0, 300)


@pytest.mark.parametrize("closed", [0, 1, 2])
def test_a_closed_stream_is_no_traceback(closed):
    words = [*CRIB, "score", "5555", "--starter", "j"]
    ran = subprocess.run(words, capture_output=True, preexec_fn=lambda: os.close(closed))
    assert (ran.returncode, ran.stderr, ran.stdout.endswith(b"Total 28\n")) == (0, b"", closed != 1)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps")
def test_oversized_input_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    (tmp_path / "deep.toml").write_text("a" + ".a" * 20_000 + " = 1")
    (tmp_path / "wide.toml").write_text("".join(f"k{line}{'.a' * 30} = 1\n" for line in range(50_000)))
    capped = """
import psutil, resource
from crib_env import BadInput
from crib_env.formats.files import parse_toml, read_stream, read_text

resource.setrlimit(resource.RLIMIT_AS, [psutil.Process().memory_info().vms + (200 << 20)] * 2)
resource.setrlimit(resource.RLIMIT_CPU, [int(sum(psutil.Process().cpu_times()[:2])) + 10] * 2)
for name in ("deep.toml", "wide.toml", None):
    try:
        parse_toml(read_text(name)) if name else read_stream(open("/dev/zero", "rb"))
    except BadInput as error:
        print(error)
"""
    ran = subprocess.run([sys.executable, "-c", capped], cwd=tmp_path, capture_output=True, text=True)
    assert ["limit" in line for line in ran.stdout.splitlines()] == [True] * 3, ran.stderr
