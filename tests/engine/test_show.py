import itertools
import random
from pathlib import Path

import numba
import numpy as np
import pytest

from crib_env import parse_cards, score_hand
from crib_env.deck.counting import score_play
from crib_env.engine.scoring import hand_points, peg_points, push_rank, rank_points
from engine import referee


def test_every_hand_and_crib_gives_the_published_frequencies():
    @numba.njit
    def tally(table, hands, counts):
        for i in range(len(hands)):
            a, b, c, d = hands[i, 0], hands[i, 1], hands[i, 2], hands[i, 3]
            for starter in range(52):
                if starter != a and starter != b and starter != c and starter != d:
                    for column in range(2):
                        counts[hand_points(table, a, b, c, d, starter, column == 1), column] += 1

    counts = np.zeros((128, 2), np.int64)
    tally(rank_points(), np.array(list(itertools.combinations(range(52), 4))), counts)
    published = np.loadtxt(Path(__file__).with_name("score_frequencies.csv"), int, delimiter=",", skiprows=3)
    assert counts.sum(axis=0).tolist() == [12_994_800] * 2
    assert counts[:30].tolist() == published[:, 1:].tolist()


@pytest.mark.parametrize(
    ("cards", "as_hand", "as_crib"),
    [
        ("5C 5D 5H JS 5S", 29, 29),
        ("5C 5D 5S JS 5H", 28, 28),
        ("4C 4D 5H 6S 3C", 14, 14),
        ("7C 8D 8H 9S KC", 12, 12),
        ("2C 4D 6H 8S JH", 0, 0),
        ("2H 4H 6H 8H QS", 4, 0),
        ("2H 4H 6H 8H QH", 5, 5),
        ("2H 4H 6H 8S QH", 0, 0),
        ("AC 2D 6H TS KD", 0, 0),
        ("QC KD AH 2S 7D", 0, 0),
    ],
)
def test_hands_that_are_easy_to_miscount(cards, as_hand, as_crib):
    *hand, starter = parse_cards(cards)
    for crib, points in ((False, as_hand), (True, as_crib)):
        assert score_hand(hand, starter, crib).total == points
        assert hand_points(rank_points(), *hand, starter, crib) == points
        assert referee.show_points(hand, starter, crib) == points


def test_the_count_is_said_in_order():
    *hand, starter = parse_cards("7C 8D 8H 9S KC")
    assert str(score_hand(hand, starter)) == (
        "fifteen two, fifteen four, and a pair is six, "
        "and a run of three is nine, and a run of three is twelve"
    )


@pytest.mark.slow
def test_the_itemised_count_equals_the_table_for_all_ranks_and_all_suits():
    rng, hands = random.Random(0), []
    for ranks in itertools.combinations_with_replacement(range(13), 5):
        if len(set(ranks)) > 1:
            cards = [
                4 * rank + suit for rank in set(ranks) for suit in rng.sample(range(4), ranks.count(rank))
            ]
            hands.append(rng.sample(cards, 5))
    for ranks in ((1, 3, 10, 7, 12), (1, 3, 12, 7, 10)):  # a jack in hand, and a jack cut
        for suits in itertools.product(range(4), repeat=5):
            hands.append([4 * rank + suit for rank, suit in zip(ranks, suits, strict=True)])
    for *hand, starter in hands:
        for crib in (False, True):
            assert score_hand(hand, starter, crib).total == hand_points(rank_points(), *hand, starter, crib)


def test_the_three_counts_of_the_play_agree_on_long_piles():
    rng, seen = random.Random(0), set()
    for _ in range(3000):
        pile, history = [], 0
        for card in rng.sample(range(4 * rng.choice([4, 5, 7, 13])), 13):
            count = referee.value(pile)
            pile.append(card)
            if referee.value(pile) > 31:
                break
            points = referee.play_points(pile)
            assert peg_points(history, count, card // 4) == score_play(pile).total == points
            history = push_rank(history, card // 4)
            seen.add(points)
    assert seen >= {0, 2, 3, 4, 5, 6, 7, 8, 12}
