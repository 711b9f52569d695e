"""The GPU's code: compiled and run on CPU tensors anywhere, and run for real where there is a GPU."""

import importlib
import pkgutil
from importlib.util import find_spec
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import torch

import crib_agents
import crib_env
import crib_training
from crib_agents import load
from crib_agents.analysis import analyze
from crib_agents.core.rollouts import opening_deals
from crib_agents.core.win_table import WinTable
from crib_agents.features import dense_features
from crib_agents.features.writing import FeatureWriter
from crib_agents.network.net import ShippedNet
from crib_agents.simple.baselines import ExpectedAgent
from crib_env import layout as at
from crib_env.engine.game import Game
from crib_env.engine.playouts import random_playouts
from crib_env.kernels.compiled import Kernel, import_cuda
from crib_env.kernels.devices import CPU
from crib_env.observation import observe
from crib_training.arena import evaluate
from crib_training.recipe import train
from crib_training.selfplay.experience import Task, act
from crib_training.selfplay.seating import on_device
from crib_training.torch_device import TorchDevice

needs_extra = pytest.mark.skipif(not find_spec("numba_cuda"), reason="needs the cuda extra")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=[needs_gpu, needs_extra])])
def device(request):
    return TorchDevice(request.param)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_device_reaches_the_cpus_states(device, players):
    here = opening_deals(CPU, players, 5000, 3, ExpectedAgent().choose)
    there = opening_deals(device, players, 5000, 3, ExpectedAgent(device).choose)
    assert np.array_equal(here, device.get(there))


def test_a_device_has_the_cpus_features_and_values(device):
    net = ShippedNet().network(2).trunk
    experience = act(net, net.table, Task(np.zeros((100, at.SIZE), np.int8), 1, 2, 0.1, 0.5, 3, 1.0, 0))
    views = np.concatenate([experience.discards.views, experience.plays.views])
    here, there = (
        FeatureWriter(net.table.values)(views),
        FeatureWriter(net.table.values, device)(device.put(views)),
    )
    for ours, theirs in zip(here, there, strict=True):
        np.testing.assert_allclose(ours, device.get(theirs), atol=1e-4)
    # The CPU keeps its weights as bfloat16.
    values = device.get(on_device(net, device, 2).values(device.put(views)))
    np.testing.assert_allclose(net.values(views), values, atol=0.03, rtol=0.02)


def test_a_device_scores_a_large_batch_in_chunks(device, monkeypatch):
    net = ShippedNet().network(2).trunk
    experience = act(net, net.table, Task(np.zeros((30, at.SIZE), np.int8), 1, 2, 0.1, 0.5, 3, 1.0, 0))
    views = device.put(np.concatenate([experience.discards.views, experience.plays.views]))
    agent, batches = on_device(net, device, 2), []
    whole = device.get(agent.values(views))
    monkeypatch.setattr("crib_training.selfplay.network.VIEWS_AT_ONCE", 16)
    for scorer in (agent.network.discard, agent.network.play):
        scorer.register_forward_pre_hook(lambda _, features: batches.append(len(features[0])))
    np.testing.assert_allclose(device.get(agent.values(views)), whole, atol=0.02)
    assert (max(batches), sum(batches)) == (16, len(views))


@pytest.mark.parametrize("players", [2, 3])
@pytest.mark.slow
def test_a_device_shares_out_the_deals_of_a_win_table(device, players, monkeypatch):
    deals, rows, run = opening_deals(CPU, players, 130, 3, ExpectedAgent().choose), [], device.run
    monkeypatch.setattr(device, "run", lambda kernel, *args: rows.append(args[0]) or run(kernel, *args))
    table = WinTable.fit(device.put(deals), device=device)
    assert np.allclose(table.values, WinTable.fit(deals).values, rtol=0, atol=1e-5)
    assert sum(rows[1::2]) == 2 * table.values[..., 0].size


@pytest.mark.slow
def test_the_device_side_loop_trains_and_resumes(device, tiny, tmp_path):
    changes = {"deals": 6_000, "deals_per_iteration": 512, "evaluations": 1, "evaluation_games": 50}
    train(tiny, tmp_path, changes=changes, device=device)
    run = train(tiny, tmp_path, resume=True, changes={"deals": 6_500}, device=device)
    assert run.deals == 6_500
    assert evaluate(run.model, "expected", 1500, adjust=False).ci95[0] > 0.52


@pytest.mark.parametrize("opponent", ["random", "guide"])
def test_an_opponent_plays_on_a_device(device, opponent):
    seated = on_device(load(opponent), device, 2)
    there = evaluate(ExpectedAgent(device), seated, 20, adjust=False, device=device)
    assert there.wins == evaluate("expected", opponent, 20, adjust=False).wins


def use_every_kernel(tiny, folder):
    train(tiny, folder, changes={"deals": 64})
    evaluate("guide", "net", 8, thorough=True)
    evaluate("random", "best:20", 2, adjust=False)
    evaluate("random", "expected", 2)
    game, agent = Game(), load("expected")
    while not game.deal_over:
        view = game.view(game.turn)
        analyze(view, 20)
        dense_features(view[None])
        game.play(agent.act(*(array[0] for array in observe(view[None]))))
    games = crib_env.BatchEnv(2)
    games.reset(options={"dealer": 0})
    games.step(games.random_actions())
    random_playouts(Game(), 1)
    vector = gymnasium.make_vec("crib_agents:crib/Cribbage-v0", num_envs=2)
    vector.reset()
    vector.step(vector.action_masks().argmax(axis=1))


@needs_extra
@pytest.mark.slow
def test_every_kernel_compiles_for_cuda(tiny, tmp_path, monkeypatch):
    use_every_kernel(tiny, tmp_path)  # which is how we learn the types of their arguments
    modules = [
        importlib.import_module(module.name)
        for package in (crib_env, crib_agents, crib_training)
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    ]
    kernels = {
        one.name: one for module in modules for one in vars(module).values() if isinstance(one, Kernel)
    }
    assert [name for name, kernel in kernels.items() if not kernel.span.signatures] == []

    cuda = import_cuda()
    # Nested calls ask the current device what to compile for.
    hopper = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: hopper)
    for name, kernel in kernels.items():
        _, rows, args = kernel.span.signatures[0]
        ptx, _ = cuda.compile_ptx(kernel.cuda_source(), (rows, args), cc=hopper.compute_capability)
        assert ".entry" in ptx and "st.global" in ptx, name
