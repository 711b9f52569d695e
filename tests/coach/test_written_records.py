import contextlib
import json
import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crib_agents.review import review
from crib_env import BadInput
from crib_env.deck.cards import card_text
from crib_records.notes.game import read_game
from crib_records.record import parse_record
from crib_records.replay import RecordedGame
from crib_records.scoresheet import scoresheet
from table.games import SAMPLE, random_game

WRITTEN = Path(__file__).parents[1] / "samples" / "written"


def noted(name):
    return json.loads((WRITTEN / f"record-{name}.json").read_text())


def read(given):
    """And what is read can be kept, and opened again."""
    played = read_game(json.dumps(given))
    text = played.record.as_text()
    assert RecordedGame(parse_record(text)).record.as_text() == text
    return played


def one_deal(**changes):
    given = noted("one-deal")
    return given | {"deals": [given["deals"][0] | changes]}


def test_one_deal_is_reviewed_as_far_as_it_goes_with_or_without_suits(crib):
    suited, bare = (
        crib("review", WRITTEN / f"record-{name}.json", "--rollouts", 100, "--json").json()
        for name in ("one-deal", "ranks-only")
    )
    assert not suited["finished"] and suited["notes"] == [
        "The record stops after deal 1, before the game ends."
    ]
    assert "no flush or nobs" in bare["notes"][0] and bare["scores"] == suited["scores"]
    for side in suited["sides"]:
        assert 0 < side["result"] == pytest.approx(side["start"] + side["luck"] + side["skill"])
    assert [each["count"] for each in bare["decisions"]] == [each["count"] for each in suited["decisions"]]
    assert suited["deals"][0]["hands"][0] == {"cards": ["7D", "8H", "9C", "9D"], "points": 16}
    assert (
        "7" in crib("review", WRITTEN / "record-one-deal.json", "--rollouts", 30).out.split("Scoresheet")[1]
    )


def test_whole_numbers_may_have_a_point():
    assert read(one_deal(dealer=0.0, starter=6.0, scores=[23.0, 14.0])).game.scores == [23, 14]


def test_a_miscount_stands_and_is_pointed_out():
    given = noted("overpegged")
    counted = read(given)
    assert not counted.game.over and len(counted.record.deals) == len(given["deals"])
    extra = 121 - counted.game.scores[0]
    for number, (deal, true) in enumerate(zip(given["deals"], counted.record.deals, strict=True)):
        deal["scores"] = [true.scores[0] + extra * (number >= 6), true.scores[1]]
    pegged = read(given)
    assert pegged.winners == [0] and len(pegged.record.notes) == 1
    assert pegged.record.notes[0].startswith("A miscount in deal 7: North's cards make 84")
    assert [line.miscount for line in scoresheet(pegged)][5:8] == [[0, 0], [extra, 0], [0, 0]]


def test_a_game_goes_on_if_its_winning_points_were_missed():
    first = noted("one-deal")["deals"][0] | {"scores": "118-110"}
    played = read(
        one_deal()
        | {"start": [110, 100], "deals": [first, noted("plain-date")["deals"][0] | {"scores": None}]}
    )
    assert (
        len(played.record.deals) == 2 and played.game.over and "miscount in deal 1" in played.record.notes[0]
    )


def test_cards_laid_past_the_end_are_left_out():
    played = read(noted("played-past-the-end"))
    assert played.game.scores == [113, 121] and len(played.record.deals[-1].plays) < 8
    assert played.record.notes[0].startswith("South reached 121 in deal 11, on its ")


