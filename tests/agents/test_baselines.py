"""`greedy` and `expected` are fixed yardsticks: this holds them to their definitions, by brute force."""

import functools
import math
import random
from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from crib_agents import load
from crib_agents.core.averages import CRIB_SCALE, crib_totals
from crib_env import parse_cards
from crib_env.deck.counting import pips, score_hand, score_play
from crib_env.engine import reading
from crib_env.engine.game import Game
from crib_env.observation import observe
from crib_training.arena import evaluate


@functools.cache
def rank_points(ranks):
    """Fifteens, pairs and runs. These suits give equal ranks different suits, and never a flush."""
    *hand, starter = (4 * rank + place % 4 for place, rank in enumerate(ranks))
    return sum(item.points for item in score_hand(hand, starter).combinations if item.kind != "nobs")


@functools.cache
def all_rank_points():
    fives = np.sort(np.indices((13,) * 5).reshape(5, -1).T, axis=1)
    distinct, inverse = np.unique(fives, axis=0, return_inverse=True)
    points = [0 if len(set(five)) == 1 else rank_points(tuple(five)) for five in distinct.tolist()]
    return np.array(points)[inverse].reshape((13,) * 5)


@functools.cache
def fifty_choose_two():
    return np.array(list(combinations(range(50), 2))).T[:, :, np.newaxis]


@functools.cache
def crib_average(thrown):
    """Over every rest of the crib and every starter."""
    others = np.array([card for card in range(52) if card not in thrown])
    if len(thrown) == 1:
        return sum(crib_average(tuple(sorted((*thrown, card)))) for card in others.tolist()) / 51
    (c, d), starter = others[fifty_choose_two()], others[np.newaxis]
    points = all_rank_points()[thrown[0] // 4, thrown[1] // 4, c // 4, d // 4, starter // 4]
    points += 5 * (sum(card % 4 == starter % 4 for card in (*thrown, c, d)) == 4)
    points += sum(card == 40 + starter % 4 for card in (*thrown, c, d))
    return Fraction(int(points[(starter != c) & (starter != d)].sum()), math.comb(50, 2) * 48)


def hand_average(kept, dealt):
    total = 0
    for starter in set(range(52)) - set(dealt):
        total += rank_points(tuple(sorted(card // 4 for card in (*kept, starter))))
        total += 40 + starter % 4 in kept
        if len({card % 4 for card in kept}) == 1:
            total += 4 + (starter % 4 == kept[0] % 4)
    return Fraction(total, 52 - len(dealt))


def defined_move(name, game):
    hand = reading.hand(game.state, game.turn)
    if len(hand) <= 4:
        laid = reading.cards_in_count(game.state)
        return [max(game.legal_cards(), key=lambda card: (score_play([*laid, card]).total, pips([card])))]
    ours = game.turn == game.dealer or (game.players == 4 and game.turn == game.dealer ^ 2)

    def value(thrown):
        crib = crib_average(thrown) * (1 if ours else -1) if name == "expected" else 0
        return hand_average([card for card in hand if card not in thrown], hand) + crib

    return list(max(combinations(hand, len(hand) - 4), key=value))  # `max` keeps the first, so the lowest


@pytest.mark.slow
def test_every_crib_average_is_exact():
    totals = crib_totals()
    for first, second in combinations(range(52), 2):
        assert Fraction(int(totals[first, second]), CRIB_SCALE) == crib_average((first, second))
        assert totals[first, second] == totals[second, first]
    for card in range(52):
        assert Fraction(int(totals[card, -1]), CRIB_SCALE) == crib_average((card,))


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("name", ["greedy", "expected"])
@pytest.mark.slow
def test_moves_are_as_defined(name, players):
    agent, draw = load(name), random.Random(0)
    for seed in range(60):
        game = Game(players, seed=seed)
        while not game.deal_over:
            move = defined_move(name, game)
            assert [card for card in agent.choose(game.view(game.turn)[None])[0] if card >= 0] == move
            if len(move) == 1 and draw.random() < 0.5:
                game.play(draw.choice(game.legal_cards()))  # to reach positions that it would avoid
                continue
            for card in move:
                observation, mask = observe(game.view(game.turn)[None])
                assert agent.act(observation[0], mask[0]) == card
                game.play(card)


def test_a_well_known_crib_average():
    assert float(crib_average(tuple(parse_cards("5C 5D")))) == pytest.approx(8.99, abs=0.01)


def test_the_yardstick_never_moves():
    assert evaluate("expected", "greedy", 2000, adjust=False).wins == 1076


def test_random_is_uniform_and_seeded():
    game = Game()
    views = np.repeat(game.view(game.turn)[None], 15_000, axis=0)
    moves = load("random", seed=1).choose(views)
    throws = Counter(frozenset(move) for move in moves.tolist())
    assert set(throws) == set(map(frozenset, combinations(game.legal_cards(), 2)))
    assert all(880 < times < 1120 for times in throws.values())
    assert np.array_equal(moves, load("random", seed=1).choose(views))
    assert not np.array_equal(moves, load("random", seed=2).choose(views))
