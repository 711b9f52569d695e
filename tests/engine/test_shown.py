import random

import pytest

from crib_env import BadInput, Game, layout
from crib_env.engine.shown import CRIB, STARTER, shown_of


@pytest.mark.parametrize("players", [2, 3, 4])
def test_it_is_what_the_events_told_the_table(players):
    rng, endings = random.Random(0), set()
    for number in range(25):
        game, told = Game(players, 61, number=number), [layout.NONE] * 52
        while not game.over:
            if game.deal_over:
                game.next_deal()
                told = [layout.NONE] * 52
            for event in game.play(rng.choice(game.legal_cards())):
                for card in event.cards:
                    told[card] = {"cut": STARTER, "crib": CRIB}.get(event.kind, event.seat)
            if game.deal_over:
                assert shown_of(game.state).tolist() == told
                endings.add((CRIB in told, told.count(0) == 4))
    assert endings == {(True, True), (False, True), (False, False)}


def test_an_unfinished_deal_shows_nothing():
    with pytest.raises(BadInput, match="finished deal"):
        shown_of(Game().state)
