import dataclasses
from collections import Counter

import numpy as np
import pytest

from crib_agents import load, mixture
from crib_agents.agent import Agent
from crib_env import BadInput
from crib_env import layout as at
from crib_env.deck.cards import parse_ranks
from crib_env.engine import dealing
from crib_env.engine.game import Game
from crib_env.kernels.devices import Cpu
from crib_env.kernels.rng import mix, seed_key
from crib_training.arena import evaluate
from crib_training.arena.evaluation import blocks_of
from crib_training.arena.matches import Match


def one_by_one(agents, sets, seed, players, target):
    """The same match, a game and a card at a time. Yields the agent's side, the scores and the tallies."""
    sides = 3 if players == 3 else 2
    for number in range(sets):
        for own in range(sides):
            game, tally = Game(players, target), Counter()
            game.key = mix(seed_key(seed, "arena"), number)
            dealing.start_game(game.state, players, target, game.key)
            while not game.over:
                events, far_out = [], target - max(game.scores) >= 35
                while not game.deal_over:
                    move = agents[game.turn % sides != own].choose(game.view(game.turn)[np.newaxis])[0]
                    events += game.play(move[0])
                for side in range(sides) if far_out else ():
                    who = side == own, "dealer" if side == game.dealer % sides else "pone"
                    tally[*who, "deals"] += 1
                    for event in (event for event in events if event.seat % sides == side):
                        tally[*who, event.kind if event.kind in ("hand", "crib") else "play"] += event.points
                if not game.over:
                    game.next_deal()
            yield own, game.scores[:sides], tally


@pytest.mark.parametrize(("players", "target"), [(2, 121), (2, 61), (3, 121), (4, 121)])
def test_every_figure_agrees_with_games_played_one_by_one(players, target):
    agents, sides = [load("guide"), load("greedy")], 3 if players == 3 else 2
    games = list(one_by_one(agents, 30 // sides, 7, players, target))
    result = evaluate(*agents, 30, 7, players, target, adjust=False)

    def stake(score):
        return 0 if score == target else 1 + (score <= target - 31) + (target == 121 and score <= 60)

    own = np.array([stake(scores[side]) for side, scores, _ in games])
    pot = np.array([[stake(score) for score in scores] for _, scores, _ in games])
    assert (result.games, result.wins) == (30, sum(own == 0))
    assert result.win_rate == pytest.approx(np.mean(own == 0))
    assert result.skunked == np.mean(own > 1)
    assert result.skunks == np.mean((own == 0) & (pot.max(axis=1) > 1))
    assert result.game_points == pytest.approx(np.where(own, -own, pot.sum(axis=1)).mean() / (sides - 1))
    tally = sum((tally for *_, tally in games), Counter())
    for entry in ("play", "hand", "crib"):
        a_deal = {}
        for is_agent, averages in ((True, result.agent_averages), (False, result.opponent_averages)):
            for role in ("pone", "dealer"):
                a_deal[is_agent, role] = tally[is_agent, role, entry] / tally[is_agent, role, "deals"]
                assert getattr(getattr(averages, role), entry) == pytest.approx(a_deal[is_agent, role])
        roles = ["dealer"] + ["pone"] * (sides - 1)
        gained = np.mean([a_deal[True, role] - a_deal[False, role] for role in roles])
        assert getattr(result.points_gained, entry) == pytest.approx(gained)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_an_agent_against_itself_is_exactly_even(players):
    result = evaluate("expected", "expected", 120, players=players)
    even = 1 / 3 if players == 3 else 1 / 2
    assert (result.win_rate, result.adjusted.win_rate) == pytest.approx((even, even), abs=1e-6)
    assert result.game_points == pytest.approx(0)
    assert result.ci95[0] < even < result.ci95[1]


def test_the_seed_decides_the_result_and_the_cores_do_not():
    one, three = (evaluate("random", "greedy", 400, seed=1, cores=cores) for cores in (1, 3))
    assert one == three
    assert dataclasses.replace(evaluate("random", "greedy", 400, seed=2), seed=1) != one


def test_another_device_gives_the_same_result():
    assert evaluate("expected", "greedy", 400, device=Cpu()) == evaluate("expected", "greedy", 400)


def test_games_are_rounded_up_to_whole_sets_and_all_reported():
    ended = []
    assert evaluate("greedy", "random", 100, players=3, adjust=False, on_games=ended.append).games == 102
    assert sum(ended) == 102


def test_an_agent_sees_only_its_own_cards_and_real_choices():
    class Watcher(Agent):
        def choose(self, views):
            hands = views[:, at.HANDS : at.PLAYS].reshape(-1, at.MAX_SEATS, at.MAX_DEALT)
            for view, seats in zip(views, hands, strict=True):
                others = np.delete(seats, view[at.TURN], axis=0)
                assert set(others.ravel()) <= {at.NONE, *view[at.PLAYS : at.PLAYED_BY]}
                assert view[at.PHASE] == at.PLAYING or view[at.STARTER] == at.NONE
                assert view[at.HELD + view[at.TURN]] > 1
            return load("greedy").choose(views)

    assert evaluate(Watcher(), "greedy", 6, players=3, adjust=False).wins == 2


def test_a_fault_stops_the_other_threads():
    ended = []

    def fail_once(games):
        ended.append(games)
        if len(ended) == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate("greedy", "random", 1_000_000, adjust=False, cores=2, on_games=fail_once)
    assert sum(ended) < 200_000


@pytest.mark.parametrize(
    "settings",
    [
        {"games": 0},
        {"games": 1.5},
        {"games": 10**12},
        {"players": 5},
        {"target": 100},
        {"cores": 0},
        {"seed": "a"},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(BadInput, match=next(iter(settings))):
        evaluate("greedy", "random", **settings)


def test_the_solver_plays_a_set_at_a_time_so_that_a_match_shows_progress_and_can_be_stopped():
    for slow in (load("solver"), load("responder:solver"), mixture(["guide", "solver"])):
        assert blocks_of(Match(load("greedy"), slow), 6) == [range(0, 1), range(1, 2), range(2, 3)]
    assert blocks_of(Match(load("greedy"), mixture(["guide", "net"])), 6) == [range(3)]
    assert blocks_of(Match(load("greedy"), load("solver"), ranks=parse_ranks("5678")), 6) == [range(3)]
