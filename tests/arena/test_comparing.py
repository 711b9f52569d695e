import dataclasses

import numpy as np
import pytest

from crib_env import BadInput
from crib_training.arena import evaluate
from crib_training.arena.comparing import compare


@pytest.fixture(scope="module")
def result():
    return evaluate("expected", "greedy", 400, adjust=False)


def test_pairing_gives_the_difference_with_a_narrower_interval(result):
    other = evaluate("guide", "greedy", 400, adjust=False)
    assert np.mean(result.outcomes) == result.win_rate and len(result.outcomes) == 200
    assert "outcomes" not in result.as_json()
    found = compare(result, other)
    assert found.difference == pytest.approx(result.win_rate - other.win_rate)
    assert np.ptp(found.ci95) < np.hypot(np.ptp(result.ci95), np.ptp(other.ci95))
    assert compare(other, [result]).ci95 == pytest.approx((-found.ci95[1], -found.ci95[0]))
    assert compare(result, result).ci95 == pytest.approx((0, 0), abs=0.01)


@pytest.mark.parametrize(("seeds", "spread"), [(1, 0), (3, 0), (3, 0.05), (8, 0.05)])
def test_the_interval_holds_the_truth_whether_or_not_seeds_differ(result, seeds, spread):
    draw, held = np.random.default_rng(0), []
    for _ in range(400):
        cards = draw.random((200, 2))
        groups = [
            [
                dataclasses.replace(result, outcomes=tuple((luck < rate).mean(axis=1)))
                for rate in mean + spread * draw.normal(size=seeds)
                for luck in [np.where(draw.random((200, 2)) < 0.3, draw.random((200, 2)), cards)]
            ]
            for mean in (0.55, 0.5)
        ]
        low, high = compare(*groups).ci95
        held.append(low <= 0.05 <= high)
    assert 0.925 < np.mean(held) < 0.99


@pytest.mark.parametrize("change", [{"seed": 1}, {"opponent": "net"}, {"games": 2}])
def test_results_on_other_cards_are_not_paired(result, change):
    with pytest.raises(BadInput, match=f"the same {next(iter(change))}"):
        compare(result, [result, dataclasses.replace(result, **change)])


def test_a_users_agent_can_be_compared_with_ours_whatever_their_deals(result):
    unpaired = evaluate(lambda observation, mask: mask.argmax(axis=-1), "greedy", 400, adjust=False)
    found = compare(result, unpaired)
    assert found.difference == pytest.approx(result.win_rate - unpaired.win_rate)
    assert np.ptp(found.ci95) == pytest.approx(np.hypot(np.ptp(result.ci95), np.ptp(unpaired.ci95)), rel=0.2)


@pytest.mark.parametrize("wrong", ["net", [], 0.5])
def test_only_results_are_compared(result, wrong):
    with pytest.raises(BadInput, match="a result of evaluate"):
        compare(result, wrong)
