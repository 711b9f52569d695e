import random
from pathlib import Path

import numpy as np
import pytest

from crib_app.web.position_form import SEATS, PositionForm
from crib_env import BadInput
from crib_env.deck.cards import card_text
from crib_env.engine.game import Game
from crib_env.engine.reading import View
from crib_records.notes.position import BadField
from crib_records.notes.scores import read_scores

WRITTEN = Path(__file__).parents[1] / "samples" / "written"


def typed_positions(players, games):
    """Every position of random games, as a person with random habits might type it, and the truth."""
    for seed in range(games):
        game, draw, events = Game(players, 61, seed), random.Random(seed), []
        while not game.over:
            if game.deal_over:
                game.next_deal()
                events = []
            seen = View(game.view(game.turn))
            if len(seen.discards) != 1 or players > 2:
                yield typed(game.view(game.turn), events, draw), seen
            events += game.play(draw.choice(game.legal_cards()))


def typed(view, events, draw):
    seen = View(view)
    suits, names, gos, with_laid, with_thrown = (draw.random() < odds for odds in (0.7, 0.2, 0.5, 0.5, 0.2))
    called = SEATS[seen.players][-seen.seat :] + SEATS[seen.players][: -seen.seat]

    def text(cards):
        return " ".join(card_text(card)[: 1 + suits] for card in cards)

    marks = ["lay", *draw.choice([["go"], ["last card"], ["go", "last card"]]) * gos]
    words = [
        f"{called[event.seat]} " * (names and event.kind != "last card") + (text(event.cards) or "go")
        for event in events
        if event.kind in marks
    ]
    hand = seen.hand + [card for seat, card in seen.plays if seat == seen.seat and (with_laid or with_thrown)]
    changes = {
        "hand": text(hand + seen.discards * with_thrown),
        "plays": " ".join(words),
        "discards": text(seen.discards),
    }
    return PositionForm.from_view(view).model_copy(update=changes)


def read_rightly(form, seen):
    """Whether there was a question. Each is answered truly."""
    laid_by, asked = [(seat - seen.seat) % seen.players for seat, _ in seen.plays], False
    while True:
        try:
            read = View(form.to_view())
            break
        except BadField as question:
            assert question.choices, (str(question), form)
            place = int(str(question).split("card ")[1].split(":")[0]) - 1
            form, asked = (
                form.model_copy(update={"plays": question.choices[SEATS[seen.players][laid_by[place]]]}),
                True,
            )
    assert [seat for seat, _ in read.plays] == laid_by, form
    for cards in (
        lambda view: view.hand,
        lambda view: view.discards,
        lambda view: [c for _, c in view.plays],
    ):
        assert [card // 4 for card in cards(read)] == [card // 4 for card in cards(seen)], form
        assert cards(read) == cards(seen) or not set(form.hand) & set("CDHS"), form
    assert read.count == seen.count
    return asked


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_legal_position_is_read_rightly_or_gets_a_question(players):
    asked = [read_rightly(form, seen) for form, seen in typed_positions(players, 1)]
    assert np.mean(asked) < (0.02 if players == 2 else 0.3)


def test_a_card_after_a_possible_go_is_asked_about():
    form = PositionForm(
        players=4, dealer=1, hand="KH QH 2D 2C", discards="JH", starter="6C", plays="QS 9H 2D 7S AD"
    )
    with pytest.raises(BadField, match="who laid AD, card 5: Partner or East") as asked:
        form.to_view()
    answered = form.model_copy(update={"plays": asked.value.choices["East"]})
    assert [seat for seat, _ in View(answered.to_view()).plays] == [2, 3, 0, 1, 3]


@pytest.mark.parametrize(
    ("change", "field", "cause"),
    [
        ({"hand": "4C 6D 9S"}, "hand", "this makes 3"),
        ({"hand": "4C 6D 12h"}, "hand", "write Q"),
        ({"discards": "AH"}, "discards", "two cards, not 1"),
        ({"starter": ""}, "starter", "must be given"),
        ({"starter": "4C"}, "starter", "4C appears twice"),
        ({"plays": "4H 6D"}, "plays", "Opponent's turn, on a count of 10"),
        ({"plays": "4H go"}, "plays", "nobody can have said go on 4"),
        ({"plays": "You 4C"}, "plays", "You laid 4C, but it was Opponent's turn"),
        ({"plays": "4H Opponent"}, "plays", "no card follows Opponent"),
        ({"plays": "KS KH 5D Opponent AC"}, "plays", "You had to lay the 4 on 25"),
        ({"scores": "11O-115"}, "scores", "such as 47-52"),
        ({"scores": "121-3"}, "scores", "is over"),
    ],
)
def test_an_error_marks_its_field_in_the_pages_words(change, field, cause):
    given = {"hand": "4C 6D 9S KH", "discards": "AH QD", "starter": "7C", "plays": "4H"}
    with pytest.raises(BadField, match=cause) as error:
        PositionForm(**given | change).to_view()
    assert error.value.field == field


@pytest.mark.parametrize(
    "text", ["11O-115", "98.5", "98.5-3", "-5-10", "5-10-", "94*-86*", "9*4-86", "94-86**"]
)
def test_scores_are_never_guessed_at(text):
    with pytest.raises(BadInput):
        read_scores(text, 2)


def test_a_star_marks_the_dealers_score(crib):
    assert [read_scores(text, 2) for text in ("94-86*", "94 * - 86", "94 *86")] == [
        ([94, 86], n) for n in (1, 0, 1)
    ]
    assert View(PositionForm(hand="a23456", scores="94-86*").to_view()).dealer == 1
    words = "analyze", "a23456", "--rollouts", 30, "--scores"
    assert "at 4-6, their crib" in crib(*words, "4-6*").out
    assert "--dealer says otherwise" in crib(*words, "4-6*", "--dealer").err


def test_the_command_reads_a_noted_position_and_refuses_an_endless_one(crib):
    assert (
        "throw to the crib is not known"
        in crib("analyze", "--position", WRITTEN / "position-no-discards.json").out
    )
    padded = (WRITTEN / "position-ranks-only.json").read_bytes() + b" " * (4 << 20) + b"more"
    assert "over the limit" in crib("analyze", "--position", "-", stdin=padded).err
