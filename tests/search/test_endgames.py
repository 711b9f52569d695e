"""The coach against brute force: every hidden card in every suit, through the rules and the plain count."""

import functools
import random
from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest

from crib_agents.analysis import analyze, win_chances
from crib_agents.core import options
from crib_agents.core.leaves import WIN
from crib_agents.core.probs import option_moves
from crib_agents.network.net import ShippedNet
from crib_agents.search.evaluation import leaves_of
from crib_agents.search.fallible import ordinary_player
from crib_agents.search.opponents import look_up
from crib_agents.search.posterior import sample_states
from crib_agents.search.rollouts import rollout_search
from crib_env import layout as at
from crib_env import score_hand
from crib_env.engine import reading, rules
from crib_env.engine.game import Game
from crib_env.engine.views import view_of

NETWORK = ShippedNet().network(2).trunk
MODEL = ordinary_player(NETWORK)


def endgames(count):
    """Random play from close scores, until the seat to move has a choice and the other holds one card."""
    for seed in range(10_000):
        game, draw = Game(seed=seed), random.Random(seed)
        game.state[at.SCORES : at.SCORES + 2] = draw.randint(110, 113), draw.randint(110, 113)
        start = game.state.copy()
        while not game.deal_over:
            ranks = {card // 4 for card in game.legal_cards()}
            if game.state[at.HELD + 1 - game.turn] == 1 and len(ranks) > 1 and not game.state[at.HEELS]:
                yield start, game
                if not (count := count - 1):
                    return
                break
            game.play(draw.choice(game.legal_cards()))


def brute_force(start, game):
    seat, other, state = game.turn, 1 - game.turn, game.state
    view, starter, plays = game.view(seat), int(state[at.STARTER]), reading.plays(state)
    laid, thrown = [card for who, card in plays if who == other], reading.discards(state, seat)
    seen = {*reading.hand(start, seat), starter, *laid}
    count = functools.cache(lambda cards, crib: score_hand(cards, starter, crib).total)
    own = count(tuple(set(reading.hand(start, seat)) - set(thrown)), False)

    @functools.cache
    def chance(scores, theirs, crib):
        scores, dealer = list(scores), game.dealer
        hands = {seat: own, other: theirs}
        for who, points in ((1 - dealer, hands[1 - dealer]), (dealer, hands[dealer] + crib)):
            if max(scores) < 121:
                scores[who] += points
        return scores[seat] >= 121 if max(scores) >= 121 else win_chances(scores, 1 - dealer)[seat]

    def ends(state):
        """With one hidden card the other seat has no choices, and nor has this one after it."""
        while state[at.PHASE] == at.PLAYING:
            assert (
                len({card // 4 for card in reading.hand(state, state[at.TURN])[: rules.legal_count(state)]})
                == 1
            )
            rules.move(state, reading.hand(state, state[at.TURN])[0])
        return tuple(reading.scores(state))

    won, total = defaultdict(float), 0.0
    for hidden in set(range(52)) - seen:
        throws, kept = (
            np.array(list(combinations(set(range(52)) - seen - {hidden}, 2))),
            sorted([*laid, hidden]),
        )
        world, likelihood = start.copy(), 1.0
        world[rules.hand_at(other) :][:6] = sorted([*kept, *throws[len(throws) // 2]])
        while world[at.PHASE] == at.DISCARDING:
            for card in thrown if world[at.TURN] == seat else throws[len(throws) // 2]:
                rules.move(world, card)
        for who, card in plays:
            if world[at.TURN] != who:
                break
            if who == other:
                ranks = [each // 4 for each in reading.hand(world, other)]
                odds = MODEL.past_cards(view_of(world, other)[None])[0]
                likelihood *= odds[ranks.index(card // 4)] / ranks.count(card // 4)
            rules.move(world, card)
        if not np.array_equal(view_of(world, seat), view):
            continue  # That card would have been laid, where the seat said go.
        weights = likelihood * look_up(MODEL.throw_table(start, other), np.array(kept), throws)
        cribs = np.bincount([count((*thrown, *sorted(pair)), True) for pair in throws.tolist()], weights)
        total += cribs.sum()
        for card in game.legal_cards():
            rules.move(after := world.copy(), card)
            scores, theirs = ends(after), count(tuple(kept), False)
            won[card] += sum(weight * chance(scores, theirs, crib) for crib, weight in enumerate(cribs))
    return {card: weight / total for card, weight in won.items()}


@pytest.mark.slow
def test_both_searches_match_brute_force():
    in_doubt = 0
    for start, game in endgames(12):
        if len(reading.hand(game.state, game.turn)) > 2:
            continue
        view, truth = game.view(game.turn), brute_force(start, game)
        found = analyze(view).moves
        assert {move.cards[0]: move.win_probability for move in found} == pytest.approx(truth, abs=0.003)
        assert all(move.margin == move.noise == 0 for move in found)
        # Larger tables are judged by rollouts, which can be checked here, where the answer is known.
        count = options.option_count(view)
        moves, prior = option_moves(view[None])[0, :count], NETWORK.values(view[None])[0, :count]
        worlds = sample_states(view, MODEL, 1500)
        sampled = rollout_search(view, moves, prior, *worlds, MODEL.cards, NETWORK, leaves_of(NETWORK), 3000)
        apart = abs(sampled.values[:, WIN] - [truth[card] for card in sorted(truth)])
        assert (apart < 3 * sampled.errors + 0.003).all() and sampled.errors.max() < 0.025
        in_doubt += 0.05 < found[0].win_probability < 0.95
    assert in_doubt >= 3
