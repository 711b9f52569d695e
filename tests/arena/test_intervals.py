import itertools
import math

import numpy as np
import pytest

from crib_agents.analysis import win_chances
from crib_training.arena import evaluate
from crib_training.arena.intervals import mean_interval, rate_interval
from crib_training.arena.ratings import ELO, fit_ratings


def exact_coverage(sets, lost, won):
    """How often the interval holds the truth, given the chances that both games of a pair are lost or won."""
    split, truth, held = 1 - lost - won, (1 + won - lost) / 2, 0.0
    for wins in range(sets + 1):
        for losses in range(sets + 1 - wins):
            counts = losses, sets - wins - losses, wins
            ways = math.comb(sets, wins) * math.comb(sets - wins, losses)
            if (chance := ways * lost**losses * split ** counts[1] * won**wins) > 1e-7:
                low, high = rate_interval(np.repeat([0, 0.5, 1], counts), 2)[1]
                held += chance * (low <= truth <= high)
    return held


@pytest.mark.parametrize(("lost", "won"), [(0.06, 0.14), (0.05, 0.25), (0.25, 0.25), (0.01, 0.8)])
def test_intervals_hold_the_truth_95_times_in_100(lost, won):
    assert 0.935 < exact_coverage(100, lost, won) < 0.965


@pytest.mark.parametrize("sets", [1, 3, 10, 30, 100])
def test_intervals_stay_honest_with_few_games_and_at_the_extremes(sets):
    for lost, won in [(0.06, 0.14), (0.01, 0.02), (0.0002, 0.98), (0.98, 0.0002), (0.0, 0.998), (0.01, 0.8)]:
        assert exact_coverage(sets, lost, won) > 0.9, (lost, won)


def test_a_clean_sweep_gets_wilsons_interval():
    rate, (low, high) = rate_interval(np.ones(50), 2)
    assert (rate, high) == (1, 1) and low == pytest.approx(0.961, abs=0.001)


@pytest.mark.parametrize(("sets", "t"), [(1, 4.3027), (2, 3.1824), (9, 2.2281), (999, 1.9623)])
def test_few_sets_get_students_t_itself(sets, t):
    # Sets that all agree have the spread of the two ordinary ones that are added.
    assert mean_interval(np.zeros(sets))[1][1] == pytest.approx(
        t * math.sqrt(2 / (sets + 1) / sets), rel=1e-4
    )


@pytest.mark.parametrize(
    ("players", "target", "least", "most"), [(2, 121, -3, 3), (2, 61, -2, 2), (3, 121, -1.5, 3)]
)
def test_an_interval_of_game_points_stops_at_what_is_possible(players, target, least, most):
    won, lost = (
        evaluate(*pair, 1, players=players, target=target, adjust=False).game_points_ci95
        for pair in (("net", "random"), ("random", "net"))
    )
    assert (lost[0], won[1]) == (least, most)


def test_a_chance_is_never_under_zero():
    chances = [win_chances(list(scores), 0) for scores in itertools.product(range(0, 121, 10), repeat=3)]
    assert 0 <= np.min(chances) <= np.max(chances) <= 1


def test_ratings_recover_the_strengths_and_their_intervals_hold():
    draw, strengths, held = np.random.default_rng(0), np.array([0.4, 0.0, -0.3, 1.5]), []
    for _ in range(150):
        cards = draw.random((200, 2))  # the same for every pair, as in a tournament
        shares = {
            (a, b): (cards < 1 / (1 + math.exp(strengths[b] - strengths[a]))).mean(axis=1)
            for a in range(4)
            for b in range(a + 1, 4)
        }
        ratings, reaches = fit_ratings(shares, anchor=1)
        held += list(np.delete(abs(ratings - ELO * strengths) <= reaches, 1))
    assert ratings[1] == reaches[1] == 0
    assert 0.91 < np.mean(held) < 0.99


def test_a_clean_sweep_gets_a_finite_rating():
    ratings, reaches = fit_ratings({(0, 1): np.ones(500), (0, 2): np.ones(500), (1, 2): np.full(500, 0.5)}, 2)
    assert 1000 < ratings[0] < 1500 and 100 < reaches[0] < 500 and ratings[1] == pytest.approx(0, abs=1e-6)
