"""Games as a note-taker sees and writes them: with cards unseen, in many styles, and with slips."""

import json
import random
from pathlib import Path

import pytest

from crib_agents.analysis import win_chances
from crib_agents.review import review
from crib_env import BadInput, score_hand
from crib_env.deck.cards import card_text
from crib_records import read_game
from crib_records.notes.drafts import is_draft_of, notes_of
from crib_records.notes.scores import read_scores
from crib_records.record import parse_record
from crib_records.replay import RecordedGame
from crib_records.scoresheet import scoresheet
from table.games import random_game

SAMPLES = Path(__file__).parents[1] / "samples"
NOTED = SAMPLES / "noted"
# North pegs 3 and has 16, and South pegs 8 and has 6. South's throw was not seen.
DEAL = {
    "dealer": "North",
    "hands": {"North": "2c 7d 8h 9c 9d kh"},
    "discards": {"North": "2c kh"},
    "starter": "6s",
    "plays": "9h 9c jd 9d 6c 8h 7h 7d",
}


def read(given):
    """What is read can be kept and opened again, and its scoresheet adds up."""
    played = read_game(json.dumps(given))
    again = RecordedGame(parse_record(played.record.as_text()))
    assert again.record.as_text() == played.record.as_text() and again.winners == played.winners
    for line in scoresheet(again):
        gains = [after - before for after, before in zip(line.scores, line.before, strict=True)]
        assert [sum(kinds.values()) for kinds in line.pegged] == gains[: len(line.pegged)]
    return played


def one_deal(start="20-11", **changes):
    return {"names": ["North", "South"], "start": start, "deals": [DEAL | changes]}


def notes(played):
    return " ".join(played.record.remarks_and_notes)


class NoteTaker:
    """Writes down a game from seat 0, with habits drawn at random."""

    def __init__(self, true, draw):
        self.true, self.draw, self.names = true, draw, true.record.names
        self.sides = 3 if len(self.names) == 3 else 2
        self.suits = draw.random() < 0.6
        self.call = draw.choice(
            ["", "", " ({count}-{points})", "({count})", " for {points}", " [{count} for {points}]"]
        )

    def cards(self, cards):
        texts = [
            card_text(card)[: 1 + self.suits].replace("T", self.draw.choice(["T", "10"])) for card in cards
        ]
        return self.draw.choice([" ", "-", ", "]).join(texts).lower()

    def plays(self, number, named):
        words = []
        for event in (event for turn in self.true.turns if turn.deal == number for event in turn.events):
            if event.kind == "lay":
                call = self.call.format(count=event.count, points=event.points)
                silent = not event.points and "points" in self.call
                words.append(
                    f"{self.names[event.seat]} " * named + self.cards(event.cards) + call * (not silent)
                )
                words += ["(should have waited)"] * (self.draw.random() < 0.05)
            elif event.kind == "go" and self.draw.random() < 0.5:
                words.append(f"{self.names[event.seat]} " * named + "go")
        return " ".join(words)

    def scores(self, scores, dealer):
        sides = scores[: self.sides]
        pairs = self.draw.sample(list(zip(self.names, sides, strict=False)), self.sides)
        return self.draw.choice(
            [
                scores,
                dict(pairs),
                "-".join(map(str, sides)),
                f"({' - '.join(map(str, sides))})",
                ", ".join(f"{name} {score}" for name, score in pairs),
                " ".join(f"{score} ({name})" for name, score in pairs),
                "-".join(f"{score}{'*' * (side == dealer % self.sides)}" for side, score in enumerate(sides)),
            ]
        )

    def deal(self, number, named):
        deal, draw = self.true.record.deals[number], self.draw
        written = {"starter": self.cards([deal.starter]), "plays": self.plays(number, named)}
        if number == 0 or draw.random() < 0.5:
            written["dealer"] = self.names[deal.dealer]
        if draw.random() < 0.7:
            written |= {
                "hands": {"Me": self.cards(deal.hands[0])},
                "discards": {"Me": self.cards(deal.discards[0])},
            }
        else:
            written["hands"] = [self.cards(deal.kept[0])]
        if draw.random() < 0.3:
            written["crib"] = self.cards(draw.sample(deal.crib_cards, 4))
        if draw.random() < 0.15 and number < len(self.true.record.deals) - 1:
            written = {key: written[key] for key in written.keys() & {"dealer", "hands", "discards"}}
        elif self.suits and number < len(self.true.record.deals) - 1 and draw.random() < 0.4:
            return written | {"crib_points": score_hand(deal.crib_cards, deal.starter, True).total}
        return written | {"scores": self.scores(deal.scores, deal.dealer)}

    def game(self):
        """Names are put before the cards of a deal only if the reader asks who laid one."""
        given = {"names": self.names, "target": 61, "deals": []}
        for number in range(len(self.true.record.deals)):
            given["deals"].append(self.deal(number, named=self.draw.random() < 0.3))
            before = self.true.record.deals[number - 1].scores if number else None
            alone = given["deals"][-1] | {"dealer": self.true.record.deals[number].dealer}
            try:
                read_game(json.dumps(given | {"start": before, "deals": [alone]}))
            except BadInput as error:
                assert "say who laid" in str(error), alone
                given["deals"][-1]["plays"] = self.plays(number, named=True)
        return given


