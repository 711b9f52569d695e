import json
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from crib_agents import load
from crib_agents.analysis import MoveAnalysis, analyze, win_chances
from crib_agents.explanations.grades import behind_text, chance_text, grade_of, margin_text
from crib_env import parse_cards, score_hand
from crib_env.deck.cards import cards_text
from crib_env.engine import reading
from crib_env.engine.game import Game
from crib_env.formats.position import Position

WRITTEN = Path(__file__).parents[1] / "samples" / "written"


def position(hand, scores=(0, 0), dealer=1, **fields):
    return {"seat": 0, "dealer": dealer, "scores": list(scores), "hand": hand} | fields


def sample(name):
    return json.loads((WRITTEN / f"position-{name}.json").read_text())


def by_cards(*arguments):
    return {cards_text(move.cards): move for move in analyze(*arguments).moves}


def test_every_discard_is_ranked_with_its_plain_figures():
    moves = analyze(position("5H 5D 6C JH QS KD"), 600).moves
    chances = [move.win_probability for move in moves]
    assert len(moves) == 15 and chances == sorted(chances, reverse=True)
    assert moves[0].noise == 0 < moves[1].noise and moves[0].margin > 0
    dealt, fives = parse_cards("6C JH QS KD 5D 5H"), moves[-1]
    counts = [score_hand(dealt[:4], starter).total for starter in range(52) if starter not in dealt]
    assert list(fives.cards) == dealt[4:]
    assert (fives.hand_least, fives.hand_most, fives.hand_average) == (
        min(counts),
        max(counts),
        np.mean(counts),
    )
    assert fives.total == pytest.approx(fives.hand_average - fives.crib_average + fives.pegging)


@pytest.mark.parametrize("dealer", [0, 1])
def test_the_crib_allows_for_the_cards_kept_and_for_what_the_other_seat_throws(dealer):
    hand, draw, averages = parse_cards("5C 5D 5H 5S JD KC"), np.random.default_rng(0), []
    deals = [draw.permutation(sorted(set(range(52)) - set(hand)))[:9].tolist() for _ in range(800)]
    views = np.array(
        [Position(**position(cards_text(cards[:6]), dealer=1 - dealer)).to_view() for cards in deals]
    )
    for spec in ("net", "guide"):
        throws = zip(deals, load(spec).choose(views).tolist(), strict=True)
        cribs = [score_hand([*hand[4:], *two], cut, True).total for cards, two in throws for cut in cards[6:]]
        averages.append(np.mean(cribs))
    figure = by_cards(position(cards_text(hand), dealer=dealer), 30)["JD KC"].crib_average
    assert min(averages) - 0.15 < figure < max(averages) + 0.15


def test_a_card_has_its_points_and_the_likely_reply():
    moves = by_cards(position("5C 5D 2S KH", (119, 119), discards="AH QD", starter="7C"), 600)
    assert moves.keys() == {"5C", "5D", "2S", "KH"}
    assert moves["5C"].likely_reply >= 9 and moves["5C"].reply_points > 1.2
    assert moves["2S"].win_probability > moves["5C"].win_probability + 0.1
    best = analyze(
        position("3C 8D KS QH", (119, 120), 0, discards="AH QD", starter="2C", plays=[[1, "7S"]])
    ).moves[0]
    assert (cards_text(best.cards), best.points_now, best.win_probability) == ("8D", 2, 1)


@pytest.mark.parametrize(
    ("hand", "laid", "points"),
    [
        ("9C QD KS", "1KH 0QS 1AD", 0),  # They may hold an ace.
        ("7C KS", "1KH 03S 1AD 09D", 1),  # They have said go, and the king will not fit.
        ("5C", "1KH 0QS 1JD 0AD 16S 03D 1AS", 3),  # fifteen, and the last card
    ],
)
def test_a_card_pegs_a_go_that_is_certain(hand, laid, points):
    plays = [[int(word[0]), word[1:]] for word in laid.split()]
    found = by_cards(position(hand, dealer=0, discards="2H 8H", starter="7S", plays=plays))
    assert found[hand[:2]].points_now == points


