"""Each rule of thumb, in a position where it alone decides."""

import pytest

from crib_agents import load
from crib_agents.core.averages import crib_totals
from crib_env import parse_cards
from players.asking import card, random_hands, throw

GUIDE = load("guide")


@pytest.mark.parametrize(
    ("rule", "hand", "dealing", "thrown"),
    [
        ("keep fives", "AC 3D 5H 8S 8C 8D", False, "AC 3D"),
        ("keep pairs", "2C 2D 8H 8S TC KD", False, "TC KD"),
        ("keep connected cards", "AC 3D 8H 9S TC KD", False, "AC KD"),
        ("keep a flush", "2H 4H 8H TH QC KD", True, "QC KD"),
        ("give your own crib a five", "5C 7D 8H 8S 9C KD", True, "5C KD"),
        ("give your own crib a pair", "2C 2D 9H TS JC KD", True, "2C 2D"),
        ("give your own crib touching cards", "2C 3D 7H 7S 8C KD", True, "2C 3D"),
        ("give theirs wide cards", "AC 2D 3H 9S TC KD", False, "9S KD"),
        ("give theirs no pair", "2C 2D 9H TS JC KD", False, "2C KD"),
        ("give theirs no touching cards", "2C 3D 7H 7S 8C KD", False, "2C KD"),
    ],
)
def test_discards(rule, hand, dealing, thrown):
    assert throw(GUIDE, hand, dealing=dealing) == thrown


def test_it_gives_theirs_no_five_if_it_can_help_it():
    assert "5C" in throw(GUIDE, "5C 7D 8H 9S 2C KD", dealing=True)
    assert "5C" not in throw(GUIDE, "5C 7D 8H 9S 2C KD", dealing=False)


@pytest.mark.parametrize(
    ("rule", "hand", "laid", "expected"),
    [
        ("lead low", "3C 7D 9H JS", "", "3C"),
        ("never lead a five", "5C 5D 5H 9S", "", "9S"),
        ("take a fifteen", "2C 7D 9H JS", "8C", "7D"),
        ("take a pair, even onto 21", "3H 9H JS", "5C TD 3D", "3H"),
        ("take a run", "2C 9H JS", "8C TD", "9H"),
        ("do not leave 21", "2C 8H JS", "4C 7D", "2C"),
        ("do not leave 5", "AC AD AH 2S", "4C", "2S"),
        ("do not offer a run", "AC 3D 4H 9S", "8C", "4H"),
        ("lead from a pair, so as to triple it", "2C 8D 8H JS", "", "8D"),
        ("triple it", "2C 8H JS", "8D 8S", "8H"),
    ],
)
def test_play(rule, hand, laid, expected):
    assert card(GUIDE, hand, laid) == expected


@pytest.mark.parametrize(
    ("ahead", "level", "target"),
    [((105, 90), (100, 100), 121), ((70, 35), (70, 55), 121), ((45, 30), (9, 0), 61)],
)
def test_it_risks_more_behind_and_less_ahead_when_it_is_late_or_a_skunk_threatens(ahead, level, target):
    def given_to_their_crib(scores):
        throws = (
            throw(GUIDE, hand, dealing=False, scores=scores, target=target) for hand in random_hands(60)
        )
        return sum(crib_totals()[tuple(parse_cards(cards))] for cards in throws)

    assert given_to_their_crib(ahead[::-1]) > given_to_their_crib(level) > given_to_their_crib(ahead)
    assert given_to_their_crib(level) == given_to_their_crib(level[::-1])
