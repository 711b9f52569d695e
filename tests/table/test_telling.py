import pytest

from crib_app.table.board import outcome, pegs, skunk_lines, teller_for
from crib_app.web.position_form import PositionForm
from crib_env import layout as at
from crib_env.deck.cards import parse_cards
from crib_env.deck.counting import Count, pips, score_play
from crib_env.engine.events import Event
from crib_env.formats.position import Position
from crib_records.telling import call
from table.games import new_game, random_steps


def lay(text):
    laid = parse_cards(text)
    return Event("lay", 1, (laid[-1],), score_play(laid), (0, 5), pips(laid))


def test_a_card_that_scores_two_ways_announces_both_to_each_viewer():
    told = [teller_for(new_game().record, viewer).event(lay("4C 6D 5H")) for viewer in (0, 1)]
    assert told == [
        f"{who} 5♥, count 15: fifteen for 2 and a run of three for 3" for who in ("West lays", "You lay")
    ]


@pytest.mark.parametrize(
    ("cards", "words"),
    [
        ("7C", "seven"),
        ("KC KD", "twenty and a pair"),
        ("7C 8D", "fifteen two"),
        ("4C 6D 5H", "fifteen two and a run of three is five"),
        ("KC QD TH", "thirty"),
        ("KC 7D 7H 7S", "thirty-one for two and a pair royal is eight"),
    ],
)
def test_the_play_is_called_as_players_do(cards, words):
    assert call(lay(cards)) == words


@pytest.mark.parametrize(
    ("scores", "worth", "words"),
    [
        ([121, 91], 1, "You win"),
        ([121, 90], 2, "You win. West is skunked"),
        ([61, 121], -2, "West wins. You are skunked"),
        ([60, 121], -3, "West wins. You are double skunked"),
        ([100, 121, 90], -1, "West wins. North is skunked"),
        ([121, 90, 121, 90], 2, "You & North win. West & East are skunked"),
    ],
)
def test_the_result(scores, worth, words):
    played = new_game(len(scores), 121)
    played.game.state[at.PHASE] = at.GAME_OVER
    played.events = (Event("win", scores.index(121), (), Count(()), tuple(scores), 0),)
    assert outcome(played, 0) == worth
    assert teller_for(played.record, 0).event(played.events[-1]) == words


def test_skunk_lines():
    assert (skunk_lines(121), skunk_lines(61)) == ([90, 60], [30])


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_pegs_leapfrog_and_match_the_score(players):
    for played in random_steps(new_game(players, muggins=players > 2)):
        for side, pair in enumerate(pegs(played)[-1]):
            reached = sorted({0} | {event.scores[side] for turn in played.turns for event in turn.events})
            assert sorted(pair) == [0, *reached][-2:] and max(pair) == played.game.scores[side]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_analysis_form_holds_any_position(players):
    for played in random_steps(new_game(players)):
        if not played.game.deal_over:
            view = played.game.view(seat := played.game.turn)
            real, read = Position.from_view(view), Position.from_view(PositionForm.from_view(view).to_view())
            assert read.plays == tuple(((who - seat) % players, card) for who, card in real.plays)
            assert read.scores == real.scores[seat:] + real.scores[:seat]
            assert (read.dealer + seat) % players == real.dealer
            assert (read.legal, read.discards, read.starter) == (real.legal, real.discards, real.starter)
