"""The arrays of a dataset, and the file that holds them. docs/datasets.md is the specification."""

import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_env import __version__
from crib_env import layout as at
from crib_env.formats.files import write_atomically
from crib_env.layout import Rows
from crib_env.observation import observe

VERSION = 1
Dataset: TypeAlias = dict[str, NDArray[Any]]


class Steps(NamedTuple):
    """Some cards that were played, each game's in order."""

    game: NDArray[np.int64]
    seat: NDArray[np.int64]
    view: Rows  # the seat's, before the card
    action: NDArray[np.int64]
    paid: NDArray[np.float32]  # (steps, MAX_SEATS): what the card paid each seat
    by_person: NDArray[np.bool_]
    is_kept: NDArray[np.bool_]  # A step that is left out of the dataset still pays the other seats.


def dataset_of(parts: Sequence[Steps]) -> Dataset:
    """A row for each step that is kept, by game and then in order of play."""
    joined = [np.concatenate(column) for column in zip(*parts, strict=True)]
    order = np.argsort(joined[0], kind="stable")
    steps = Steps(*(column[order] for column in joined))
    reward, done = _rewards_and_ends(steps)
    kept = steps.is_kept
    observation, action_mask = observe(steps.view[kept])
    return {
        "observation": observation,
        "action_mask": action_mask,
        "action": steps.action[kept],
        "reward": reward[kept],
        "done": done[kept],
        "seat": steps.seat[kept],
        "game": steps.game[kept],
        "by_person": steps.by_person[kept],
    }


def write_dataset(path: Path, dataset: Dataset, about: Mapping[str, Any]) -> None:
    """`about` says where the games came from. Nothing in the file is pickled."""
    notes = json.dumps({"cribbage-rl": __version__, **about})
    arrays: dict[str, Any] = {"version": np.array(VERSION), "about": np.array(notes), **dataset}
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    write_atomically(path, file.getvalue())


def _rewards_and_ends(steps: Steps) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """What each step's seat is paid until its next step, and whether it has no next step in the game."""
    reward = np.zeros(len(steps.game), np.float32)
    done = np.zeros(len(steps.game), np.bool_)
    game_ends = np.searchsorted(steps.game, steps.game, side="right")
    for seat in range(at.MAX_SEATS):
        own = np.flatnonzero(steps.seat == seat)
        until = np.minimum(np.append(own[1:], len(reward)), game_ends[own])
        paid_before = np.append(0, steps.paid[:, seat].cumsum(dtype=np.float64))
        reward[own] = paid_before[until] - paid_before[own]
        done[own] = until == game_ends[own]
    return reward, done