@pytest.mark.parametrize(
    "date", ["2026-12-20", "20 December 2026", "Dec 20th, 2026", "20/12/2026", "2026-12-20 19:30"]
)
def test_a_plain_date_is_read(date):
    assert f"{read(one_deal() | {'started': date}).record.started.astimezone():%F}" == "2026-12-20"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (noted("mistyped-card"), "deal 3, the fifth card, laid by North: '7x' is not a card"),
        (noted("card-left-out"), "deal 3 stops short: South still holds 3D"),
        (one_deal() | {"started": "01/02/2026"}, "year first"),
        (one_deal(plays="9h 9c jd 8d"), "deal 1, the fourth card: North lays 8D, but does not hold it"),
        (one_deal(plays="South 9h South jd"), "the second card: South laid JD, but it was North's turn"),
        (one_deal(discards=["2c ks", "3d qc"]), "deal 1: North throws KS, but was not dealt it"),
        (one_deal(starter="9c"), "deal 1: 9C appears twice"),
        (one_deal(dealer="Nort"), "no player is called 'Nort'"),
        (one_deal(hands=["2c 7d 12h", ""]), "deal 1, North's hand: '12h' is not a card"),
        (one_deal(strater="6s"), "did you mean 'starter'"),
        (json.loads(SAMPLE.read_text().replace('"scores": [5, 19]', '"scores": [5, 20]')), "deal 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_error_names_the_deal_the_card_and_the_player(given, cause):
    with pytest.raises(BadInput, match=cause):
        read(given)


def test_nobody_is_judged_on_cards_that_the_writer_never_saw():
    deal = {"dealer": "Me", "hands": {"Me": "7 8 9 9"}, "starter": "6", "plays": "9 9 J go 9 6 8 7 go 7"}
    played = read({"names": ["Me", "Pat"], "start": "94-86", "deals": [deal | {"scores": "115-99"}]})
    found = review(played, 60).as_json()
    assert {each["phase"] for each in found["decisions"]} == {"play"} and found["scores"] == [115, 99]
    assert found["deals"][0]["crib"] == {"cards": [None] * 4, "points": 2}
    assert [found["sides"][0]["points"][kind] for kind in ("play", "hand", "crib")] == [3, 16, 2]


def test_a_record_may_stop_at_any_point_of_a_deal():
    hand, thrown = {"dealer": 0, "hands": ["2c 7d 8h 9c 9d kh"]}, {"discards": ["2c kh"]}
    deals = [hand, hand | thrown, hand | thrown | {"starter": "6s", "plays": "9h 9c jd"}]
    found = [review(read({"deals": [deal]}), 30) for deal in deals]
    assert [[each.turn.seat for each in one.decisions] for one in found] == [[], [0], [0, 0]]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_game_noted_from_one_seat_is_the_game_that_was_played(players):
    true, deals = random_game(players, number=players), []
    for deal in true.record.deals:
        plays = " ".join(f"{true.record.names[seat]} {card_text(card)}" for seat, card in deal.plays)
        own = {key: [list(map(card_text, getattr(deal, key)[0]))] for key in ("hands", "discards")}
        deals.append(
            own
            | {
                "dealer": deal.dealer,
                "starter": card_text(deal.starter),
                "plays": plays,
                "scores": deal.scores,
            }
        )
    played = read({"names": true.record.names, "target": 61, "deals": deals})
    assert played.winners == true.winners
    views = [[turn.view.tolist() for turn in game.turns if turn.seat == 0] for game in (played, true)]
    assert views[0] == views[1]


VALUES = st.sampled_from(
    [None, True, 0, 1, 7, -1, 10**30, "", "?", "5", "9h", "North", "121-121", [], {}, ["5h"], {"a": 1}]
)


@settings(max_examples=150)
@given(VALUES, st.integers().map(random.Random))
def test_any_changed_value_is_read_or_refused(value, draw):
    given = holder = one_deal(scores=[9, 9], crib=None) | {"started": "2026-12-20", "start": "1-2", "seat": 0}
    while True:
        key = draw.choice(
            [*holder, *["deals"] * 20 * (holder is given)] if isinstance(holder, dict) else range(len(holder))
        )
        if not isinstance(holder[key], list | dict) or draw.random() < 0.15:
            break
        holder = holder[key]
    holder[key] = value
    played = None
    with contextlib.suppress(BadInput):
        played = read_game(json.dumps(given))
    if played:
        assert scoresheet(RecordedGame(parse_record(played.record.as_text())))
