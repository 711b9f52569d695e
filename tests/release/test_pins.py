"""The first release still holds: its names, flags, routes and games. Never edit its digests."""

import importlib
import json
import pickle
from pathlib import Path

import pytest

from release import surface

SAMPLES = Path(__file__).parents[1] / "samples" / "release-1"
PINNED = json.loads((SAMPLES / "surface.json").read_text(encoding="utf-8"))


def still_accepted(old, new):
    """The old parameters come first, in order and no more required than before. New ones are optional."""
    kept = all(now in (then, f"{then}=") for then, now in zip(old, new, strict=False))
    return len(new) >= len(old) and kept and all(name.endswith("=") for name in new[len(old) :])


def test_every_name_takes_the_same_arguments():
    for place, old in PINNED["names"].items():
        path, name = place.split(":")
        new = surface.described(getattr(importlib.import_module(path), name))
        assert new.get("value") == old.get("value"), place
        assert still_accepted(old.get("parameters", []), new.get("parameters", [])), place
        assert set(old.get("fields", [])) <= set(new.get("fields", [])), place
        for member, parameters in old.get("members", {}).items():
            assert still_accepted(parameters, new["members"][member]), f"{place}.{member}"


def test_every_flag_and_route_is_still_there():
    flags = surface.flags()
    for command, old in PINNED["flags"].items():
        assert set(old) <= set(flags[command]), command
    assert set(PINNED["routes"]) <= set(surface.routes())


@pytest.mark.parametrize("case", PINNED["batches"])
def test_v0_gives_the_same_observations_and_rewards(case):
    players, reward = case.split()
    assert surface.batch_digest(int(players), reward) == PINNED["batches"][case]


@pytest.mark.parametrize("case", PINNED["moves"])
def test_the_yardsticks_make_the_same_moves(case):
    name, players = case.split()
    assert surface.moves_digest(name, int(players)) == PINNED["moves"][case]


@pytest.mark.parametrize("kind", PINNED["environments"])
def test_an_environment_plays_the_same_fresh_and_from_its_pickle(kind):
    unpickled = pickle.loads(pickle.dumps(surface.started(kind)))
    assert surface.played_on(kind, unpickled) == PINNED["environments"][kind]
    assert surface.played_on(kind, surface.started(kind)) == PINNED["environments"][kind]
