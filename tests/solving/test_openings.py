import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from crib_agents import load
from crib_agents.core.probs import probs_of_moves
from crib_agents.core.public_pegging import PONE
from crib_agents.core.rank_sets import MOST_HANDS, copies_in_sets, hand_numbers, rank_sets
from crib_agents.core.rollouts import play_out
from crib_agents.network.checkpoints import Checkpoint, write_checkpoint
from crib_agents.network.lookahead import LEADING
from crib_agents.network.net import NetAgent, ShippedNet
from crib_agents.network.opener import first_cards, is_first_card, without_opener
from crib_agents.solving import cfr
from crib_agents.solving.model import Opening
from crib_agents.solving.whole_play import WholePlay
from crib_env import BadInput
from crib_env import layout as at
from crib_env.formats.position import Position
from crib_env.kernels.devices import CPU
from crib_env.observation import observe
from crib_training.openings import Student, examples_of, main, suits_score
from crib_training.selfplay.experience import deal_next

NET = ShippedNet().network(2).trunk
START = Opening(70, 70, 12, 0, 0)  # A king is cut.


class OnlyPairsCount:
    """A model in which any four cards are kept, and the dealer wins by pairing the lead."""

    net = NET

    def keep_rates(self, seat, opening):
        return np.ones(MOST_HANDS)

    def first_probs(self, opening, seat):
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_network_learns_the_odds_that_it_is_taught_and_opens_from_its_file(tmp_path):
    highest = np.broadcast_to(np.eye(13)[rank_sets(4)[:, -1]], (LEADING + 1, MOST_HANDS, 13))
    examples, student = (
        examples_of(NET, START, highest, 0),
        Student(NetAgent(without_opener(ShippedNet().network(2).checkpoint))),
    )

    def agreement():
        write_checkpoint(tmp_path / "net.safetensors", student.checkpoint())
        odds = load(tmp_path / "net.safetensors").odds(examples.views[::10])
        return (odds[:, :4] * examples.probs[::10]).sum(axis=1).mean()

    untaught = NetAgent(student.checkpoint()).opener
    assert np.allclose(untaught.values(examples.views), NET.values(examples.views), atol=1e-5)
    before = agreement()
    student.learn([examples], 1, np.random.default_rng(0))
    assert agreement() > before + 0.25


@pytest.mark.slow
def test_net_mixes_its_first_card_alone_and_its_moves_repeat_and_follow_its_policy():
    net, views = load("net"), []
    play_out(
        CPU,
        deal_next(CPU, np.zeros((3000, at.SIZE), np.int8), 2, 1),
        lambda v: views.append(v) or net.choose(v),
    )
    views = np.concatenate(views)
    first, odds, moves = is_first_card(views), net.odds(views), net.choose(views)
    assert np.array_equal(moves[::-1], net.choose(views[::-1]))
    assert np.array_equal(
        odds[~first], probs_of_moves(views[~first], net.best_moves(views, net.values(views))[~first])
    )
    seen = observe(views[first])
    policy, cards = net.policy(*seen), net.act(*seen)
    likeliest = policy.max(axis=1).mean()
    assert 0.6 < likeliest < 0.95 and np.array_equal(cards, moves[first, 0])
    assert np.mean(cards == policy.argmax(axis=1)) == pytest.approx(likeliest, abs=0.015)


def test_openings_with_a_part_missing_are_refused():
    whole = ShippedNet().network(2).checkpoint
    tensors = {name: one for name, one in whole.tensors.items() if name != "opener.play.embedding"}
    with pytest.raises(BadInput, match=r"opener\.play\.embedding is missing"):
        NetAgent(Checkpoint(whole.header, tensors))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["net", "no/folder/net.safetensors"], "a folder that exists"),
        (["net", "x" * 5000], "too long"),
        (["net-skunk", "out"], "only for two players who play to win"),
        (["greedy", "out"], "takes a value network"),
        (["net", "out", "--rounds", "100000000000"], "--rounds must be from 1"),
    ],
)
def test_the_command_names_a_mistake(words, cause, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["openings", *words])
    with pytest.raises(SystemExit):
        main()
    assert cause in capsys.readouterr().err and not any(tmp_path.iterdir())
