import json
from pathlib import Path

import numpy as np
import pytest

from crib_agents import load
from crib_agents.open_spiel import as_agent
from crib_agents.short_deck.asking import some_views
from crib_agents.short_deck.game import game_of
from crib_training.arena import exploitability
from crib_training.baselines.curves import Curve, make_learner

pytestmark = pytest.mark.slow
CURVES = Path(__file__).parents[2] / "benchmarks" / "curves"


@pytest.mark.parametrize(("method", "steps", "bound"), [("mmd", 30, 0.15), ("psro", 12, 2.5)])
def test_the_tabular_methods_approach_equilibrium(method, steps, bound):
    game = game_of("5678")
    learner = make_learner(method, game, seed=0)
    assert game.exploitability(learner.strategy()) > 8
    for _ in range(steps):
        learner.step()
    assert game.exploitability(learner.strategy()) < bound


def test_nfsp_is_measured_on_the_policy_that_open_spiel_plays():
    game = game_of("5678")
    learner = make_learner("nfsp", game, seed=0)
    views = some_views(game, 40)[::4]
    seated = as_agent(learner.players, learner.spiel_game)
    np.testing.assert_allclose(load(learner.average_policy).odds(views), seated.odds(views), atol=1e-5)


def test_the_command_saves_a_curve_and_the_agent_at_its_end(crib):
    command = "baseline", "mmd", "--minutes", 0.002, "--out", "run"
    curve = crib(*command, "--json").json()
    assert curve == json.loads(Path("run/curve.json").read_text())
    measured = exploitability("run/strategy.safetensors", ranks="5678").exploitability
    assert measured == pytest.approx(curve["points"][-1]["exploitability"], abs=1e-4)
    assert "--overwrite" in crib(*command).err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nfps"], "did you mean 'nfsp'"),
        (["mmd", "--minutes", "0"], "above 0"),
        (["mmd", "--ranks", "A234567"], "limit"),
    ],
)
def test_mistakes_are_named(crib, words, cause):
    ran = crib("baseline", *words)
    assert ran.status == 2 and cause in ran.err


def test_the_kept_curves_open():
    curves = [Curve.model_validate_json(path.read_bytes()) for path in CURVES.glob("*.json")]
    assert {curve.method for curve in curves} == {"mmd", "nfsp", "ppo", "psro", "selfplay"}
