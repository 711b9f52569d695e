import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from crib_agents import load
from crib_agents.network.checkpoints import read_checkpoint
from crib_agents.network.net import ShippedNet
from crib_env import layout as at
from crib_env.kernels.devices import CPU
from crib_training.arena import evaluate
from crib_training.recipe import train
from crib_training.selfplay.actors import spans
from crib_training.selfplay.experience import Task, act
from crib_training.selfplay.trainer import Trainer


@pytest.mark.slow
def test_a_short_run_improves_on_its_starting_weights_and_draws_its_curves(tiny, tmp_path):
    config = tiny.changed(
        {"deals": 14_000, "steps_per_iteration": 1, "evaluations": 1, "evaluation_games": 100}, "test"
    )
    untrained = Trainer(config, CPU)
    untrained.prepare()
    untrained.close()
    run = train(config, tmp_path)
    result = evaluate(run.model, untrained.agent(), 1500, seed=5, adjust=False)
    assert result.ci95[0] > 0.52

    header = read_checkpoint(tmp_path).header
    assert (header.deals, header.seed, header.config) == (14_000, 0, config.model_dump())
    curves = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    expected = {"loss/play", "loss/discard", "speed/deals_a_second", "points/crib", "points/pone_play"}
    assert expected | {"win_rate/expected", "win_rate/guide"} <= set(curves.Tags()["scalars"])
    assert curves.Scalars("win_rate/random")[-1].value > 0.95


@pytest.mark.slow
def test_the_same_seed_gives_the_same_weights_and_another_does_not(tiny, tmp_path):
    first, again, other = (
        read_checkpoint(train(tiny, tmp_path / str(run), changes={"seed": seed}).model).tensors
        for run, seed in enumerate((1, 1, 2))
    )
    assert all(np.array_equal(first[name], again[name]) for name in first)
    assert not np.array_equal(first["play.embedding"], other["play.embedding"])


@pytest.mark.parametrize(("players", "objective"), [(3, "win"), (4, "win"), (2, "skunk")])
@pytest.mark.slow
def test_other_games_train_from_given_weights(tiny, tmp_path, players, objective):
    start = ShippedNet().network(2).trunk
    changes = {"players": players, "objective": objective, "init": start.name, "table_deals": 64}
    changes |= {f"{phase}_widths": widths for phase, widths in start.checkpoint.header.shape.items()}
    agent = load(train(tiny, tmp_path, changes=changes | {"learning_rate": 1e-4}).model)
    header = agent.checkpoint.header
    assert (header.players, header.objective) == (players, objective)
    assert (header.shape, header.deals) == (
        start.checkpoint.header.shape,
        start.checkpoint.header.deals + 1024,
    )
    assert (agent.table.values.max() > 1.5) == (objective == "skunk")
    assert evaluate(agent, "random", 300, players=players, adjust=False).win_rate > 0.75


def test_a_budget_in_minutes_ends_the_run(tiny, tmp_path):
    run = train(tiny, tmp_path, changes={"minutes": 0.002})
    assert run.config.deals == 0
    assert run.seconds >= 0.12


def test_a_budget_under_one_iteration_is_still_learnt_from(tiny, tmp_path):
    changes, steps = {"deals": 3000, "deals_per_iteration": 4096, "steps_per_iteration": 16}, []
    train(tiny, tmp_path, changes=changes, watch=lambda run: steps.append(run.trainer.learner.moments()))
    assert [int(taken.get("optimiser.play.embedding.step", 0)) for taken in steps[:1] + steps[-1:]] == [0, 8]


@pytest.mark.parametrize(("count", "sizes"), [(4096, [6, 5, 4, 3, 2, 1]), (2, [3, 2, 1]), (0, [1]), (9, [1])])
def test_tasks_cover_each_deal_once_in_proportion(count, sizes):
    parts = spans(count, sizes)
    assert [deal for start, stop in parts for deal in range(start, stop)] == list(range(count))
    assert all(start < stop for start, stop in parts)
    if count >= sum(sizes):
        wanted = [count * size / sum(sizes) for size in sizes]
        assert [stop - start for start, stop in parts] == pytest.approx(wanted, abs=1)


def played(players=2, opponent=None, margin=0.5):
    net = ShippedNet().network(players).trunk
    task = Task(np.zeros((300, at.SIZE), np.int8), 7, players, 0.0, margin, 3, 1.0, 0)
    return net, act(net, net.table, task, opponent)


@pytest.mark.parametrize("share", [0, 0.8])
def test_a_share_of_games_is_short(tiny, share):
    trainer = Trainer(tiny.changed({"short_games": share}, "test"), CPU)
    net, task = ShippedNet().network(2).trunk, trainer.task(np.zeros((500, at.SIZE), np.int8), 0)
    finished = act(net, net.table, task).finished
    assert set(finished[:, at.TARGET]) == {121}  # which is a game that any opponent can be asked about
    assert np.mean(finished[:, at.SCORES] >= 90) == pytest.approx(share, rel=0.1)


def test_targets_agree_on_average_with_a_trained_network():
    net, experience = played(margin=1000)
    for views, tried, targets in experience[:2]:
        values = net.values(views)[:, : tried.shape[1]]
        predicted, found = (
            (figures - np.mean(figures, axis=1, where=tried, keepdims=True))[tried]
            for figures in (values, targets)
        )
        assert predicted @ found / (predicted @ predicted) == pytest.approx(1, abs=0.35)


@pytest.mark.parametrize(("players", "seats"), [(2, {0}), (3, {0}), (4, {0, 2})])
def test_a_counter_player_learns_from_its_own_seats_alone(players, seats):
    _, experience = played(players, load("expected"))
    assert set(experience.plays.views[:, at.VIEWER]) == set(experience.discards.views[:, at.VIEWER]) == seats


def test_the_compiled_embedding_has_torchs_values_and_gradient(tiny):
    trainer, (_, experience) = Trainer(tiny, CPU), played()
    scorer, tried = trainer.learner.network.play, torch.as_tensor(experience.plays.tried)
    ids, weights, sizes, obvious = map(torch.as_tensor, trainer.learner.writer(experience.plays.views, True))
    rows, chosen = tried.nonzero(as_tuple=True)
    compiled = scorer(ids, weights, sizes, obvious, tried)[rows, chosen]
    hidden = scorer.hidden[0](scorer.embed(ids, weights, rows, chosen).relu()).relu()
    plain = scorer.output(hidden)[:, 0] + obvious[rows, chosen]
    torch.testing.assert_close(compiled, plain)
    gradients = [torch.autograd.grad(one.square().mean(), scorer.embedding) for one in (compiled, plain)]
    torch.testing.assert_close(*gradients, atol=1e-7, rtol=1e-3)


@pytest.mark.slow
def test_exploit_reports_its_budget_and_leaves_an_agent(crib):
    small = "--deals", 512, "--games", 200, "--set", "evaluations=0"
    report = crib("exploit", "greedy", *small, "--json").json()
    assert (report["start"], report["deals"], report["results"][0]["opponent"]) == ("net", 512, "greedy")
    assert report["results"][0]["ci95"][0] > 0.5
    counter_player = load(report["counter_player"])
    assert (counter_player.checkpoint.header.config["opponent"], counter_player.lookahead) == ("greedy", None)
