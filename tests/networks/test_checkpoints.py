import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from crib_agents import load
from crib_agents.features.writing import FeatureWriter
from crib_agents.network.checkpoints import FORMAT, read_checkpoint, write_checkpoint
from crib_env.engine.game import Game

SAMPLE = Path(__file__).parents[1] / "samples/run-v1/model.safetensors"


def with_header(**changes):
    def write(path):
        with safetensors.safe_open(SAMPLE, "numpy") as file:
            header = json.loads(file.metadata()[FORMAT]) | changes
        safetensors.numpy.save_file(safetensors.numpy.load_file(SAMPLE), path, {FORMAT: json.dumps(header)})

    return write


def with_tensor(name, change):
    sample = read_checkpoint(SAMPLE)
    tensors = sample.tensors | {name: change(sample.tensors[name])}
    return lambda path: write_checkpoint(path, replace(sample, tensors=tensors))


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: path.write_bytes(SAMPLE.read_bytes()[:-100]), "truncated"),
        (lambda path: path.write_bytes(b""), "truncated"),
        (lambda path: path.write_bytes(SAMPLE.read_bytes()[:-4] + b"\1\2\3\4"), "damaged"),
        (lambda path: path.write_bytes(pickle.dumps({"weights": [1.0] * 9})), "not a safetensors"),
        (lambda path: safetensors.numpy.save_file({"w": np.zeros(3)}, path), "not a cribbage-rl checkpoint"),
        (with_header(version=2), "newer"),
        (with_header(features_version=99), "newer"),
        (with_header(shape={"discard": [2], "play": [10**9]}), "4096"),
        (with_header(shape={"discard": [2], "play": [7]}), "its header implies"),
        (with_header(players=3), "win_table"),
        (with_tensor("play.embedding", lambda tensor: tensor * np.nan), "not finite"),
    ],
)
def test_a_bad_checkpoint_exits_2_naming_the_file_and_the_cause(crib, tmp_path, write, cause):
    write(tmp_path / "bad.safetensors")
    for words in (("eval", "bad.safetensors", "random"), ("train", "--init", "bad.safetensors")):
        refused = crib(*words)
        assert (refused.status, "bad.safetensors" in refused.err, cause in refused.err) == (2, True, True)


def test_a_network_is_refused_at_a_table_of_another_size(crib):
    refused = crib("eval", SAMPLE, "random", "--players", 3)
    assert (refused.status, "trained for 2 players" in refused.err) == (2, True)


def test_the_sample_checkpoint_keeps_its_values():
    """This fails if a feature changes its meaning, which needs a new features version beside the old."""
    agent, totals = load(SAMPLE), np.zeros(2)
    for seed in range(3):
        game = Game(seed=seed)
        while not game.over:
            if game.deal_over:
                game.next_deal()
            view = game.view(game.turn)
            features = FeatureWriter(agent.table.values)(view[None])
            used = np.arange(features.ids.shape[-1]) < features.sizes[..., None]
            values = agent.values(view[None])
            totals += (
                (np.sin(features.ids.astype(float)) * features.weights)[used].sum(),
                values[values > -99].sum(),
            )
            game.play(game.legal_cards()[0])
    assert totals == pytest.approx([417.114, 5829.166], abs=0.05)
