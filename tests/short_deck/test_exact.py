import gzip
from pathlib import Path

import numpy as np
import pytest

from crib_agents.core.sampling import sample_categorical
from crib_agents.league import mixture
from crib_agents.short_deck import cfr
from crib_agents.short_deck.agent import StrategyAgent
from crib_agents.short_deck.game import game_of
from crib_env import BadInput, BatchEnv
from crib_env import layout as at
from crib_training.arena import compare, evaluate, exact_margin, exact_response, exploitability

pytestmark = pytest.mark.slow


def lowest(observation, mask):
    return mask.argmax(axis=-1)


def highest(observation, mask):
    return 51 - mask[..., ::-1].argmax(axis=-1)


def erratic(observation, mask):
    """A mixed policy that depends on every entry of the observation."""
    phases = np.random.default_rng(0).normal(size=(observation.shape[-1], 52)).astype(np.float32)
    weights = np.exp(3 * np.sin(observation.astype(np.float32) @ phases)) * mask
    return weights / weights.sum(axis=-1, keepdims=True)


@pytest.fixture(scope="module")
def solved():
    return cfr.solve(game_of("5678"))


# The figures in these two tests come from a prototype that shared no code with the solver.
def test_the_solution_has_the_reference_value(solved):
    assert sum(possible.sum() for possible in game_of("5678").possible) == 235_440
    assert solved.value == pytest.approx(16.2055, abs=0.001)
    assert 0 <= solved.exploitability < 0.001


def test_simple_policies_have_the_reference_exploitabilities():
    found = exploitability(lowest, ranks="5678")
    assert (found.exploitability, found.pegging, found.value) == pytest.approx(
        (8.51, 4.1608, 18.9307), abs=1e-4
    )
    assert exploitability(highest, ranks="8765").exploitability == pytest.approx(10.0273, abs=1e-4)


def test_a_best_response_takes_the_exploitability_in_real_deals():
    found, response = exploitability("greedy", ranks="5678"), exact_response("greedy", "5678")
    assert exact_margin(response, "greedy", "5678") == pytest.approx(found.exploitability, abs=1e-4)
    played = evaluate(response, "greedy", 40_000, ranks="5678", cores=1)
    half_width = np.ptp(played.ci95) / 2
    assert half_width < 0.1 and played.margin == pytest.approx(found.exploitability, abs=1.5 * half_width)
    assert (played.as_pone, played.as_dealer) == pytest.approx(
        (found.pone_response, found.dealer_response), abs=0.25
    )


@pytest.mark.parametrize("ranks", ["5678", "A9JK"])
def test_the_environment_gives_only_observations_that_are_asked_about_and_the_exact_returns(ranks):
    asked = set()

    def noting(observation, mask):
        asked.update(map(bytes, observation))
        return erratic(observation, mask)

    value = exploitability(noting, ranks=ranks).value
    env, rng = BatchEnv(4000, ranks=ranks), np.random.default_rng(0)
    step, returns = env.reset(seed=0), []
    for _ in range(3 * 12):  # Every deal has four discards and eight cards laid.
        choosing = step.action_mask.reshape(-1, 13, 4).any(axis=2).sum(axis=1) > 1
        assert asked.issuperset(map(bytes, step.observation[choosing]))
        dealers = env.state()[:, at.DEALER].copy()
        step = env.step(sample_categorical(erratic(step.observation, step.action_mask), rng.random(4000)))
        returns.append(step.rewards[np.arange(4000), dealers])
    returns = np.reshape(returns, (3, 12, -1)).sum(axis=1)
    assert returns.mean() == pytest.approx(value, abs=3.3 * returns.std() / np.sqrt(returns.size))


def test_a_mixture_is_measured_as_one_member_drawn_for_each_deal():
    members, weights = [lowest, "greedy"], [1, 3]
    each = [exact_margin(member, highest, "5678") for member in members]
    found = exact_margin(mixture(members, weights), highest, "5678")
    assert found == pytest.approx(np.average(each, weights=weights), abs=1e-4)


