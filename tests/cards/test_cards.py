import itertools

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from crib_env import BadInput, card_text, parse_cards, score_hand
from crib_env.deck.cards import Written, cards_text, read_cards
from crib_env.deck.suits import with_suits

RANKS = [
    *(["A", "1", "ace"], ["2", "two"], ["3", "three"], ["4", "four"], ["5", "five"], ["6", "six"]),
    *(["7", "seven"], ["8", "eight"], ["9", "nine"], ["T", "10", "0", "ten"]),
    *(["J", "jack"], ["Q", "queen"], ["K", "king"]),
]
SUITS = [
    ["C", "♣", "♧", "♣️", "clubs", "of clubs"],
    ["D", "♦", "♢", "♦️", "diamonds", "of diamonds"],
    ["H", "♥", "♡", "♥️", "❤️", "hearts", "of hearts"],
    ["S", "♠", "♤", "♠️", "spades", "of spades"],
]
SEPARATORS = ["", " ", ",", ", ", ";", "-", " - ", "\u2013", "\t", "\r\n", "\xa0"]


def test_every_spelling_of_every_card():
    for card in range(52):
        assert card_text(card) == "A23456789TJQK"[card // 4] + "CDHS"[card % 4]
        for parts in itertools.product(RANKS[card // 4], ["", " "], SUITS[card % 4]):
            assert parse_cards("".join(parts)) == parse_cards("".join(parts).swapcase()) == [card], parts


@settings(max_examples=300)
@given(st.lists(st.integers(0, 51), max_size=6, unique=True), st.randoms())
@pytest.mark.slow
def test_any_mix_of_spellings_and_separators(cards, draw):
    choices = [[RANKS[card // 4], ["", " "], SUITS[card % 4], SEPARATORS] for card in cards]
    assert parse_cards("".join(draw.choice(part) for card in choices for part in card)) == cards


@settings(max_examples=500)
@given(st.text() | st.text("a1023tjqkcdhsof ♥-,", max_size=12))
@example("\ud800")
@example("İ" * 4000)
@pytest.mark.slow
def test_any_text_gives_cards_or_a_short_message(text):
    try:
        cards = parse_cards(text)
    except BadInput as error:
        assert len(str(error)) < 500 and "\n" not in str(error)
    else:
        assert len(set(cards)) == len(cards) and parse_cards(cards_text(cards)) == cards


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("5h 6d five of hearts", "5H appears twice"),
        ("5c 5d 5h 5s 5", "a fifth five"),
        ("5h banana", "'banana' is not a card"),
        ("5h 6", "the six has no suit"),
        ("12h 5d", "write Q for a queen"),
        ("11 5", "write J for a jack"),
        ("56h", "give each card its own suit"),
        ("5 5 hearts", "5H appears twice"),
        ("5hh", "a suit with no rank"),
        ("5h 6d 7c", "expected 2 cards, got 3"),
        (" " * 5000, "the limit is 4,096"),
        (None, "written as text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_cards_are_named(text, cause):
    with pytest.raises(BadInput, match=cause):
        parse_cards(text, 2)


def test_ranks_alone():
    assert [card.rank for card in read_cards("A-2-7-9-J-Q")] == [0, 1, 6, 8, 10, 11]
    assert [card.rank for card in read_cards("44510k")] == [3, 3, 4, 9, 12]
    assert read_cards("5 jh") == [Written(4, None), Written(10, 2)]


@pytest.mark.parametrize(
    "text", ["5 6 7 8 hearts", "5, 6, 7, 8 of hearts", "5678 h", "five six seven eight ♥"]
)
def test_a_suit_on_its_own_is_that_of_the_ranks_before_it(text):
    assert cards_text(parse_cards(text)) == "5H 6H 7H 8H"


def test_a_card_named_in_full_keeps_its_suit_to_itself():
    assert [card.suit for card in read_cards("5 6 7 jack of spades")] == [None, None, None, 3]
    assert cards_text(parse_cards("5 6 clubs 7 8 hearts")) == "5C 6C 7H 8H"


@given(st.lists(st.sampled_from([3, 4, 10, 10, 12]), min_size=5, max_size=5))
def test_chosen_suits_make_no_flush_or_nobs(ranks):
    *hand, starter = (Written(rank, None) for rank in ranks)
    if len(set(ranks)) == 1:
        with pytest.raises(BadInput, match="a fifth"):
            with_suits(hand, starter)
        return
    cards = with_suits(hand, starter)
    assert [card // 4 for card in cards] == ranks
    kinds = {item.kind for item in score_hand(cards[:4], cards[4]).combinations}
    assert kinds & {"flush", "nobs"} == ({"nobs"} if ranks[:4] == [10] * 4 else set())


def test_given_suits_are_kept():
    assert cards_text(with_suits(read_cards("5 5c 5 5h"), Written(10, 0))) == "5D 5C 5S 5H JC"