def could_have_gained(true, number, written, suits, side):
    """Every gain that the seen cards allow a side in a deal played out, by trying the cards that were not."""
    deal, sides = true.record.deals[number], len(scoresheet(true)[0].pegged)
    gains = {scoresheet(true)[number].pegged[side]["play"]}
    for seat, cards, is_crib in deal.show:
        if seat % sides != side:
            continue
        if not suits or (is_crib and "crib" not in written and "discards" not in written):
            return None
        known = cards if not is_crib or "crib" in written else deal.discards[0]
        if len(known) < 2:
            return None
        seen = {deal.starter, *known, *deal.hands[0], *(card for _, card in deal.plays)}
        rest = sorted(set(range(52)) - seen)
        fours = [known] if len(known) == 4 else [[*known, a, b] for a in rest for b in rest if a < b]
        totals = {score_hand(four, deal.starter, is_crib).total for four in fours}
        gains = {gain + total for gain in gains for total in totals}
    return gains


@pytest.mark.slow
@pytest.mark.parametrize(("players", "games"), [(2, 14), (3, 4), (4, 3)])
def test_a_noted_game_has_its_true_scores_and_every_slip_that_shows_is_reported(players, games):
    reported = hidden = 0
    for number in range(games):
        true, draw = random_game(players, number=number), random.Random(number)
        taker = NoteTaker(true, draw)
        played = read(given := taker.game())
        assert [deal.scores for deal in played.record.deals] == [deal.scores for deal in true.record.deals]
        assert played.winners == true.winners
        assert not any(words in notes(played) for words in ("miscount", "is written", "a star")), given
        for line, true_line in zip(scoresheet(played), scoresheet(true), strict=True):
            for shown, truly in zip(
                (*line.hands, line.crib), (*true_line.hands, true_line.crib), strict=True
            ):
                assert shown.points in (None, truly.points) or not taker.suits
        assert scoresheet(read(notes_of(played))) == scoresheet(played), given

        for place, deal in enumerate(true.record.deals[:-1]):
            written = given["deals"][place] | {"dealer": deal.dealer, "crib_points": None}
            before = true.record.deals[place - 1].scores if place else [0] * players
            side, slip = draw.randrange(taker.sides), draw.choice([-4, -2, -1, 1, 2, 3, 10])
            scores = [score + slip * (seat % taker.sides == side) for seat, score in enumerate(deal.scores)]
            if "plays" not in written or max(scores) >= 61:
                continue
            slipped = given | {"start": before, "deals": [written | {"scores": scores}]}
            try:
                found = "miscount" in notes(read(slipped))
            except BadInput:
                found = True
            gains = could_have_gained(true, place, written, taker.suits, side)
            if gains is not None:
                assert found == (scores[side] - before[side] not in gains), slipped
            elif side != deal.dealer % taker.sides and slip in (-4, -2, 10) and players < 4:
                # With ranks alone, a flush and nobs can hide a slip, but only as much as they are worth.
                hand = score_hand(deal.kept[side], deal.starter).combinations
                assert found or any(part.kind in ("flush", "nobs") for part in hand), slipped
            reported += found
            hidden += not found
    assert reported > hidden > 0


