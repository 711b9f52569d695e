import itertools
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from crib_agents import load
from crib_agents.core.probs import probs_of_moves
from crib_agents.core.rank_sets import MOST_HANDS, copies_in_sets, hand_numbers, rank_sets
from crib_agents.core.rollouts import play_out
from crib_agents.network.checkpoints import Checkpoint, write_checkpoint
from crib_agents.network.lookahead import LEADING
from crib_agents.network.net import NetAgent, ShippedNet
from crib_agents.network.opener import first_cards, is_first_card, without_opener
from crib_agents.solving import cfr
from crib_agents.solving.model import Model, any_card
from crib_agents.solving.priors import Start
from crib_agents.solving.whole_play import Effort, WholePlay
from crib_env import BadInput
from crib_env import layout as at
from crib_env.formats.position import Position
from crib_env.kernels.devices import CPU
from crib_env.observation import observe
from crib_training.openings import Student, examples_of, main, suits_score
from crib_training.selfplay.experience import deal_next

NET = ShippedNet().network(2).trunk
START = Start(70, 70, 12)  # A king is cut.


def only_pairs_count(opening, stakes, ranges, *effort):
    """A game in which the dealer wins by pairing the lead."""
    ways = np.full((455, 455), opening.lead == opening.reply, np.float32)
    seen = np.bincount([opening.start.starter, opening.lead, opening.reply], minlength=13)
    for held, left in zip(copies_in_sets(3).T, 4 - seen, strict=True) if ways.any() else ():
        ways *= np.float32([math.perm(left, both) for both in range(7)])[held[:, None] + held]

    def pay(seat, now):
        others = np.split(now.reach, 2)[1 - seat].sum(axis=1)
        np.split(now.values, 2)[seat][:] += (0.01 if seat else -0.01) * (ways @ others)[:, None]

    return cfr.Game(cfr.Tree(np.int32([[2, 0, 0, 0, 0, 1]]), np.zeros(910, np.uint16)), pay, ranges)


def number_of(*ranks):
    return hand_numbers()[np.array(ranks) @ 13 ** np.arange(4)]


@pytest.mark.slow
def test_the_whole_play_finds_the_first_cards_of_a_game_with_a_known_answer(monkeypatch):
    monkeypatch.setattr("crib_agents.solving.whole_play.game_after", only_pairs_count)
    at_random = np.broadcast_to(any_card()[:, :, None], (14, MOST_HANDS, 4, cfr.BUCKETS))
    with ThreadPoolExecutor(1) as pool:
        play = WholePlay(Model(NET), START, pool)
        whole = play.solve(at_random, Effort(24, 0, False))[..., 0]
        after_a_four = play.solve(at_random, Effort(24, 0, False), [3])[..., 0]
    pairing = 3, number_of(0, 3, 7, 9), 1
    assert whole[pairing] > 0.98 and after_a_four[pairing] > 0.98
    assert whole[LEADING, number_of(1, 1, 1, 6), 0] > 0.75
    assert after_a_four[4:] == pytest.approx(at_random[4:, ..., 0])
    # With nothing to gain, a seat mixes evenly between its ranks.
    assert whole[12, number_of(0, 3, 7, 9)] == pytest.approx([0.25] * 4, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(("leads", "due"), [(range(13), LEADING), ([3], 3)])
def test_a_solve_that_falls_due_gives_its_whole_iterations_so_far(monkeypatch, leads, due):
    monkeypatch.setattr("crib_agents.solving.whole_play.game_after", only_pairs_count)
    at_random = np.broadcast_to(any_card()[:, :, None], (14, MOST_HANDS, 4, cfr.BUCKETS))

    def solved(iterations, turns):
        begun = itertools.count()
        with ThreadPoolExecutor(1) as pool:
            play = WholePlay(Model(NET), START, pool, lambda lead: lead == due and next(begun) >= turns)
            return play.solve(at_random, Effort(iterations, 0, False), leads)

    assert np.array_equal(solved(24, turns=1), at_random)
    three = solved(3, turns=math.inf)
    assert np.array_equal(solved(24, turns=7), three) and not np.allclose(three, at_random)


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
