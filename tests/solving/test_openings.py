import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from crib_agents.core.public_play import PONE
from crib_agents.core.ranges import MOST_HANDS, copies_in_sets, hand_numbers, rank_sets
from crib_agents.network.lookahead import LEADING
from crib_agents.network.net import ShippedNet, SoftAgent
from crib_agents.solving import cfr
from crib_agents.solving.model import TEMPERATURE, Opening
from crib_agents.solving.opener import Opener, first_cards, read_corrections, write_corrections
from crib_agents.solving.whole_play import WholePlay
from crib_env import BadInput
from crib_env.formats.position import Position
from crib_training.openings import Student, lesson_of, suits_score

NET = ShippedNet().network(2).trunk
START = Opening(70, 70, 12, 0, 0)  # A king is cut.


class OnlyPairsCount:
    """A model in which any four cards are kept, and the dealer wins by pairing the lead."""

    net = NET

    def keep_rates(self, seat, opening):
        return np.ones(MOST_HANDS)

    def first_odds(self, opening, seat):
        return copies_in_sets(4) / 4

    def game(self, opening, ranges):
        panels, ways = np.zeros((0, 6), np.int32), np.zeros(0, np.float32)
        if opening.lead == opening.reply:
            panels, ways = np.int32([[PONE, 0, 455, 455, 455, 0]]), np.ones((455, 455), np.float32)
            for held, left in zip(copies_in_sets(3).T, 4 - np.bincount(opening[2:]), strict=True):
                ways *= np.float32([math.perm(left, both) for both in range(7)])[held[:, None] + held]
        no_moves = np.int32([[2, 0, 0, 0, 0, 1]])
        return cfr.Game(
            no_moves, np.zeros(910, np.uint16), panels, -0.01 * ways.ravel(), np.concatenate(ranges)
        )


def number_of(*ranks):
    return hand_numbers()[np.array(ranks) @ 13 ** np.arange(4)]


def test_the_whole_play_finds_the_odds_and_values_of_a_game_with_a_known_answer():
    with ThreadPoolExecutor(1) as pool:
        odds, values = WholePlay(OnlyPairsCount(), START, pool).solve(24)
    assert odds[3, number_of(0, 3, 7, 9), 3] > 0.98
    hand = number_of(1, 1, 1, 6)
    assert odds[LEADING, hand, 1] > 0.75
    paired = values[6, hand, 6]
    assert values[6, hand, 1] == 0 < paired
    for rank, unseen in [(1, 1), (6, 3)]:
        holds_one = 1 - math.comb(47 - unseen, 4) / math.comb(47, 4)
        assert -values[LEADING, hand, rank] / paired == pytest.approx(holds_one, rel=0.06)


def test_the_corrections_do_not_see_the_throw_and_are_not_taught_flushes_or_nobs():
    def view(hand, discards):
        position = Position(seat=0, dealer=1, scores=(9, 9), hand=hand, discards=discards, starter="8S")
        return position.to_view()

    plain = np.array([view("2C 4C 9C JD", "4D 4H"), view("2C 4C 9C JD", "AS KS")])
    assert np.array_equal(*first_cards(plain).views) and not np.array_equal(*plain)
    others = [view("2C 4C 9C JC", "AS KS"), view("2C 4C 9C JS", "AS KS")]
    assert suits_score(np.array([*plain, *others])).tolist() == [False, False, True, True]


def test_corrections_learn_the_odds_that_they_are_taught_and_open_from_their_file(tmp_path):
    highest = np.broadcast_to(np.eye(13)[rank_sets(4)[:, -1]], (LEADING + 1, MOST_HANDS, 13))
    lesson, student, path = lesson_of(NET, START, highest, 0), Student(NET), tmp_path / "openings.safetensors"

    def agreement():
        write_corrections(path, student.corrections(), 1)
        odds = SoftAgent(Opener(NET, read_corrections(path)), TEMPERATURE).odds(lesson.views[::10])
        return (odds[:, :4] * lesson.odds[::10]).sum(axis=1).mean()

    assert np.allclose(
        Opener(NET, student.corrections()).values(lesson.views), NET.values(lesson.views), atol=1e-5
    )
    before = agreement()
    student.learn([lesson], 1, np.random.default_rng(0))
    assert agreement() > before + 0.25
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    with pytest.raises(BadInput, match="damaged"):
        read_corrections(path)
