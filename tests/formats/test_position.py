import json
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crib_env import BadInput
from crib_env.deck.cards import card_text
from crib_env.engine.game import Game
from crib_env.formats.files import parse_json, read_text
from crib_env.formats.position import Position, parse_position
from crib_env.observation import observe, views_from

SAMPLE = parse_json(read_text(Path(__file__).parents[1] / "samples" / "position.json"))


def views_of_a_game(players, seed):
    game, draw = Game(players, (121, 61)[seed % 2], seed), random.Random(seed)
    while not game.over:
        if game.deal_over:
            game.next_deal()
        yield game.view(game.turn)
        game.play(draw.choice(game.legal_cards()))


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_view_survives_the_trip_through_json(players):
    for seed in range(8):
        for view in views_of_a_game(players, seed):
            sent = json.loads(json.dumps(Position.from_view(view).as_json()))
            assert np.array_equal(parse_position(sent).to_view(), view), sent
            del sent["count"], sent["legal"]
            assert np.array_equal(parse_position(sent).to_view(), view), sent


def test_the_sample_opens():
    position = Position.from_view(parse_position(SAMPLE).to_view())
    assert (position.count, position.legal, position.scores) == (13, ("4C", "9D", "KS"), (14, 9))


def test_people_may_write_it_loosely():
    loose = {
        " Seat": "0",
        "DEALER": 1.0,
        "scores": [14, 9],
        "Hand": "king of spades, 4c 9♦",
        "discards": [" qd ", "1h"],
        "starter": "7 c",
        "plays": [[0, "3h"], [1, "10♠️"]],
    }
    assert np.array_equal(parse_position(loose).to_view(), parse_position(SAMPLE).to_view())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"delaer": 1}, "did you mean 'dealer'"),
        ({"version": 2}, "needs a newer cribbage-rl"),
        ({"SEAT": 0}, "'seat' appears twice"),
        ({"seat": True}, "seat: expected a whole number"),
        ({"seat": 2}, "seat must be from 0 to 1"),
        ({"players": 5}, "players must be from 2 to 4"),
        ({"target": 100}, "121 or 61"),
        ({"scores": [121, 0]}, "from 0 to 120"),
        ({"scores": [1, 2, 3]}, "must be 2 numbers"),
        ({"hand": ["4C", "9D", "7C"]}, "7C appears twice"),
        ({"hand": ["4C", "9D"]}, "hand must hold 3, not 2"),
        ({"hand": ["4C", "9D", "KX"]}, r"hand\[2\]: 'KX' is not a card"),
        ({"hand": [12, 33, 51]}, "written as text"),
        ({"discards": ["AH"]}, "discards must hold 2"),
        ({"starter": None}, "starter must be given"),
        ({"plays": [[1, "TS"], [0, "3H"]]}, "seat 1 lays TS, but it is the turn of seat 0"),
        ({"plays": [[0, "3H"]]}, "seat 0 is not to move"),
        ({"plays": [[0, "3H"], [2, "TS"]]}, "a seat in plays"),
        ({"hand": ["4C"], "plays": [[0, "KH"], [1, "TS"], [0, "5H"], [1, "AS"], [0, "9D"]]}, "count to 35"),
        ({"count": 12}, "the plays make it 13"),
        ({"legal": ["4C"]}, "it is 4C 9D KS"),
    ],
)
def test_a_bad_position_is_told_why(change, cause):
    with pytest.raises(BadInput, match=cause):
        parse_position(SAMPLE | change)


def test_a_go_that_no_hand_could_have_said_is_impossible():
    # A go on 22 means only ten-cards. The three hands that said it hide nine, and eight may be all there are.
    position = {"players": 4, "seat": 0, "dealer": 3, "scores": [0] * 4, "hand": "JC JD JH", "discards": "JS"}
    position["plays"] = [[0, "KC"], [1, "QC"], [2, "2C"], [3, "TC"]]
    assert Position.from_view(parse_position(position | {"starter": "9D"}).to_view()).count == 10
    with pytest.raises(BadInput, match="gos are impossible"):
        parse_position(position | {"starter": "TD"})


_CARD = st.integers(0, 51).map(card_text)
_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 5)
    | st.integers()
    | st.floats()
    | st.text(max_size=4)
    | _CARD,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=8,
)


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.sampled_from([*SAMPLE, "count", "legal", None]), _JSON)
def test_any_json_gives_a_view_or_a_short_message(key, value):
    try:
        view = parse_position(SAMPLE | {key: value} if key else value).to_view()
    except BadInput as error:
        assert len(str(error)) < 300 and "\n" not in str(error)
    else:
        assert np.array_equal(views_from(observe(view[None])[0])[0], view)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_shuffled_position_is_refused_or_is_one_that_a_game_can_give(players):
    draw, accepted = random.Random(players), 0
    for view in (view for seed in range(4) for view in views_of_a_game(players, seed)):
        sent = Position.from_view(view).as_json() | {"count": None, "legal": None}
        if plays := sent["plays"]:
            draw.choice(plays)[1] = card_text(draw.randrange(52))
            draw.choice(plays)[0] = draw.randrange(players)
            try:
                changed = parse_position(sent).to_view()
            except BadInput:
                continue
            accepted += 1
            assert np.array_equal(views_from(observe(changed[None])[0])[0], changed)
            assert Position.from_view(changed).as_json()["plays"] == plays
    assert accepted > 20
