"""Our method for a user's network, our network for a user's method, and the examples of both."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

from crib_agents import load
from crib_agents.network.checkpoints import read_checkpoint
from crib_env import BadInput, BatchEnv, __version__
from crib_env import observation as seen
from crib_training import as_torch, lessons

EXAMPLES = Path(__file__).parents[2] / "examples"


def positions(count, seed=0, players=2):
    """From every stage of a deal."""
    env, rows = BatchEnv(count, seed=seed, players=players), []
    env.reset()
    for _ in range(13):
        step = env.step(env.random_actions())
        rows.append((step.observation.copy(), step.action_mask.copy()))
    return [np.concatenate(column) for column in zip(*rows, strict=True)]


@pytest.mark.parametrize("players", [2, 3])
def test_lessons_agree_on_average_with_a_trained_network_in_every_kind_of_row(players):
    observation, mask, values = lessons("net", 400, players=players)
    assert np.array_equal(np.isfinite(values), mask != 0)
    assert np.nansum(values, axis=1) == pytest.approx(0, abs=1e-3)
    predicted = load("net").action_values(observation, mask)
    predicted -= np.nanmean(predicted, axis=1, keepdims=True)
    held = observation[:, seen.HELD]
    assert (held == {2: 6, 3: 5}[players]).sum() == 400 * players
    for kind in [held <= 4, held == 5, held == 6][: 5 - players]:
        slope = np.nansum((predicted * values)[kind]) / np.nansum(predicted[kind] ** 2)
        assert slope == pytest.approx(1, abs=0.2)
    assert observation[:, seen.SCORES].max() > 110


def test_a_first_discard_is_worth_the_agents_own_completion():
    observation, mask, values = lessons(lambda _, mask: mask.argmax(axis=-1), 20)
    # This agent follows its lowest card with its second, and its second with its lowest: the same throw.
    first = values[observation[:, seen.HELD] == 6][mask[observation[:, seen.HELD] == 6] != 0].reshape(-1, 6)
    assert np.array_equal(first[:, 0], first[:, 1]) and not np.array_equal(first[:, 0], first[:, 2])


def test_a_seed_repeats_the_lessons_of_an_agent_that_mixes():
    def anyhow(observation, action_mask):
        return action_mask / action_mask.sum(axis=-1, keepdims=True)

    first, again, other = (lessons(anyhow, 11, seed) for seed in (1, 1, 2))
    np.testing.assert_equal(first, again)
    assert not np.array_equal(first.observation[:5], other.observation[:5])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: lessons("net", 0), "deals must be from 1"),
        (lambda: lessons("net-skunk", 1, players=3), "two-handed only"),
        (lambda: as_torch("greedy"), "only a value network"),
        (lambda: as_torch("net").inputs(*positions(1, players=3)), "for 2 players, not 3"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(BadInput, match=cause):
        call()


@pytest.mark.parametrize(("name", "players"), [("net", 2), ("net", 3), ("net", 4), ("net-skunk", 2)])
def test_the_module_agrees_with_the_compiled_network(name, players):
    network, batch = as_torch(name, players), positions(8, players=players)
    wanted = np.nan_to_num(load(name).action_values(*batch), nan=-np.inf)
    # The compiled network keeps its weights as bfloat16.
    np.testing.assert_allclose(network(*network.inputs(*batch)).detach(), wanted, atol=0.03, rtol=0.005)


@pytest.mark.slow
def test_the_module_exports_to_onnx_and_gives_the_same_values_on_other_inputs(tmp_path):
    network, rows = as_torch("net").eval(), {0: torch.export.Dim("rows")}
    discards = network.inputs(*(array[:2] for array in positions(2)))
    torch.onnx.export(network, tuple(discards), tmp_path / "net.onnx", dynamic_shapes=[rows] * len(discards))
    session, others = onnxruntime.InferenceSession(tmp_path / "net.onnx"), network.inputs(*positions(5, 1))
    (values,) = session.run(None, {name: tensor.numpy() for name, tensor in others._asdict().items()})
    np.testing.assert_allclose(values, network(*others).detach(), atol=1e-4)


@pytest.mark.slow
def test_a_fine_tuned_module_saves_as_a_checkpoint_that_plays(crib):
    network, taught = as_torch("net"), lessons("greedy", 5)
    optimizer, inputs = torch.optim.Adam(network.parameters(), 1e-3), network.inputs(*taught[:2])
    legal, before = taught.action_mask != 0, load("net").action_values(*taught[:2])
    (network(*inputs)[legal] - torch.from_numpy(taught.values[legal])).square().mean().backward()
    optimizer.step()
    after = load(network.save("new/tuned.safetensors")).action_values(*taught[:2])
    np.testing.assert_allclose(after[legal], network(*inputs)[legal].detach(), atol=0.1, rtol=0.005)
    assert np.nanmax(abs(after - before)) > 0.3
    laid = after[np.arange(len(after)), load("new/tuned.safetensors").act(*taught[:2])]
    assert np.array_equal(laid[inputs.playing], np.nanmax(after, axis=1)[inputs.playing])
    np.testing.assert_equal(load("net").action_values(*taught[:2]), before)
    assert (
        crib("eval", "new/tuned.safetensors", "random", "--games", 20, "--json").json()["results"][0]["wins"]
        > 15
    )

    network.play.output.weight.data[0, 0] = torch.nan
    with pytest.raises(BadInput, match="no longer finite"):
        network.save("new/tuned.safetensors")
    read_checkpoint("new/tuned.safetensors")


@pytest.fixture
def example(monkeypatch, tmp_path, capsys):
    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(("name", "effort"), [("own_network.py", 1), ("clone_net.py", 60)])
@pytest.mark.slow
def test_the_examples_of_a_users_network_learn(example, name, effort):
    # Playing at random wins 1% of these games.
    assert float(re.search(r"Against expected: ([\d.]+)%", example(name, effort))[1]) > 20


@pytest.mark.slow
def test_the_sweep_example(example, tiny, tmp_path):
    (tmp_path / "short.toml").write_text(tiny.changed({"deals": 512, "table_deals": 16}, "test").as_toml())
    assert re.search(r"gains \S+ pp .* 100 games each, 3 agents", example("seed_sweep.py", "short.toml", 100))
    assert len(list(tmp_path.glob("runs/sweep/*/metrics.csv"))) == 6


def test_the_recurrent_example_plays_in_the_arena(crib):
    agent = f"{EXAMPLES / 'recurrent_agent.py'}:Recurrent"
    (result,) = crib("eval", agent, "random", "--games", 4, "--independent", "--json").json()["results"]
    assert (result["games"], result["independent"]) == (4, True)


def test_the_citation_is_of_this_version():
    assert f"\nversion: {__version__}\n" in (EXAMPLES.parent / "CITATION.cff").read_text()
