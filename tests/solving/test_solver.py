import functools
import itertools
import pickle

import numpy as np
import pytest

from crib_agents import load
from crib_agents.core.keeps import ask_keeps, discard_view
from crib_agents.core.probs import option_moves
from crib_agents.core.public_pegging import DEALER, PONE
from crib_agents.core.rank_sets import MOST_HANDS, cards_at, ways_to_deal
from crib_agents.search import SearchAgent
from crib_agents.search.evaluation import leaves_of
from crib_agents.search.response import Pegging, best_response
from crib_agents.solving import cfr, tree
from crib_agents.solving.model import Opening, holding, openings_of, orders_alike
from crib_agents.solving.solver import SolverAgent, solution_of
from crib_env import BadInput, Game, View
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.views import mover_views
from crib_env.formats.position import Position


@pytest.fixture(scope="module")
def solver():
    return load("solver")


def test_cfr_solves_a_game_whose_answer_is_known():
    """Rock, paper, scissors in which a win with rock counts double: paper is then played half of the time."""
    payoffs = np.float32([[0, -1, 2], [1, 0, -1], [-2, 1, 0]])
    nodes, panels = np.int32([[0, 2, 5, 0, 0, 1], [1, 5, 8, 1, 0, 1]]), np.int32([[0, 2, 3, 5, 3, 0]])
    game = cfr.Game(nodes, np.zeros(8, np.uint16), panels, payoffs.ravel(), np.ones(2, np.float32))
    assert cfr.solve(game, 2000).probs[2:] == pytest.approx([0.25, 0.5, 0.25] * 2, abs=0.005)


def test_the_largest_tree_has_room_to_spare(solver):
    game = solver.model.game(Opening(80, 80, 12, 0, 1))
    assert max(len(game.nodes), len(game.blocks)) < tree.MOST_NODES / 2
    assert len(game.hands) < tree.MOST_SEQUENCES / 1.4 and len(game.payoffs) < tree.MOST_PAYOFFS


@functools.cache
def usual_keeps(model, seat):
    return ask_keeps(model.net.choose, discard_view((41, 41), DEALER, seat), 20_000, seat)


def dealt(model, opening, seat, count, rng):
    """Hands, with their throws, that the seat could have opened with, as often as its range has them."""
    keeps = usual_keeps(model, seat)
    hands, weights = holding(opening.reply if seat == DEALER else opening.lead), np.zeros(MOST_HANDS)
    weights[hands] = model.range_of(opening, seat) * orders_alike()[hands] * ways_to_deal(at.KEPT)[hands]
    odds = weights[keeps.numbers] / np.bincount(keeps.numbers)[keeps.numbers]
    return keeps.cards[rng.choice(len(odds), count, p=odds / odds.sum())]


