import numpy as np
import pytest

from crib_env import BadInput, parse_cards, score_hand
from crib_env.deck.counting import score_play


@pytest.mark.parametrize(
    ("cards", "crib", "said"),
    [
        (
            "7C 8D 8H 9S KC",
            False,
            "fifteen two, fifteen four, and a pair is six, "
            "and a run of three is nine, and a run of three is twelve",
        ),
        ("2H 4H 6H JH QH", True, "a flush is five, and his nobs is six"),
        ("2H 4H 6H 8H QS", False, "a flush is four"),
        ("2H 4H 6H 8H QS", True, "no score"),
        ("9C TD JH QS KC", False, "a run of five is five"),
        ("KC KD KH 2S 2C", False, "a pair is two, and a pair royal is eight"),
    ],
)
def test_a_count_is_said_in_the_players_order(cards, crib, said):
    *hand, starter = parse_cards(cards)
    assert str(score_hand(hand, starter, crib)) == said


@pytest.mark.parametrize(
    ("cards", "called"),
    [
        ("TC JD QH QS 2C", "a double run for eight"),
        ("7C 8D 8H 9S KC", "fifteen two, fifteen four, and a double run is twelve"),
        ("TC JD QH KS KC", "a double run of four for ten"),
        ("JC QD KH KS KC", "a triple run for fifteen, and his nobs is sixteen"),
        ("JD QD QH KS KC", "a double double run for sixteen"),
        ("JD QD KH 2S 2C", "a pair is two, and a run of three is five"),
    ],
)
def test_runs_that_share_cards_are_called_at_once(cards, called):
    *hand, starter = parse_cards(cards)
    assert str(score_hand(hand, starter).as_called()) == called


def test_the_best_hand_is_itemised():
    *hand, starter = np.array(parse_cards("5C 5D 5H JS 5S"), np.int8)
    count = score_hand(hand, starter)
    assert [item.points for item in count.combinations] == [2] * 8 + [12, 1]
    assert count.phrases()[-1] == "and his nobs is twenty-nine"


def test_a_card_that_scores_two_ways_says_both():
    assert str(score_play(parse_cards("4C 6D 5H"))) == "fifteen two, and a run of three is five"
    assert score_play(parse_cards("6C 5D 6H 5S")).total == 0


@pytest.mark.parametrize(
    ("hand", "starter", "cause"),
    [
        ([0, 1, 2], 4, "4 cards, not 3"),
        ([0, 1, 2, 3], 3, "AS appears twice"),
        ([0, 1, 2, 52], 4, "52 is not a card"),
        ([0, 1, 2, 3], -1, "-1 is not a card"),
        ("5H 6D", 4, "parse_cards"),
    ],
)
def test_a_bad_hand_is_named(hand, starter, cause):
    with pytest.raises(BadInput, match=cause):
        score_hand(hand, starter)
