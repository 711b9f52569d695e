import json
import sys
import threading

import numpy as np
import pytest

from crib_agents import Agent, load
from crib_agents.external.guarded import AgentFault
from crib_env import BadInput, observation
from crib_env.formats.position import parse_position
from crib_training.arena import evaluate

MODULE = """
import numpy as np
import crib_agents

def single(observation, action_mask):
    print("thinking")
    return np.flatnonzero(action_mask)[0]

def batch(observations, masks):
    return masks.argmax(axis=1)

class Either:
    def act(self, observation, action_mask):
        return action_mask.argmax(axis=-1)

class Callable:
    def __call__(self, observation, action_mask):
        return [list(action_mask).index(1)]

def factory(temperature=1.0, device="cpu"):
    return Either()

def shipped():
    return crib_agents.load("greedy")

def named(argument, device="cpu", dtype=None):
    return crib_agents.load(argument.removeprefix("C:/snapshots/"))

instance = Either()
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield tmp_path
    for name in ("mine", "ours", "ours.inner", "helper"):
        sys.modules.pop(name, None)


def outcome(agent, players=2):
    result = evaluate(agent, "random", 12, players=players, adjust=False, paired=True)
    return result.wins, result.agent_averages


def lowest(observation, action_mask):
    return action_mask.argmax(axis=-1)


def position_in(fault):
    return parse_position(json.loads(str(fault).partition("\nThe position: ")[2]))


@pytest.mark.parametrize("name", ["single", "batch", "Either", "Callable", "factory", "instance"])
def test_every_form_of_agent_plays_the_same(name, folder):
    (folder / "mine.py").write_text(MODULE)
    assert outcome(f"mine:{name}") == outcome(lowest)


def test_packages_files_and_our_own_agents(folder):
    (folder / "ours").mkdir()
    for file in ("ours/inner.py", "ours/mine.py"):
        (folder / file).write_text(MODULE)
    assert outcome("ours.inner:shipped") == outcome("ours/mine.py:shipped") == outcome("greedy")


@pytest.mark.parametrize("players", [2, 3, 4])
def test_observations_hold_all_that_an_agent_needs(players):
    assert outcome(load("expected").act, players) == outcome("expected", players)


def test_what_an_agent_prints_stays_out_of_the_json(folder, crib):
    (folder / "mine.py").write_text(MODULE)
    ran = crib("eval", "mine:single", "greedy", "--games", 2, "--no-adjust", "--json")
    assert ran.json()["results"][0]["games"] == 2 and "thinking" in ran.err


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_library", "importing 'mine' raised ModuleNotFoundError"),
        ("\n1 / 0", r"ZeroDivisionError: division by zero \(mine.py, line 2\)"),
        ("def agent(:", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        (
            "def agent(): raise OSError('no weights')",
            "making the agent 'mine:agent' raised OSError: no weights",
        ),
        ("def agent(observation): return 0", "is not an agent"),
        ("class agent: pass", "is not an agent"),
    ],
)
def test_an_agent_that_cannot_be_made_is_told_why(source, cause, folder):
    (folder / "mine.py").write_text(source)
    with pytest.raises(BadInput, match=cause):
        load("mine:agent")


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(
    ("misdeed", "cause"),
    [
        (lambda mask: 1 / 0, "raised ZeroDivisionError"),
        (lambda mask: sys.exit(), "raised SystemExit"),
        (lambda mask: mask.argmin(), "illegal move: seat . does not hold"),
        (lambda mask: 256 + mask.argmax(), "must be from 0 to 51"),
        (lambda mask: mask.argmax() + 0.5, "must be a whole number"),
        (lambda mask: None, "must be a whole number, not None"),
    ],
)
def test_a_fault_is_named_with_its_very_position(misdeed, cause, batched):
    def one(seen, mask):
        return misdeed(mask) if seen[observation.COUNT] == 17 else mask.argmax()

    def many(seen, masks):
        return list(map(one, seen, masks))

    one.batched, many.batched = False, True
    with pytest.raises(AgentFault, match=f"agent '(one|many)' .*{cause}") as raised:
        evaluate("greedy", many if batched else one, 200, adjust=False, cores=2)
    assert position_in(raised.value).count == 17


def test_a_hung_agent_does_not_hang_the_arena():
    release = threading.Event()
    agent = load(lambda observation, mask: release.wait(), timeout=0.2)
    with pytest.raises(AgentFault, match=r"did not answer within 0\.2 s") as raised:
        evaluate(agent, "greedy", 400, adjust=False, cores=2)
    release.set()
    assert len(position_in(raised.value).hand) == 6


@pytest.mark.parametrize(
    ("moves", "cause"),
    [
        (lambda good: good[:, [0, 0]], "illegal move"),
        (lambda good: good + np.int64(256), "illegal move"),
        (lambda good: np.minimum(good, [51, -1]).astype(np.int8), "illegal move"),
        (lambda good: good[:, 0], "two whole numbers"),
        (lambda good: good.astype(float), "two whole numbers"),
    ],
)
def test_the_referee_checks_subclasses_of_agent_too(moves, cause):
    class Sloppy(Agent):
        def choose(self, views):
            return moves(load("greedy").choose(views))

    with pytest.raises(AgentFault, match=cause):
        evaluate(Sloppy(), "greedy", 4, adjust=False)


def write_versions(folder, files):
    for version, spec in (("old", "random"), ("new", "greedy")):
        (folder / version).mkdir()
        for name, text in files.items():
            (folder / version / name).write_text(text.replace("SPEC", spec))


@pytest.mark.parametrize("name", ["mine", "random", "my.agent-2"])
def test_files_of_one_name_are_different_agents(folder, name):
    write_versions(folder, {f"{name}.py": "import crib_agents\nplayer = crib_agents.load('SPEC')"})
    result = evaluate(f"new/{name}.py:player", f"old/{name}.py:player", 200, adjust=False)
    assert result.win_rate > 0.9


def test_agents_whose_helpers_share_a_name_are_refused(folder):
    helper = "import crib_agents\nplayer = crib_agents.load('SPEC')"
    write_versions(folder, {"mine.py": "from helper import player", "helper.py": helper})
    load("old/mine.py:player")
    with pytest.raises(BadInput, match=r"helper\.py has the same name.*cmd:crib bot new/mine"):
        load("new/mine.py:player")


def test_requests_reuse_a_thread():
    threads = set()

    def noting(observation, action_mask):
        threads.add(threading.current_thread())
        return action_mask.argmax(axis=-1)

    outcome(noting)
    assert len(threads) == 1


def test_a_spec_passes_its_argument(folder):
    (folder / "mine.py").write_text(MODULE)
    for spec in ("mine:named:guide", "mine.py:named:C:/snapshots/guide", "mine : named : guide"):
        assert load(spec).given.name == "guide"
    assert load("mine:named:best:7").given.name == "best:7"
    for spec, cause in (
        ("mine:named:gide", r"named\('gide'\) raised.*guide"),
        ("mine:named:", "ends in a colon"),
    ):
        with pytest.raises(BadInput, match=cause):
            load(spec)
