import collections
import random

import pytest

from crib_env import Game, IllegalMove, layout
from crib_env.engine import reading
from crib_env.engine.rules import games_lost
from engine.playing import arranged, dealt, play, positions
from engine.referee import Referee


def check_deal(game, rng):
    """Play one deal at random beside the referee."""
    referee = Referee(*dealt(game.state), game.dealer, game.scores, game.target)
    while referee.turn is not None:
        assert (game.turn, game.legal_cards()) == (referee.turn, referee.legal)
        card = rng.choice(referee.legal)
        told = [
            (event.kind, event.seat, event.cards, event.points, event.scores) for event in game.play(card)
        ]
        assert told == referee.play(card)
        assert game.scores == referee.scores
    assert game.deal_over
    assert game.legal_cards() == []
    assert game.over == (referee.ended_on is not None)
    return referee.ended_on


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("target", [121, 61])
def test_whole_games_agree_with_the_referee(players, target):
    rng = random.Random(players)
    for seed in range(25):
        game = Game(players, target, seed)
        while not check_deal(game, rng):
            dealer, scores = game.dealer, game.scores
            game.next_deal()
            assert (game.dealer, game.scores) == ((dealer + 1) % players, scores)


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.slow
def test_every_kind_of_ending_agrees_with_the_referee(players):
    rng, endings = random.Random(players), collections.Counter()
    for seed in range(700):
        scores = [121 - rng.choice([1, 2, 3, 5, 8, 11, 14, 18]) for _ in range(players)]
        endings[
            check_deal(arranged(players, seed=seed, scores=scores[:2] * 2 if players == 4 else scores), rng)
        ] += 1
    assert min(endings[kind] for kind in ("cut", "lay", "last card", "hand", "crib")) >= 5, endings


def in_play(pone, dealer, **options):
    """Seat 0 leads. The last two cards of each hand are thrown."""
    game = arranged(**{"dealer": 1, "hands": [pone, dealer], "starter": "8H"} | options)
    play(game, f"{pone[-5:]} {dealer[-5:]}")
    return game


def scored(events):
    return [(event.seat, part.kind, part.points) for event in events for part in event.scored.combinations]


def test_a_run_cannot_skip_a_repeated_rank():
    assert scored(play(in_play("6C 6D AC AD KC KD", "5C 5D AH AS KH KS"), "6C 5C 6D 5D")) == []


def test_a_card_that_scores_two_ways_announces_both():
    game = in_play("4C 5C AC AD KC KD", "6C 6D AH AS KH KS")
    assert scored(play(game, "4C 6C 5C")) == [(0, "fifteen", 2), (0, "run", 3)]
    assert game.scores == [5, 0]


@pytest.mark.parametrize(
    ("pone", "dealer", "order", "expected"),
    [
        (
            "KC TC 9C 7C 2C 2D",
            "QC AC 8C 6C 2H 2S",
            "KC QC TC AC 9C 8C 7C 6C",
            [(1, "run", 4), (1, "last card", 1)],
        ),
        (
            "KC TC 4C 6C 2C 2D",
            "QC AC 2H 3C 9H 9S",
            "KC QC TC AC 6C 3C 4C 2H",
            [(1, "fifteen", 2), (1, "run", 3), (1, "last card", 1)],
        ),
        ("KC TC KD 7C 2C 2D", "QC AC 9C 5C 2H 2S", "KC QC TC AC KD 9C 7C 5C", [(1, "thirty-one", 2)]),
        (
            "KC TC 4C 8C 2C 2D",
            "QC AC 2H AD 9H 9S",
            "KC QC TC AC 4C 2H 8C AD",
            [(1, "fifteen", 2), (1, "last card", 1)],
        ),
    ],
)
def test_the_final_card(pone, dealer, order, expected):
    game = in_play(pone, dealer)
    events = play(game, order)
    assert scored(event for event in events if event.kind in ("lay", "last card")) == expected
    assert game.state[layout.PEGGED + 7] == sum(points for *_, points in expected)


def test_after_a_go_the_next_player_leads_and_pairs_do_not_carry_over():
    game = in_play("KC 9C 7C 7D 2C 2D", "QC 9D 6C 6D 2H 2S")
    assert scored(play(game, "KC QC 9C")) == [(0, "go", 1)]
    assert (game.turn, game.state[layout.COUNT]) == (1, 0)
    assert scored(play(game, "9D")) == []


def test_a_dealer_on_119_wins_on_his_heels():
    game = arranged(dealer=1, scores=[120, 119], starter="JH")
    while not game.over:
        events = game.play(game.legal_cards()[0])
    assert [(event.kind, event.seat) for event in events[-2:]] == [("cut", 1), ("win", 1)]
    assert (game.scores, reading.winners(game.state), reading.plays(game.state)) == ([120, 121], [1], [])


def test_pone_counts_first_and_nothing_later_is_scored():
    game = in_play("KC TC KD 7C 2C 2D", "QC AC 9C 5C 2H 2S", scores=[119, 116])
    events = play(game, "KC QC TC AC KD 9C 7C 5C")
    assert [event.kind for event in events] == ["lay", "hand", "win"]
    assert game.scores == [121, 120]


@pytest.mark.parametrize(
    ("score", "target", "games"),
    [
        (120, 121, 1),
        (91, 121, 1),
        (90, 121, 2),
        (61, 121, 2),
        (60, 121, 3),
        (31, 61, 1),
        (30, 61, 2),
        (0, 61, 2),
    ],
)
def test_skunks(score, target, games):
    assert games_lost(score, target) == games


@pytest.mark.parametrize("players", [2, 3, 4])
def test_an_illegal_card_changes_nothing(players):
    reasons = set()
    for game in positions(players, 2):
        before = game.state.tobytes()
        for card in {*range(-1, 53), 2.5, "5H", None} - set(game.legal_cards()):
            with pytest.raises(IllegalMove) as caught:
                game.play(card)
            reasons |= {
                text for text in ("not hold", "past 31", "is over", "0 to 51") if text in str(caught.value)
            }
        assert game.state.tobytes() == before
    assert len(reasons) == 4
