"""The features are what docs/features.md says, as worked out here in plain Python."""

import math
import random
import re
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from crib_agents.core.averages import CRIB_SCALE, crib_totals
from crib_agents.features.dense import DENSE_SIZE, DenseBuffer, dense_features
from crib_agents.features.play import points_by_rank
from crib_env import BatchEnv, View
from crib_env import layout as at
from crib_env.deck.cards import RANKS
from crib_env.engine.bits import nibble
from crib_env.engine.scoring import peg_points, push_rank
from crib_env.engine.views import mover_views
from engine.referee import play_points, rank, show_points, value

PAGE = (Path(__file__).parents[2] / "docs/features.md").read_text(encoding="utf-8")
BLOCKS = [
    (int(start), tuple(map(int, shape.split(" \N{MULTIPLICATION SIGN} "))), name)
    for start, shape, name in re.findall(
        r"^\| (\d+) \| ([\d \N{MULTIPLICATION SIGN}]+) \| (.+?) \|", PAGE, re.M
    )
]


def test_the_documented_blocks_fill_the_vector():
    ends = [start + math.prod(shape) for start, shape, _ in BLOCKS]
    assert [start for start, _, _ in BLOCKS] == [0, *ends[:-1]]
    assert ends[-1] == DENSE_SIZE
    assert f"{DENSE_SIZE:,} floats" in PAGE


def bucket(need):
    return sum(need >= least for least in [*range(1, 13), *range(13, 37, 2), *range(37, 98, 6)])


def side(view, seat):
    return seat if view.players == 3 else seat % 2


def unseen_by(view):
    seen = {*view.hand, *view.discards, view.starter, *(card for _, card in view.plays)}
    return [card for card in range(52) if RANKS[rank(card)] in (view.ranks or RANKS) and card not in seen]


def documented(row):
    view, vector = View(row), np.zeros(DENSE_SIZE)
    blocks = {}  # Two blocks share a name, and the discard's is the later.
    for start, shape, name in BLOCKS if view.discarding else BLOCKS[::-1]:
        blocks[name] = vector[start : start + math.prod(shape)].reshape(shape)
    role = (view.seat - view.dealer) % view.players
    needs = [view.target - score for score in view.scores]
    for places in range(3 if view.players == 3 else 2):
        need = needs[(view.seat + places) % view.players]
        blocks["needs"][side(view, (role - 1) % view.players), places, bucket(need)] = 1
    blocks["win table"][[0, 3]] = -(view.players == 3) / 3, 1
    if view.discarding:
        blocks["role"][role] = 1
    else:
        fill_pegging(view, row[at.GO_ROOM :].tolist(), role, needs, blocks)
    return vector, blocks["cards"]


def fill_pegging(view, go_rooms, role, needs, blocks):
    others = [(view.seat + places) % view.players for places in range(1, view.players)]
    opponents = [seat for seat in others if side(view, seat) != side(view, view.seat)]
    replier = next((seat for seat in opponents if view.held[seat] and not view.said_go[seat]), None)
    laid = [[card for by, card in view.plays if by == seat] for seat in range(view.players)]
    pile = [card for _, card in view.plays[view.count_start :]]
    blocks["stage"][role, len(view.plays)] = 1
    np.add.at(blocks["held"], list(map(rank, view.hand)), 0.5)
    np.add.at(blocks["out of play"], list(map(rank, [view.starter, *view.discards, *laid[view.seat]])), 0.5)
    for place, seat in enumerate(others):
        blocks["other hands"][place, view.held[seat], int(view.said_go[seat])] = 1
        for number, card in enumerate(laid[seat] if view.held[seat] else []):
            blocks["laid by"][place, 3 - number, rank(card)] = 1
        if view.held[seat] and go_rooms[seat]:
            blocks["go room"][place, go_rooms[seat]] = 1
        if seat == replier and len(laid[seat]) >= 2:
            blocks["latest two"][rank(laid[seat][-1]), rank(laid[seat][-2])] = 0.5
    if view.ranks:
        blocks["laid by"][1, 0, rank(view.starter)] = 1
        for number, card in enumerate(laid[view.seat]):
            blocks["laid by"][1, 3 - number, rank(card)] = 1
        for unseen_rank, copies in Counter(map(rank, unseen_by(view))).items():
            blocks["laid by"][2, copies - 1, unseen_rank] = 1
    for back, card in enumerate(pile[::-1][:3]):
        blocks["in the count"][back, rank(card)] = 1
    blocks["count"][view.count] = 1
    own_show = show_points([*view.hand, *laid[view.seat]], view.starter, False, suits=not view.ranks)
    blocks["need after my show"][int(role == 0), bucket(needs[view.seat] - own_show)] = 1

    best = max(play_points([*pile, card]) for card in view.legal_cards)
    for card in view.legal_cards:
        numbers, after = blocks["cards"][card], [*pile, card]
        numbers[:3] = 1, (play_points(after) - best) / 2, play_points(after) / 2
        if replier is None:
            numbers[6] = value(after) < 31
        elif value(after) < 31:
            pool = [unseen for unseen in unseen_by(view) if rank(unseen) >= go_rooms[replier]]
            left = [other for other in view.hand if other != card]
            numbers[3:7] = replies(after, pool, view.held[replier], needs[replier], left)


