import random

import pytest

from crib_app.web.entry import Click, entered
from crib_app.web.position_form import PositionForm
from crib_env import BadInput, View
from crib_env.deck.cards import card_text
from crib_env.engine.game import Game


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("seed", range(3))
def test_the_picker_follows_a_deal_card_by_card(players, seed):
    game, draw = Game(players, seed=seed), random.Random(seed)
    entry = {"form": PositionForm(players=players, dealer=game.dealer)}

    def click(*cards, go=False):
        entry.update(entered(Click(form=entry["form"], cards=list(map(card_text, cards)), go=go)))

    for card in View(game.view(0)).hand:
        click(card)
    while not game.deal_over:
        seat, card, discarding = game.turn, draw.choice(game.legal_cards()), View(game.view(0)).discarding
        if not discarding:
            while entry["seat"] != seat or entry["count"] != View(game.view(0)).count:
                click(go=True)
            assert entry["scores"] == game.scores and entry["may_analyse"] == (seat == 0)
            assert seat or entry["open"] == list(map(card_text, game.legal_cards()))
        if seat == 0 or not discarding:
            click(card)
        for event in game.play(card):
            if event.kind == "cut":
                click(*event.cards)
    assert entry["field"] is None and len(entry["plays"]) == 4 * players


def test_heels_are_pegged_and_a_card_out_of_place_is_refused():
    form = PositionForm(hand="2c 7d 8h 9c 9d kh", discards="2c kh", scores="119*-50")
    assert entered(Click(form=form, cards=["JS"])).over
    for click in (Click(form=form, cards=["7D"]), Click(form=form, go=True)):
        with pytest.raises(BadInput, match="cannot come next"):
            entered(click)
