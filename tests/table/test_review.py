import dataclasses

import pytest

from crib_agents.analysis import analyze
from crib_agents.explanations.grades import cost_of, grade_of
from crib_agents.review import review
from crib_env.errors import BadInput
from table.games import SAMPLE, new_game, random_game

FEW = 64  # rollouts


@pytest.mark.parametrize(
    ("gap", "noise", "grade"),
    [
        (0, 0, "best"),
        (0.001, 0, "close"),
        (0.04, 0.05, "close"),
        (0.005, 0.004, "slip"),
        (0.02, 0.004, "mistake"),
        (0.04, 0.004, "blunder"),
    ],
)
def test_a_gap_within_the_noise_is_no_error(gap, noise, grade):
    game = new_game().game
    analysis = analyze(game.view(game.turn), FEW)
    best = analysis.moves[0]
    move = dataclasses.replace(best, win_probability=best.win_probability - gap, noise=noise)
    assert grade_of(move, analysis) == grade
    assert cost_of(move, analysis) == pytest.approx(0 if grade in ("best", "close") else gap)


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_sides_skill_is_what_the_others_gave_up_less_what_it_did(players):
    played, steps = random_game(players), []
    found = review(played, FEW, lambda *step: steps.append(step)).as_json()
    total = len(found["decisions"])
    assert steps == [(done, total) for done in range(total + 1)]
    for side in found["sides"]:
        assert side["result"] == (played.game.scores[side["seats"][0]] == 61)
        own = sum(each["cost"] for each in found["decisions"] if each["seat"] in side["seats"])
        others = sum(each["cost"] for each in found["decisions"]) - own
        assert own > 0 and side["skill"] == pytest.approx(others / (len(found["sides"]) - 1) - own)
        assert sum(side["points"].values()) == played.game.scores[side["seats"][0]]
    assert sum(side["skill"] for side in found["sides"]) == pytest.approx(0)
    assert sum(side["luck"] for side in found["sides"]) == pytest.approx(0, abs=1e-4)


@pytest.mark.slow
def test_following_the_analysis_costs_nothing_and_ignoring_it_is_unskilful():
    played = new_game()
    while not played.game.over:
        if played.game.deal_over:
            played.next_deal()
        moves = analyze(played.game.view(played.game.turn), FEW).moves
        played.move(moves[0 if played.game.turn == 0 else -1].cards)
    follower, contrarian = review(played, FEW).as_json()["sides"]
    assert (follower["errors"], follower["cost"]) == (0, 0)
    assert follower["skill"] == pytest.approx(contrarian["cost"]) and contrarian["cost"] > 0.1


def test_a_resigned_game_is_won_by_the_other_side():
    (played := new_game()).resign(0)
    assert [side["result"] for side in review(played).as_json()["sides"]] == [0, 1]


def test_an_unfinished_game_has_no_review():
    with pytest.raises(BadInput, match="not finished"):
        review(new_game())


@pytest.mark.slow
def test_the_command_lists_errors_worst_first(crib):
    found = crib("review", SAMPLE, "--rollouts", FEW, "--json").json()
    costs = sorted(
        (one["cost"] for one in found["decisions"] if one["seat"] == 0 and one["cost"]), reverse=True
    )
    lines = crib("review", SAMPLE, "--rollouts", FEW).out.split("worst first")[1].splitlines()[2:]
    printed = [float(line.split()[-2].removesuffix("%")) / 100 for line in lines if "%" in line]
    assert costs and printed == pytest.approx(costs, abs=0.005)
    assert crib("review", "missing.json").status == 2