def replies(pile, pool, held, need, left):
    def prob_of_none(cards):
        return math.comb(len(pool) - len(cards), held) / math.comb(len(pool), held)

    playable = [card for card in pool if value([*pile, card]) <= 31]
    sums = np.zeros(3)
    for reply in {4 * rank(card) for card in playable}:
        if points := play_points([*pile, reply]):
            prob = 1 - prob_of_none([card for card in pool if rank(card) == rank(reply)])
            answers = [
                play_points([*pile, reply, card]) for card in left if value([*pile, reply, card]) <= 31
            ]
            sums += prob * np.array([points, max(answers, default=0), 3 * (points >= need)])
    return *sums, prob_of_none(playable)


def throws(view):
    """For each open throw: its cards, its hand ± crib, and the cards' numbers from 2 on."""
    dealt = sorted([*view.hand, *view.discards])
    sign = 1 if side(view, view.seat) == side(view, view.dealer) else -1
    need = view.target - view.scores[view.seat]
    for thrown in combinations(dealt, len(dealt) - 4):
        if set(view.discards) <= set(thrown):
            kept = [card for card in dealt if card not in thrown]
            scores = np.array([show_points(kept, cut, False, not view.ranks) for cut in unseen_by(view)])
            crib = crib_totals()[(*thrown, at.NONE)[:2]] / CRIB_SCALE
            counts_out = [2 * np.mean(scores + pegged >= need) for pegged in (0, 1, 3, 6)]
            yield (
                thrown,
                scores.mean() + sign * crib,
                [(scores.mean() - 7) / 3, sign * (crib - 4.7), 0, *counts_out],
            )


def some_views(count, **options):
    """From every stage of a deal, and with many near the end of a game."""
    games = BatchEnv(count, **options)
    games.reset()
    stops = np.random.default_rng(0).integers(0, 200, count)
    views = np.empty((count, at.SIZE), np.int8)
    for step in range(200):
        views[stops == step] = mover_views(games.state())[stops == step]
        games.step(games.random_actions())
    return views


@pytest.mark.parametrize("options", [{}, {"players": 3}, {"players": 4}, {"ranks": "A5TJ"}], ids=str)
@pytest.mark.slow
def test_every_entry_is_as_documented(options):
    views = some_views(70, **options, target=121 if "ranks" in options else 61)
    for row, features in zip(views, dense_features(views), strict=True):
        expected, cards = documented(row)
        view = View(row)
        if view.discarding:
            ways = list(throws(view))
            best = max(worth for _, worth, _ in ways)
            for card in view.legal_cards:
                own_best = max(worth for thrown, worth, _ in ways if card in thrown)
                tied = [rest for thrown, worth, rest in ways if card in thrown and worth > own_best - 1e-5]
                given = features[-cards.size :].reshape(cards.shape)[card, 2:]
                cards[card] = 1, (own_best - best) / 2, *min(tied, key=lambda rest: abs(rest - given).sum())
        np.testing.assert_allclose(features, expected, atol=1e-4, err_msg=repr(view))


def test_a_buffer_gives_the_same_features_time_after_time():
    buffer = DenseBuffer(20)
    for views in some_views(200).reshape(10, 20, -1):
        views[0, at.VIEWER] = 1 - views[0, at.TURN]
        assert np.array_equal(buffer(views), dense_features(views))
        assert not buffer(views)[0].any()


def test_the_points_of_all_ranks_at_once_are_those_of_each():
    rng = random.Random(0)
    for _ in range(800):
        lowest = rng.choice([0, 0, rng.randrange(11)])  # Close ranks make long runs and many pairs.
        deck = [rank for rank in range(lowest, min(lowest + rng.randint(1, 8), 13)) for _ in range(4)]
        history = count = 0
        for laid in rng.sample(deck, len(deck)):
            points = points_by_rank(history, count)
            fits = [count + value([4 * rank]) <= 31 for rank in range(13)]
            for next_rank in range(13):
                if history & 0xFFFF != 0x1111 * (next_rank + 1):  # There is no fifth card of a rank.
                    assert nibble(points, next_rank) == fits[next_rank] * peg_points(
                        history, count, next_rank
                    )
            if not fits[laid]:
                break
            history, count = push_rank(history, laid), count + value([4 * laid])