def test_a_solution_plays_the_same_a_card_at_a_time(solved):
    agent = StrategyAgent.of(game_of("5678"), solved.strategy, "solution")
    found = exploitability(lambda observation, mask: agent.policy(observation, mask), ranks="5678")
    assert found.exploitability == pytest.approx(solved.exploitability, abs=1e-5)


def test_the_solution_file_is_an_agent(crib, tmp_path):
    words = "solve", "--ranks", "5678", "--out", "new/5678", "--tolerance", 0.05
    solved = crib(*words, "--json").json()
    found = crib("exploitability", "new/5678", "--ranks", "5678", "--json").json()
    assert 0.001 < solved["exploitability"] < 0.05
    assert [found[key] for key in ("exploitability", "value")] == pytest.approx(
        [solved[key] for key in ("exploitability", "value")], abs=1e-5
    )
    (result,) = crib("eval", "new/5678", "random", "--ranks", "5678", "--games", 400, "--json").json()[
        "results"
    ]
    assert 0 < result["ci95"][0] < result["margin"]
    assert (
        f"{result['margin']:+.2f}"
        in crib("eval", "new/5678", "random", "--ranks", "5678", "--games", 400).out
    )

    assert "already exists" in crib(*words).err
    for other_game in ((), ("--ranks", "A234"), ("--players", 3)):
        assert "plays only the short deck 5678" in crib("eval", "new/5678", "random", *other_game).err
    saved = (tmp_path / "new/5678").read_bytes()
    (tmp_path / "damaged").write_bytes(saved[:-1] + bytes([saved[-1] ^ 1]))
    assert "damaged" in crib("eval", "damaged", "--ranks", "5678").err


def test_a_stored_solution_opens(tmp_path):
    """The sample holds the best response to `lowest`, which packs far smaller than an equilibrium."""
    sample = Path(__file__).parents[1] / "samples" / "solution-v1.safetensors.gz"
    (tmp_path / "solution").write_bytes(gzip.decompress(sample.read_bytes()))
    assert exact_margin(tmp_path / "solution", lowest, "5678") == pytest.approx(8.51, abs=1e-4)


def test_margins_are_compared_deal_by_deal():
    first, second = (evaluate(agent, "greedy", 2000, ranks="A234") for agent in ("expected", "guide"))
    found = compare(first, second)
    assert found.difference == pytest.approx(first.margin - second.margin) and "points a deal" in str(found)
    assert np.ptp(found.ci95) < np.hypot(np.ptp(first.ci95), np.ptp(second.ci95))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("solve --ranks A234567", "the limit is 6 ranks"),
        ("exploitability greedy --ranks A23456789TJQK", "the limit is 6 ranks"),
        ("solve --ranks 5678 --tolerance 0", "at least 0.0001"),
        ("solve --ranks 5678 --tolerance nan", "at least 0.0001"),
        ("solve --ranks 5678 --out .", "is a folder"),
        ("eval greedy --ranks 5678 --target 61", "leave out players and target"),
    ],
)
def test_refusals(words, cause, crib):
    ran = crib(*words.split())
    assert ran.status == 2 and cause in ran.err


def test_an_agent_that_remembers_has_no_exploitability():
    class Remembers:
        def new_game(self, seed):
            return lowest

    with pytest.raises(BadInput, match="remembers its game"):
        exploitability(Remembers(), ranks="5678")


def test_the_solver_is_less_exploitable_than_the_network_that_it_starts_from(tmp_path):
    sample = Path(__file__).parents[1] / "samples/short-deck-network.safetensors.gz"
    (file := tmp_path / "short.safetensors").write_bytes(gzip.decompress(sample.read_bytes()))
    network, solver = (exploitability(spec, ranks="5678") for spec in (file, f"solver:{file}"))
    assert solver.pegging < 0.05 < network.pegging and solver.exploitability < network.exploitability
    with pytest.raises(BadInput, match="add --ranks 5678"):
        evaluate(f"solver:{file}", "greedy", 2)


def test_the_solver_leaves_a_deck_that_is_too_large_to_solve_to_its_network():
    assert evaluate("solver", "greedy", 200, ranks="A234567").margin > 0
