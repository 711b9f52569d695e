import shutil

import numpy as np
import pytest

from crib_agents import load
from crib_agents.loading import NAMES
from crib_env import BadInput
from crib_env.engine.game import Game
from crib_env.formats.shipped import shipped_folder
from crib_env.observation import observe


def first_card(agent):
    game = Game(seed=5)
    observation, mask = observe(game.view(game.turn)[np.newaxis])
    card = agent.act(observation[0], mask[0])
    assert card in game.legal_cards()
    return card


@pytest.mark.parametrize("name", [*NAMES, "best:50"])
def test_every_name_loads_and_plays(name):
    agent = load(name)
    assert agent.name == name
    assert first_card(agent) == first_card(load(f" {name.upper()} "))


def test_a_checkpoint_or_its_run_folder(tmp_path):
    model = shutil.copy(shipped_folder("checkpoints") / "net-2p.safetensors", tmp_path / "model.safetensors")
    for spec in (model, str(model), tmp_path, str(tmp_path)):
        assert first_card(load(spec)) == first_card(load("net"))
    with pytest.raises(BadInput, match="trained for 2 players, not 3"):
        load(model).check_players(3)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("expcted", "did you mean 'expected'"),
        ("", "choose from random, greedy"),
        ("x" * 5000, "no agent called"),
        ("a\0b", "no agent called"),
        ("best:0", "rollouts must be from 1"),
        ("best:many", "best:ROLLOUTS takes a whole number"),
        ("runs/missing", "no file or folder 'runs/missing'"),
        (".", "model.safetensors"),
        ("notes.txt", "not a safetensors checkpoint"),
        ("mine.py", "as in mine.py:MyAgent"),
        ("no_such_package.inner:Agent", "no module 'no_such_package'"),
        ("json:lods", "did you mean 'loads'"),
        ("math:pi", "is not an agent"),
        ("cmd:", "needs a command"),
        ("cmd:'open", "No closing quotation"),
        ("cmd:no-such-program", "cannot start 'no-such-program'"),
        (7, "is not an agent"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_bad_spec_is_told_why(spec, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("notes.txt", "mine.py"):
        (tmp_path / name).write_text("# Not a checkpoint.")
    with pytest.raises(BadInput, match=cause):
        load(spec)