def test_an_unseen_crib_is_never_counted():
    played = read(one_deal("96-100"))
    assert played.game.scores == [115, 114] and not played.game.over and "was not seen" in notes(played)
    assert scoresheet(played)[0].crib.as_json() == {"cards": ["2C", "KH", None, None], "points": None}
    chances = [win_chances([115 + crib, 114], 1)[0] for crib in (0, 5)]
    assert chances[0] < review(played, 30).chances[-1][0] < 1
    assert read(one_deal("96-100", crib_points=4)).game.scores == [119, 114]
    assert read(one_deal("96-100", crib_points="nineteen")).game.scores == [115, 114]
    assert read(one_deal("96-100", crib_points=6)).winners == [0]
    assert scoresheet(read(one_deal("96-100", scores="121-114")))[0].crib.points is None
    with pytest.raises(BadInput, match="deal 1: some of the crib was not seen"):
        read(one_deal() | {"deals": [DEAL, {}]})


def test_no_go_comes_from_a_card_that_was_not_seen():
    given = one_deal(hands={"North": "2c 7d 8h 9c 9d kh"}, discards={"North": "7d 8h"}, plays="td 9c 7h 2c")
    assert read(given).game.scores == [20, 11]
    given["deals"][0]["plays"] += " go"
    assert read(given).game.scores == [21, 11]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"scores": "141-25"}, "North's score goes from 20 to 141, but North's cards make at most 46"),
        ({"scores": "141-25", "plays": "", "starter": None}, "goes from 20 to 141"),
        ({"scores": "25-41"}, "may be swapped, since 41-25 would fit"),
        ({"scores": "21-14"}, "may be the deal's points and not the running scores, which would be 41-25"),
        ({"scores": "41-9"}, "South's score goes from 11 to 9, which is backwards"),
        ({"crib_points": 25}, "the crib cannot make 25"),
        ({"crib_points": 30}, "from 0 to 29"),
        ({"crib": 8}, "crib_points"),
        ({"crib": "2c 3d 4d 5d"}, "KH was thrown, but is not among the crib's cards"),
        ({"plays": "9h 9c (41-25)"}, "41 is no running count"),
        ({"plays": ["go"] * 20_000}, "no deal has more than 80"),
        ({"plays": "9h" + " go" * 1000}, "no deal has more than 80"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_a_miscount_is_refused(changes, cause):
    with pytest.raises(BadInput, match=cause):
        read(one_deal(**changes))


@pytest.mark.parametrize(
    ("changes", "note"),
    [
        ({"scores": "38-25"}, "North's cards make at least 39, but the board said 38"),
        ({"scores": "41-26"}, "South's cards make 25, but the board said 26"),
        ({"scores": "34-45", "plays": ""}, "North's cards make at least 36"),
        ({"scores": "41-25*"}, "a star marks South as the dealer, but North dealt"),
        ({"plays": "9h 9c(19) jd(29)"}, "the 9C makes the count 18, but 19 is written"),
        ({"plays": "9h 9c for 6"}, "the 9C for 18 pegs 2, but 6 is written"),
        ({"plays": "9h (a poor lead) 9c # ouch", "note": "Tea"}, "Deal 1: Tea; a poor lead; ouch"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_slip_is_pointed_out_once(changes, note):
    (found,) = read(one_deal(**changes)).record.remarks_and_notes
    assert note in found


@pytest.mark.parametrize(
    "plays",
    [
        "9h 9c(18-2) jd (28-1) 9d 6c 15-2 8h 7h (30 for 5) 7d (7, 1)",
        "9h, 9c pair for 2, jd, go, 1 for the go, 9d, 6c fifteen two, 8h, 7h run of 4 for 4, go (1), 7d last",
        "(9h 9c jd) (9d 6c 8h 7h) [7d]",
        "9h=9 9c +2 jd (go) 9d 6c (2) 8h 7h 7d",
        ["9h", "9c", "(18-2)", ["South", "jd (28)"], "9d 6c 8h 7h 7d"],
    ],
)
def test_the_play_is_read_with_its_counts_and_points(plays):
    played = read(one_deal(plays=plays, crib_points=2))
    assert played.game.scores == [41, 25] and not notes(played)


@pytest.mark.parametrize(
    "text",
    [
        "Bo 7 25, Ann 41",
        "ann: 41 / bo 7: 25",
        "25 (Bo 7) 41 (Ann)",
        "(41-25)",
        "41 (+21) - 25 (14)",
        "[41, 25]",
    ],
)
def test_scores_are_read_by_name_or_in_brackets(text):
    assert read_scores(text, 2, ["Ann", "Bo 7"]).by_seat == [41, 25]


def test_a_star_names_the_dealer():
    unnamed = {key: value for key, value in DEAL.items() if key != "dealer"}
    starred = unnamed | {"hands": {"North*": DEAL["hands"]["North"]}}
    for start, deal in (("20*-11", unnamed), ("North* 20, South 11", unnamed), ("20-11", starred)):
        assert read(one_deal(start) | {"deals": [deal]}).game.dealer == 0
    with pytest.raises(BadInput, match="2 scores, yours first"):
        read({"deals": [{"dealer": 0, "scores": "3"}]})


def test_a_nobs_that_ranks_alone_hide_is_no_miscount():
    given = json.loads((NOTED / "miscount-with-unseen-throw.json").read_text())
    given["deals"][0]["scores"] = "115-101"
    played = read(given)
    assert "miscount" not in notes(played) and scoresheet(played)[0].hands[1].points == 7


@pytest.mark.parametrize(
    ("case", "scores", "words"),
    [
        ("miscount-with-unseen-throw", [115, 99], "South's cards make 100"),
        ("counts-in-brackets", [11, 2], ""),
        ("whole-crib", [11, 2], ""),
        ("notes-key", [115, 99], "Tuesday club night"),
        ("player-called-jack", [115, 99], "Jack's cards make 100"),
        ("date-as-number", [115, 99], "Played on 2026-12-20"),
        ("utf8-read-as-cp1252", [23, 14], "Score"),
        ("scores-go-backwards", None, "may be the deal's points and not the running score"),
        ("escape-in-version", None, r"'\x1b[2J\x1b]0;hi\x07'"),
    ],
)
@pytest.mark.slow
def test_the_command_gives_each_sample_its_result(crib, case, scores, words):
    ran = crib("review", NOTED / f"{case}.json", "--rollouts", 20)
    assert words in " ".join((ran.out + ran.err).split()) and "\x1b" not in ran.out + ran.err
    if scores:
        played = read_game((NOTED / f"{case}.json").read_text(encoding="utf-8"))
        board = [int(line.split()[1]) for line in ran.out.splitlines()[:2]]
        assert board == scoresheet(played)[-1].scores == scores


@pytest.mark.slow
def test_nobody_is_judged_on_a_throw_that_cannot_be_told():
    given = json.loads((NOTED / "whole-crib.json").read_text())
    assert {each["phase"] for each in review(read(given), 20).as_json()["decisions"]} == {"play"}
    given["deals"][0]["discards"] = {"North": "6 8"}  # and so South threw the rest
    assert [each["phase"] for each in review(read(given), 20).as_json()["decisions"]].count("discard") == 2


def test_a_date_as_a_number_is_no_timestamp_in_a_full_record_either():
    given = json.loads((SAMPLES / "written" / "record-one-deal.json").read_text()) | {"started": 20261220}
    assert f"{read(given).record.started:%F}" == "2026-12-20"


@pytest.mark.parametrize("name", ["record-v2-noted", "record-v3"])
def test_a_stored_noted_game_keeps_its_result(name):
    text = (SAMPLES / f"{name}.json").read_text(encoding="utf-8")
    played = read(json.loads(text))
    assert played.record.as_text() == text and played.winners == [0]


def test_notes_of_other_hands_are_no_drafts_of_each_other():
    draw, records = random.Random(0), []
    for number in range(100):
        hand = list(map(card_text, draw.sample(range(52), 6)))
        deal = {"dealer": number % 2, "hands": [hand], "discards": [hand[:2]]}
        records.append(read_game(json.dumps({"started": "2026-12-12", "deals": [deal]})).record)
    assert not any(is_draft_of(one, other) for one in records for other in records if one is not other)
    first = read(one_deal()).record
    assert is_draft_of(first, read(one_deal("30-11", starter="5s")).record)


@pytest.mark.slow
def test_a_muggins_review_books_wrong_claims_against_skill():
    played = random_game(muggins=True, version=3)
    found = review(played, 20).as_json()
    assert found["wrong_claims"] and any(side["points"]["muggins"] for side in found["sides"])
    for side, other in (found["sides"], found["sides"][::-1]):
        assert sum(side["points"].values()) == found["scores"][side["seats"][0]]
        gifts = other["cost"] + other["claims_cost"] - side["cost"] - side["claims_cost"]
        assert side["skill"] == pytest.approx(gifts, abs=1e-3) and side["claims_cost"] > 0
    claims = [claim for deal in played.record.deals for claim in deal.claims or ()]
    shown = [
        one for line in scoresheet(played) for one in (*line.hands, line.crib) if one.claimed is not None
    ]
    assert len(shown) == len(found["wrong_claims"]) < len(claims)
