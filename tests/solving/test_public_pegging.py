"""The public play is a second telling of the rules, so it is held equal to them."""

import random

from crib_agents.core.public_pegging import lay, needs_of, play_of, ranks_that_fit, say_go
from crib_env import Game, View
from crib_env import layout as at


def test_it_follows_the_rules_through_random_games():
    chance, gos, pegged_out = random.Random(0), 0, 0
    for seed in range(60):
        game = Game(target=61, seed=seed)
        while not game.over:
            while View(game.view(0)).discarding:
                game.play(chance.choice(game.legal_cards()))
            play, scores = play_of(game.state), game.scores
            while not game.deal_over:
                assert play == play_of(game.state)
                events = game.play(card := chance.choice(game.legal_cards()))
                scores = [event.scores for event in events if event.kind not in ("hand", "crib", "win")][-1]
                play = lay(play, card // 4)
                while play.held and min(needs_of(play)) > 0:
                    seat = game.dealer if play.seat else 1 - game.dealer
                    if View(game.view(seat)).hand[0] // 4 < ranks_that_fit(play):
                        break
                    play, gos = say_go(play), gos + 1
            needs = [max(need, 0) for need in needs_of(play)]
            assert needs == [61 - scores[1 - game.dealer], 61 - scores[game.dealer]]
            pegged_out += game.over and not game.state[at.SHOWN]
            if not game.over:
                game.next_deal()
    assert gos > 200 and pegged_out > 5
