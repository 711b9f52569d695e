"""`crib play` and `crib serve` as processes: starting, stopping and being killed."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from table.people import Person, play_until, running, seated, visitor

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")]

THINKER = """
import pathlib, time

def agent(observation, action_mask):
    if pathlib.Path("slowly").exists():
        pathlib.Path("thinking").touch()
        time.sleep(600)
    return int(action_mask.argmax())
"""
BROWSER = """#!/bin/sh
echo "$1" > opened.partial && mv opened.partial opened
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(("stop", "status"), [("SIGINT", 0), ("SIGHUP", 129)])
def test_play_hands_its_token_over_in_private_and_stops_cleanly_while_an_agent_thinks(tmp_path, stop, status):
    (tmp_path / "thinker.py").write_text(THINKER)
    (browser := tmp_path / "browser").write_text(BROWSER)
    browser.chmod(0o700)
    options = {"cwd": tmp_path, "stderr": subprocess.PIPE, "env": os.environ | {"BROWSER": str(browser)}}
    with running("play", "--opponent", "thinker.py:agent", "--data", "data", **options) as (process, printed):
        address, token = printed.split("#token=")
        wait_for((tmp_path / "opened").exists)
        opened = (tmp_path / "opened").read_text().strip()
        assert token not in opened and printed in Path(opened.removeprefix("file://")).read_text()
        assert token == (tmp_path / "data" / "owner-token").read_text()
        with Person(address, token) as owner:
            wait_for(lambda: owner.get("table").json()["ready"])
            (tmp_path / "slowly").touch()
            owner.start()
            watching = owner.events()
            next(watching)
            wait_for((tmp_path / "thinking").exists)
            assert not any("torch" in part.path for part in psutil.Process(process.pid).memory_maps())
            process.send_signal(getattr(signal, stop))
            assert process.wait(20) == status  # The agent would be given a minute.
            list(watching)
        assert not re.search("Traceback|ERROR", process.stderr.read())


def test_a_killed_server_loses_no_move_keeps_its_players_and_leaves_no_process(tmp_path, stack):
    words = ["serve", "--opponent", "greedy", "--data", tmp_path]
    with running(*words) as (process, address):
        reviewer = visitor(stack, address, "Reviewer")
        reviewer.act(reviewer.start())
        reviewer.post(f"{reviewer.here}/resign")
        reviewer.post(f"{reviewer.here}/review")
        people = seated(stack, visitor(stack, address, "Host"))
        play_until(people, lambda game: game["deal"] == 2)
        wait_for(lambda: reviewer.post(f"{reviewer.here}/review").raise_for_status().json()["review"])
        helpers = psutil.Process(process.pid).children()
        assert 19 in [helper.nice() for helper in helpers]
        # The dealer's discard is out of turn, so it is only in the record.
        early = people[people[0].look()["dealer"]]
        move = early.look()
        early.act(move).raise_for_status()
        before = [person.look() for person in people.values()]
    with running(*words) as (_, address):
        for person, game in zip(people.values(), before, strict=True):
            person.base_url = f"{address}api"
            assert person.look() == game
        assert early.act(move).status_code == 409
    wait_for(lambda: not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in helpers))