def opened(model, opening, seat, rng):
    """One hand of a seat after the opening, against hands that the model has for the other."""
    scores = 121 - opening.pone_need, 121 - opening.dealer_need
    (own,), others = dealt(model, opening, seat, 1, rng), dealt(model, opening, 1 - seat, 6000, rng)
    starter = next(card for card in range(4 * opening.starter, 52) if card not in own)
    others = others[~np.isin(others, [*own, starter]).any(axis=1)]
    states = np.repeat(discard_view(scores, DEALER, PONE)[None], len(others), axis=0)
    states[:, [at.PHASE, at.VIEWER, at.STARTER, at.HELD, at.HELD + 1]] = at.PLAYING, at.NONE, starter, 4, 4
    cards_at(states, seat)[:], cards_at(states, 1 - seat)[:] = own, others
    for state in states:
        for mover, rank in enumerate(opening[3:]):
            rules.move(state, next(card for card in state[rules.hand_at(mover) :] if card // 4 == rank))
    return states


@pytest.mark.parametrize("opening", [Opening(70, 75, 5, 3, 8), Opening(13, 10, 1, 6, 7)])
@pytest.mark.slow
def test_a_response_by_the_real_rules_takes_little_from_a_solved_play(solver, opening):
    rng, leaves, taken = np.random.default_rng(0), leaves_of(solver.model.net), {}
    hands = [(seat, opened(solver.model, opening, seat, rng)) for seat in (PONE, DEALER) * 6]
    for agent in (solver, load("expected")):
        gains = []
        for seat, states in hands:
            pegging = Pegging(seat, agent.odds, functools.partial(leaves.of, seats=seat), agent.odds, 64)
            gains.append(
                best_response(pegging, states, np.ones(len(states)) / len(states)).decisions.gains.sum()
            )
        taken[agent.name] = np.mean(gains)
    assert taken["solver"] < taken["expected"] / 5


def test_a_solve_leaves_little_to_take_within_its_model(solver):
    game = solver.model.game(Opening(40, 45, 9, 2, 9))

    def gap(iterations):
        strategy = cfr.solve(game, iterations)
        return sum(cfr.value_of(game, strategy, seat, responding=True) for seat in (PONE, DEALER))

    assert 0 < gap(solver.iterations) < gap(0) / 100


@pytest.mark.slow
def test_it_plays_a_whole_game_from_the_opening_that_it_saw(solver):
    game, player = Game(target=61, seed=4), solver.seeded(0)
    while not game.over:
        views = mover_views(game.state[None])
        seen = View(views[0])
        if not seen.plays:
            needs = [61 - seen.scores[1 - seen.dealer], 61 - seen.scores[seen.dealer]]
        if len(seen.plays) >= 2:
            assert openings_of(views)[0].tolist() == [
                *needs,
                seen.starter // 4,
                *(card // 4 for _, card in seen.plays[:2]),
            ]
        odds = player.odds(views)
        assert odds.sum() == pytest.approx(1) and not odds[option_moves(views)[:, :, 0] == at.NONE].any()
        game.play(int(player.choose(views)[0, 0]))
        if game.deal_over and not game.over:
            game.next_deal()


def test_its_odds_do_not_depend_on_what_else_it_has_been_asked(solver):
    """It keeps solutions between calls, so this is the way by which hidden cards could reach a move."""
    opening = Opening(70, 75, 5, 3, 8)
    states = opened(solver.model, opening, DEALER, np.random.default_rng(1))[:50]
    views = mover_views(states)
    together = solver.odds(views)
    assert len(np.unique(together, axis=0)) > 3
    solution_of.cache_clear()
    fresh = pickle.loads(pickle.dumps(solver))
    assert np.array_equal(np.concatenate([fresh.odds(view[None]) for view in views[::-1]])[::-1], together)


def test_it_mixes_by_its_seed_and_only_two_handed(solver):
    game = Game(seed=1)
    for _ in range(4):
        game.play(game.legal_cards()[0])
    views = np.repeat(game.view(game.turn)[None], 300, axis=0)
    draws = [solver.seeded(seed).choose(views) for seed in (1, 1, 2)]
    assert [np.array_equal(*pair) for pair in itertools.pairwise(draws)] == [True, False]
    with pytest.raises(BadInput, match="two-handed only"):
        solver.choose(Game(3).view(Game(3).turn)[None])


def test_it_takes_thirty_one_after_cards_and_at_scores_that_it_would_never_reach(solver):
    plays = [(0, "5H"), (1, "KD"), (0, "6S"), (1, "4C")]
    position = Position(
        seat=0, dealer=1, scores=(0, 0), hand="2C 6D", discards="9C QD", starter="8S", plays=plays
    )
    assert solver.odds(position.to_view()[None])[0, 1] > 0.95


def test_it_and_the_search_take_net_as_it_is_loaded():
    views = Game(seed=1).view(Game(seed=1).turn)[None]
    assert np.array_equal(SolverAgent(load("net")).choose(views), SolverAgent().choose(views))
    assert np.array_equal(SearchAgent(20, load("net")).choose(views), SearchAgent(20).choose(views))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"network": load("net-skunk")}, "the solver is only for two players who play to win"),
        ({"network": load("greedy")}, "takes a value network.*greedy"),
        ({"iterations": 0}, "iterations must be from 1"),
        ({"temperature": 0}, "temperature"),
    ],
)
def test_settings_that_it_cannot_solve_with_are_refused(settings, cause):
    with pytest.raises(BadInput, match=cause):
        SolverAgent(**settings).check_players(2)