def test_renaming_the_suits_changes_no_figure():
    for players, draw in zip((2, 3, 4), list(permutations("CDHS"))[9::7], strict=True):
        game, agent, renamed = (
            Game(players, seed=players),
            load("guide"),
            str.maketrans("CDHS", "".join(draw)),
        )
        while not game.deal_over:
            if game.turn == game.dealer:
                given = Position.from_view(game.view(game.turn)).as_json()
                first = analyze(given, 90).as_json()["moves"]
                second = analyze(json.loads(json.dumps(given).translate(renamed)), 90).as_json()["moves"]
                assert figures(first, renamed) == figures(second, {})
            for card in reading.cards_of(agent.choose(game.view(game.turn)[None])[0]):
                game.play(card)


def figures(moves, renamed):
    return {
        frozenset(card.translate(renamed) for card in move["cards"]): move | {"cards": None} for move in moves
    }


def test_throws_that_differ_only_between_suits_alike_have_the_same_figures():
    moves = by_cards(position("5H 5S 7H 7S JD KC"), 300)
    assert vars(moves["5H KC"]) | {"cards": None} == vars(moves["5S KC"]) | {"cards": None}


def test_the_margin_covers_a_longer_look():
    given = position("2s 4c 6d 8h ts kc", (118, 119))
    quick, long = by_cards(given, 1000), by_cards(given, 8000)
    apart = [abs(move.win_probability - long[cards].win_probability) for cards, move in quick.items()]
    allowed = [np.hypot(move.margin, long[cards].margin) for cards, move in quick.items()]
    assert np.sum(np.greater(apart, allowed)) <= 3
    assert next(iter(long.values())).margin < next(iter(quick.values())).margin / 1.5


def test_a_game_that_hangs_on_their_mistake_is_not_written_off():
    given = sample("written-off")
    chances = [
        analyze(given | {"scores": [114, theirs]}).moves[0].win_probability for theirs in range(109, 104, -1)
    ]
    # What they keep turns on their score, so the chance may dip a little.
    assert chances[0] > 0.015 and all(np.diff(chances) > -0.015)


def test_taking_fifteen_off_the_lead_is_no_error():
    found = analyze(sample("fifteen-on-offer"))
    fifteen = next(move for move in found.moves if move.points_now == 2)
    assert grade_of(fifteen, found) in ("best", "close")


def test_a_position_may_lack_its_suits_or_its_throw():
    by_ranks, forgotten = analyze(sample("ranks-only")), analyze(sample("no-discards"))
    assert "Suits were chosen" in by_ranks.notes[0] and "throw to the crib is not known" in forgotten.notes[0]
    for one, other in zip(by_ranks.moves, forgotten.moves, strict=True):
        assert one.cards[0] // 4 == other.cards[0] // 4
        assert one.win_probability == pytest.approx(other.win_probability, abs=0.03)


def test_a_decided_game_is_ranked_and_graded_by_points():
    found = analyze(position("5H 5D 5C JS 2D 9C", (95, 10), dealer=1), 600)
    fives = next(move for move in found.moves if cards_text(move.cards) == "5D 5H")
    assert found.decided and cards_text(found.moves[0].cards) == "2D 9C"
    assert grade_of(fives, found) == "blunder" and fives.points_behind > 13
    assert behind_text(fives, found).endswith(" points")
    assert not analyze(position("5H 5D 5C JS 2D 9C"), 60).decided


@pytest.mark.parametrize(
    ("chance", "margin", "texts"),
    [
        (0.1794, 0.016, ("18%", "2")),
        (0.1794, 0.004, ("17.9%", "0.4")),
        (0.0002, 0, ("<0.1%", "")),
        (0.997, 0.02, (">99%", "2")),
        (1, 0, ("100%", "")),
    ],
)
def test_only_known_digits_are_printed(chance, margin, texts):
    move = MoveAnalysis((0,), chance, 0, margin=margin)
    assert (chance_text(move), margin_text(move)) == texts


def test_the_first_dealer_wins_about_56_games_in_100():
    assert win_chances([0, 0], dealer=1) == pytest.approx([0.44, 0.56], abs=0.01)
    assert sum(win_chances([10, 50, 30], dealer=0)) == pytest.approx(1)
