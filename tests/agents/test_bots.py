import dataclasses
import io
import json
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

import crib_env
from crib_agents import load
from crib_agents.external import serving
from crib_agents.external.bots import request_for
from crib_agents.external.guarded import AgentFault
from crib_env import card_text
from crib_env.formats.position import parse_position
from crib_env.observation import views_from
from crib_training.arena import evaluate

SAMPLES = Path(__file__).parents[1] / "samples"
POSITION = json.loads((SAMPLES / "position.json").read_text())
BOT = """
import json, os, sys, time

def move(position):
    if position["count"] == 17:
        return {misdeed}
    return {{"cards": position["legal"][: max(1, len(position["hand"]) - 4)]}}

for line in sys.stdin:
    print(json.dumps([move(position) for position in json.loads(line)]), flush=True)
"""


def served(data, agent="greedy"):
    replies = io.StringIO()
    serving.serve(load(agent), io.BufferedReader(io.BytesIO(data)), replies)
    return [json.loads(line) for line in replies.getvalue().splitlines()]


def bot(folder, source):
    (folder / "my bot.py").write_text(source)
    return f"cmd:{shlex.join([sys.executable, '-S', str(folder / 'my bot.py')])}"


@pytest.mark.slow
@pytest.mark.parametrize(("name", "players"), [("net-skunk", 2), ("expected", 4)])
def test_an_agent_plays_exactly_the_same_through_the_protocol(name, players):
    direct, served = (
        evaluate(spec, "expected", 60, players=players, adjust=False, paired=True)
        for spec in (name, f"cmd:crib bot {name}")
    )
    assert dataclasses.replace(served, agent=name) == direct


def test_the_stored_exchange_still_holds(crib):
    request, reply = (SAMPLES / "bot_exchange.jsonl").read_text().splitlines()
    assert crib("bot", "expected", stdin=request.encode()).json() == json.loads(reply)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_requests_as_people_save_them(encoding):
    line = json.dumps([POSITION])
    assert served(f"\r\n  {line} \r\n\r\n[]\r\n{line.upper()}".encode(encoding)) == [
        [{"cards": ["KS"]}],
        [],
        [{"cards": ["KS"]}],
    ]


def test_a_bad_position_or_line_gets_an_error_and_the_bot_carries_on(monkeypatch):
    monkeypatch.setattr(serving, "MAX_LINE", 2000)
    monkeypatch.setattr(serving, "MAX_POSITIONS", 5)
    three = {"players": 3, "seat": 0, "dealer": 2, "scores": [0, 0, 0], "hand": "5h 5d 5c js 2c"}
    mixed = json.dumps([None, three, POSITION | {"seat": 1}, POSITION])
    lines = ["{oops", json.dumps(POSITION), " " * 2001, "[0, 0, 0, 0, 0, 0]", mixed]
    *refused, answers = served(b"\xff\xff\n" + "\n".join(lines).encode(), "net-skunk")
    causes = ["not valid JSON", "not valid JSON", "an array of positions", "2,000 characters", "limit is 5"]
    for (reply,), cause in zip(refused, causes, strict=True):
        assert cause in reply["error"]
    assert [list(answer) for answer in answers] == [["error"], ["error"], ["error"], ["cards"]]
    assert "two-handed only" in answers[1]["error"]


@pytest.mark.parametrize(
    ("misdeed", "cause"),
    [
        ("os._exit(3)", "exited with status 3"),
        ("print('thinking', flush=True)", "answered 'thinking', which is not a JSON array"),
        ("print('[]', flush=True)", "answered 1 position with 0 moves"),
        ("{'error': 'too hard'}", "reported an error: 'too hard'"),
        ("'4C'", "a move looks like"),
        ("{'cards': ['ZZ']}", "'ZZ' is not a card"),
        ("{'cards': []}", "gave 0 cards where the move has 1"),
        ("{'cards': [position['starter']]}", "illegal move: seat . does not hold"),
    ],
)
def test_a_fault_is_named_with_its_very_position(misdeed, cause, tmp_path):
    with pytest.raises(AgentFault, match=f"my bot.py.* .*{cause}") as raised:
        evaluate(bot(tmp_path, BOT.format(misdeed=misdeed)), "greedy", 50, adjust=False)
    assert json.loads(str(raised.value).partition("\nThe position: ")[2])["count"] == 17


@pytest.mark.slow
def test_a_hung_bot_is_stopped_and_its_request_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    agent = load(bot(tmp_path, BOT.format(misdeed="time.sleep(600)")), timeout=2)
    process = agent._bot.process
    with pytest.raises(AgentFault, match="did not answer within 2 s"):
        evaluate(agent, "greedy", 50, adjust=False)
    assert process.poll() is not None
    (saved,) = tmp_path.glob("crib-request-*.json")
    assert 17 in [parse_position(position).count for position in json.loads(saved.read_text())]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["while True: print('y')", "while True: print(end='y' * 9999)", ""])
def test_a_bot_that_floods_or_never_reads_is_a_fault(source, tmp_path):
    with pytest.raises(AgentFault, match=r"not a JSON array|over the limit|exited with status 0"):
        evaluate(bot(tmp_path, source), "greedy", 2, adjust=False)


def test_no_shell_is_involved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AgentFault, match=r"answered '\$HOME ; > made'"):
        evaluate(
            bot(tmp_path, "import sys; print(*sys.argv[1:])") + " $HOME ; > made", "greedy", 2, adjust=False
        )
    assert not (tmp_path / "made").exists()


def test_a_bot_plays_a_short_deck():
    env, views = crib_env.BatchEnv(30, ranks="5678"), []
    step = env.reset()
    for _ in range(12):
        views.append(views_from(step.observation))
        step = env.step(env.random_actions())
    views, replies = np.concatenate(views), io.StringIO()
    serving.serve(load("guide"), io.BufferedReader(io.BytesIO(request_for(views).encode())), replies)
    wanted = [
        [card_text(card) for card in move if card >= 0] for move in load("guide").choose(views).tolist()
    ]
    assert [reply["cards"] for reply in json.loads(replies.getvalue())] == wanted
