import numpy as np
import pytest

from crib_agents import load
from crib_agents.core.win_table import WinTable, table_shape
from crib_env import layout as at
from crib_env.engine import reading
from crib_env.engine.views import mover_views
from crib_training.arena import evaluate
from crib_training.arena.evaluation import play_match
from crib_training.arena.intervals import rate_interval
from crib_training.arena.luck import LuckMeter, without_luck
from crib_training.arena.luck.hindsight import Hindsight
from crib_training.arena.matches import Match, play_sets
from crib_training.arena.results import win_shares


def wrong_table(players):
    """It says that a lead is bad, and more so for some sides, so that nothing cancels by symmetry."""
    needs = np.indices(table_shape(players)) / table_shape(players)[0]
    return WinTable((needs[0] ** 2 - needs[1] * needs[3] * 50).astype(np.float32))


def assert_averages_zero(luck):
    assert (luck.std(axis=0) > 0.001).all()
    assert (abs(luck.mean(axis=0)) < 3.3 * luck.std(axis=0) / np.sqrt(len(luck))).all()


@pytest.mark.parametrize(("players", "target"), [(2, 121), (2, 61), (3, 61), (4, 121)])
def test_luck_averages_zero_even_with_a_wrong_table(players, target):
    match, sets = Match(load("guide"), load("random"), 3, players, target), range(100, 1100)
    meter = LuckMeter(match, 20_000, load("greedy"), wrong_table(players))
    assert_averages_zero(meter.measure(sets, play_sets(match, sets)))


@pytest.mark.parametrize("players", [2, 3, 4])
def test_thorough_luck_averages_zero_too(players):
    match, sets = Match(load("guide"), load("greedy"), 3, players, 61), range(100, 190)
    meter = LuckMeter(match, 2000, load("greedy"), wrong_table(players))
    assert_averages_zero(meter.measure_thoroughly(sets, play_sets(match, sets)))


def test_independent_games_each_have_the_luck_of_their_own_cards():
    match, sets = Match(load("expected"), load("greedy"), 3, 2, 61, independent=True), range(100, 400)
    meter, sheet = LuckMeter(match, 600, load("greedy"), load("net").network(2).table), play_sets(match, sets)
    luck = meter.measure(sets, sheet)
    assert_averages_zero(luck)
    assert np.corrcoef(luck[:, 0], win_shares(sheet.scores, match))[0, 1] > 0.6
    thorough = meter.measure_thoroughly(few := range(100, 130), play_sets(match, few))
    assert np.corrcoef(thorough[:, 0], luck[:30, 0])[0, 1] > 0.9


def test_imagined_hands_are_those_that_the_opponent_would_have_played_so():
    # `greedy` lays its high cards first, so what it still holds is lower than a careless guess.
    asked = []

    class Spy(Hindsight):
        def _worlds(self, real, keys, other):
            moments, draws, states = super()._worlds(real, keys, other)
            if other:
                assert np.array_equal(mover_views(states), mover_views(real)[moments])
                hidden = np.array([sum(reading.hand(state, 1 - state[at.TURN])) for state in states], float)
                asked.extend(hidden[draws == 0] - np.bincount(moments, hidden) / np.bincount(moments))
            return moments, draws, states

    match, sets = Match(load("guide"), load("greedy"), 4, 2, 61), range(40)
    meter = LuckMeter(match, 80, load("greedy"), wrong_table(2))
    meter._hindsight = Spy(load("greedy"), wrong_table(2))
    meter.measure_thoroughly(sets, play_sets(match, sets))
    assert len(asked) > 200
    assert_averages_zero(np.array(asked))


@pytest.mark.slow
def test_being_thorough_saves_more_games():
    usual, thorough = (evaluate("net", "expected", 80, target=61, thorough=flag) for flag in (False, True))
    assert thorough.adjusted.worth_games > usual.adjusted.worth_games > usual.games


def test_a_sets_own_result_does_not_choose_its_weights():
    draw = np.random.default_rng(0)
    luck, shares = draw.normal(size=(12, 2)), draw.random(12)
    changed = shares + 5 * (np.arange(12) == 4)
    assert without_luck(changed, luck)[4] == pytest.approx(without_luck(shares, luck)[4] + 5)


@pytest.mark.slow
def test_short_matches_are_unbiased_and_their_intervals_hold():
    agents = load("expected"), load("greedy")
    truth = evaluate(*agents, 30_000, seed=1, adjust=False, cores=1).win_rate
    match = Match(*agents, seed=2)
    played = play_match(match, 6_000, cores=1)
    raw = win_shares(played.scores, match)
    for shares in (raw, played.adjusted):
        assert abs(shares.mean() - truth) < 3.3 * shares.std() / np.sqrt(len(shares))
        intervals = [rate_interval(short, 2)[1] for short in shares.reshape(-1, 30)]
        assert 0.92 <= np.mean([low <= truth <= high for low, high in intervals]) <= 0.99
    assert played.adjusted.var() < 0.75 * raw.var()


@pytest.mark.parametrize("players", [3, 4])
def test_adjusting_saves_games_at_larger_tables(players):
    result = evaluate("guide", "greedy", 600, players=players)
    assert result.adjusted.worth_games > 1.1 * result.games
    assert result.ci95[0] < result.adjusted.win_rate < result.ci95[1]


@pytest.mark.parametrize("games", [1, 4, 6, 40])
def test_a_tiny_or_lopsided_match_gets_a_sensible_estimate(games):
    adjusted = evaluate("expected", "random", games).adjusted
    assert 0 <= adjusted.ci95[0] < 0.97 < adjusted.ci95[1] <= 1
