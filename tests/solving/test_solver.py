import functools
import itertools
import math
import pickle
import queue
import threading
import time

import numpy as np
import pytest

from crib_agents import load
from crib_agents.core.keeps import ask_keeps, discard_view
from crib_agents.core.probs import option_moves
from crib_agents.core.public_pegging import DEALER, PONE, before_the_lead, lay
from crib_agents.core.rank_sets import MOST_HANDS, cards_at
from crib_agents.network.lookahead import LEADING
from crib_agents.search import SearchAgent
from crib_agents.search.evaluation import leaves_of
from crib_agents.search.response import Pegging, best_response
from crib_agents.solving import cfr, tree
from crib_agents.solving.model import Endgame, Opening, game_after, holding, openings_of
from crib_agents.solving.priors import Start, ways_in_order
from crib_agents.solving.solver import SolverAgent
from crib_agents.solving.whole_play import WholePlay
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
    moves = slice(2, 5), slice(5, 8)

    def pay(seat, now):
        now.values[moves[seat]] += payoffs @ now.reach[moves[1 - seat]]

    nodes = np.int32([[0, 2, 5, 0, 0, 1], [1, 5, 8, 1, 0, 1]])
    game = cfr.Game(cfr.Tree(nodes, np.zeros(8, np.uint16)), pay, np.ones((2, cfr.BUCKETS), np.float32))
    assert cfr.solve(game, 2000).probs[2:, 0] == pytest.approx([0.25, 0.5, 0.25] * 2, abs=0.005)


def test_every_tree_has_room_to_spare():
    for lead, reply in np.ndindex(13, 13):
        built = tree.build(lay(lay(before_the_lead(80, 80), lead), reply), (12, lead, reply))
        sizes = len(built.nodes), len(built.hands), len(built.leaves)
        assert (1.5 * np.array(sizes) < (tree.MOST_NODES, tree.MOST_SEQUENCES, tree.MOST_LEAVES)).all()


@functools.cache
def usual_keeps(model, seat):
    return ask_keeps(model.net.choose, discard_view((41, 41), DEALER, seat), 20_000, seat)


def dealt(model, opening, seat, count, rng):
    """Hands, with their throws, that the seat could have opened with, as often as its range has them."""
    keeps = usual_keeps(model, seat)
    (hands, _), weights = holding(opening.reply if seat == DEALER else opening.lead), np.zeros(MOST_HANDS)
    weights[hands] = model.range_of(opening, seat).sum(axis=1) * ways_in_order(opening.start.starter)[hands]
    odds = weights[keeps.numbers] / np.bincount(keeps.numbers)[keeps.numbers]
    return keeps.cards[rng.choice(len(odds), count, p=odds / odds.sum())]


def opened(model, opening, seat, rng):
    """One hand of a seat after the opening, against hands that the model has for the other."""
    scores = 121 - opening.start.pone_need, 121 - opening.start.dealer_need
    (own,), others = dealt(model, opening, seat, 1, rng), dealt(model, opening, 1 - seat, 6000, rng)
    starter = next(card for card in range(4 * opening.start.starter, 52) if card not in own)
    others = others[~np.isin(others, [*own, starter]).any(axis=1)]
    states = np.repeat(discard_view(scores, DEALER, PONE)[None], len(others), axis=0)
    states[:, [at.PHASE, at.VIEWER, at.STARTER, at.HELD, at.HELD + 1]] = at.PLAYING, at.NONE, starter, 4, 4
    cards_at(states, seat)[:], cards_at(states, 1 - seat)[:] = own, others
    for state in states:
        for mover, rank in enumerate(opening[1:]):
            rules.move(state, next(card for card in state[rules.hand_at(mover) :] if card // 4 == rank))
    return states


@pytest.mark.parametrize("opening", [Opening(Start(70, 75, 5), 3, 8), Opening(Start(13, 10, 1), 6, 7)])
@pytest.mark.slow
def test_a_response_by_the_real_rules_takes_little_from_a_solved_play(opening):
    solver = SolverAgent(endgame=Endgame(first_cards=0))  # The hands are dealt from the opener's ranges.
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
    assert taken["solver"] < taken["expected"] / 10


def test_a_solve_leaves_little_to_take_within_its_model(solver):
    opening = Opening(Start(40, 45, 9), 2, 9)
    ranges = np.concatenate([solver.model.range_of(opening, seat) for seat in (PONE, DEALER)])
    game = game_after(opening, solver.model.prior(opening.start).stakes(), ranges)

    def gap(iterations):
        strategy = cfr.solve(game, iterations)
        return sum(cfr.value_of(game, strategy, seat, responding=True) for seat in (PONE, DEALER))

    assert 0 < gap(solver.iterations) < gap(0) / 100


@pytest.mark.slow
def test_it_plays_a_whole_game_from_the_opening_that_it_saw():
    game, player = Game(target=61, seed=4), SolverAgent(endgame=Endgame(first_cards=8))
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
    opening = Opening(Start(70, 75, 5), 3, 8)
    states = opened(solver.model, opening, DEALER, np.random.default_rng(1))[:50]
    views = mover_views(states)
    together = solver.odds(views)
    assert len(np.unique(together, axis=0)) > 3
    fresh = pickle.loads(pickle.dumps(solver))
    assert np.array_equal(np.concatenate([fresh.odds(view[None]) for view in views[::-1]])[::-1], together)


def before_a_late_lead(dealers=(1, 21, 25, 29, 45, 49)):
    state = discard_view((108, 104), DEALER, PONE)
    state[[at.PHASE, at.VIEWER, at.STARTER, at.HELD, at.HELD + 1]] = at.PLAYING, at.NONE, 30, 4, 4
    cards_at(state[None], PONE)[:] = 4, 12, 16, 40, 33, 50
    cards_at(state[None], DEALER)[:] = dealers
    game = Game()
    game.state[:] = state
    return game


@pytest.mark.slow
def test_near_the_end_no_card_turns_on_hidden_cards_or_on_how_many_cores_there_are(solver, monkeypatch):
    def views_with(others):
        """At pone's lead, the dealer's reply and pone's next card."""
        state = before_a_late_lead(others).state
        views = []
        for card in (12, 25, 4):
            views.append(mover_views(state[None])[0])
            rules.move(state, card)
        return np.array(views)

    def odds_with(others):
        fresh = solver.seeded(0)
        return np.concatenate([fresh.odds(view[None]) for view in views_with(others)])

    first = odds_with([1, 21, 25, 29, 45, 49])
    monkeypatch.setattr("crib_agents.solving.solutions.usable_cores", lambda: 3)
    assert np.array_equal(first[::2], odds_with([17, 18, 25, 41, 2, 9])[::2])
    assert not np.allclose(
        first[0], solver.model.opener.odds(views_with([1, 21, 25, 29, 45, 49])[:1]), atol=0.01
    )


@pytest.mark.slow
def test_pondering_starts_each_solve_a_card_early_and_none_is_done_twice(solver, monkeypatch):
    solves = queue.SimpleQueue()

    def solve(_, probs, effort, leads=None):
        solves.put((threading.current_thread(), leads))
        time.sleep(0.2)  # The move comes while this runs.
        return probs

    monkeypatch.setattr(WholePlay, "solve", solve)
    game = before_a_late_lead()
    pone, dealer = solver.seeded(0), solver.seeded(0)

    dealer.ponder(game.view(DEALER))
    ahead, leads = solves.get(timeout=120)
    assert ahead is not threading.current_thread() and leads is None
    game.play(12)
    pondered = dealer.odds(game.view(DEALER)[None])
    assert solves.get_nowait() == (threading.current_thread(), [3]) and solves.empty()
    ahead.join()

    pone.ponder(game.view(PONE))
    assert [solves.get(timeout=120)[1] for _ in range(2)] == [None, [3]]
    assert np.array_equal(pone.odds(game.view(DEALER)[None]), pondered) and solves.empty()


@pytest.mark.slow
def test_a_move_with_a_time_limit_ends_the_solve_that_pondering_began(solver, monkeypatch):
    due_at_first = queue.SimpleQueue()

    def solve(play, probs, effort, leads=(LEADING,)):
        due_at_first.put(play._is_due(leads[0]))
        give_up = time.monotonic() + 60
        while not play._is_due(leads[0]):
            assert time.monotonic() < give_up
            time.sleep(0.01)
        return probs

    monkeypatch.setattr(WholePlay, "solve", solve)
    game = before_a_late_lead()
    dealer = solver.seeded(0)
    dealer.time_limit = 0.1
    dealer.ponder(game.view(DEALER))
    assert not due_at_first.get(timeout=120)
    game.play(12)
    assert dealer.odds(game.view(DEALER)[None]).sum() == pytest.approx(1)
    assert due_at_first.qsize() == 1 and solver.time_limit == math.inf


def test_it_keeps_a_whole_batch_of_deals_but_not_a_long_evening_of_them(solver):
    player = solver.seeded(0)
    starts = [Start(70 + number, 70, 0) for number in range(20)]
    first = player._solutions_at(starts[:1])
    for start in starts:
        player._solutions_at([start])
    assert player._solutions_at(starts[:1]) != first
    assert player._solutions_at(starts) == player._solutions_at(starts)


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
    assert np.array_equal(load("solver:net").choose(views), SolverAgent().choose(views))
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
