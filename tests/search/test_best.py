import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest

from crib_agents import Agent, load
from crib_agents.core.keeps import deal_behind, discard_view
from crib_agents.core.leaves import PEGGING, WIN
from crib_agents.core.public_pegging import DEALER, PONE
from crib_agents.network.net import ShippedNet
from crib_agents.search import evaluate
from crib_agents.search.fallible import noisy_network
from crib_agents.search.opponents import OpponentModel
from crib_env import layout as at
from crib_env import parse_cards, score_hand
from crib_env.deck.cards import cards_text
from crib_env.engine import reading
from crib_env.engine.game import Game
from crib_env.formats.position import parse_position
from crib_env.kernels.rng import mix
from crib_env.observation import observe


def view(hand, scores=(0, 0), dealer=1, **fields):
    position = {"players": 2, "target": 121, "seat": 0, "dealer": dealer, "scores": list(scores)}
    return parse_position(position | {"hand": hand.split()} | fields).to_view()


def move(spec, seen):
    return cards_text(card for card in load(spec).choose(seen[None])[0] if card != at.NONE)


def turns(players, seed, deals=1):
    game, net = Game(players, seed=seed), load("net")
    for _ in range(deals):
        while not game.deal_over:
            yield game
            game.play(int(net.choose(game.view(game.turn)[None])[0, 0]))
        game.next_deal()


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_search_lays_legal_cards_at_every_table(players):
    agent = load("best:60")
    for game in turns(players, seed=players):
        assert agent.act(*observe(game.view(game.turn)[None]))[0] in game.legal_cards()


def test_the_search_plays_for_the_skunk_if_its_network_does():
    """The game is all but won, and they need one more deal to get past the line."""
    seen, skunk = view("5H 5D 6C JH QS KD", (118, 60)), ShippedNet("skunk").network(2)
    plain = ShippedNet().network(2).trunk
    assert evaluate(seen, np.arange(2), noisy_network(skunk), skunk, 100).values[:, WIN].min() > 1.4
    assert evaluate(seen, np.arange(2), noisy_network(plain), plain, 100).values[:, WIN].max() < 1.001


def test_a_shipped_network_can_be_given_another_name():
    (agent := load("net")).name = "Champion"
    seen = view("5H 5D 6C JH QS KD")[None]
    assert np.array_equal(agent.choose(seen), load("net").choose(seen))


@pytest.mark.parametrize("spec", ["net", "best:200"])
def test_both_steps_of_a_discard_belong_to_one_choice(spec):
    agent = load(spec)
    for seed in range(25):
        game = Game(seed=seed)
        first, second = agent.choose(game.view(game.turn)[None])[0]
        game.play(first)
        assert agent.choose(game.view(game.turn)[None]).tolist() == [[second, at.NONE]]


@pytest.mark.parametrize("spec", ["net", "best"])
def test_it_lays_a_card_that_pegs_out(spec):
    played = {"discards": ["AH", "QD"], "starter": "2C", "plays": [[1, "7S"]]}
    assert move(spec, view("3C 8D KS QH", (119, 120), dealer=0, **played)) == "8D"


@pytest.mark.slow
def test_best_keeps_a_hand_that_is_sure_to_count_out():
    rng, table, tempted = np.random.default_rng(0), load("expected"), 0
    for _ in range(25):
        dealt = sorted(rng.choice(52, 6, replace=False).tolist())
        starters = sorted(set(range(52)) - set(dealt))

        def least(thrown, dealt=dealt, starters=starters):
            return min(score_hand(set(dealt) - set(thrown), starter).total for starter in starters)

        sure = max(least((a, b)) for a in dealt for b in dealt if a < b)
        if sure:
            seen = view(cards_text(dealt), (121 - sure, 100))
            assert least(parse_cards(move("best", seen))) == sure
            tempted += least(table.choose(seen[None])[0].tolist()) < sure
    assert tempted, "no deal had a better average than its sure hand"


def test_a_responder_values_a_lead_by_what_its_own_opponent_would_reply():
    """`greedy` makes fifteen off a five, and `Shy` avoids it."""

    class Shy(Agent):
        def choose(self, views):
            moves = load("greedy").choose(views)
            for seen, chosen in zip(views, moves, strict=True):
                if seen[at.LAID] == 1:
                    hand = reading.hand(seen, seen[at.TURN])
                    chosen[0] = next((card for card in hand if card // 4 not in (4, 9, 10, 11, 12)), hand[0])
            return moves

    seen = view("5C 8D 9S 7H", (60, 60), discards=["AH", "2D"], starter="3C")
    values = {}
    for name, opponent in {"greedy": load("greedy"), "shy": Shy()}.items():
        found = evaluate(
            seen, np.arange(4), OpponentModel.of(opponent), ShippedNet().network(2).trunk, 400, True
        )
        values[name] = found.values[0, PEGGING]
    assert values["shy"] > values["greedy"] + 0.2


@pytest.mark.parametrize("players", [2, 3])
def test_a_responder_plays_a_deal_and_survives_pickling(players):
    agent = pickle.loads(pickle.dumps(load("responder:guide")))
    assert agent.name == "responder:guide"
    for game in turns(players, seed=players):
        assert agent.act(*observe(game.view(game.turn)[None]))[0] in game.legal_cards()


@pytest.mark.slow
def test_best_gains_on_net_against_an_opponent_that_it_was_not_modelled_on():
    """Near the end, where few deals show it. The benchmark measures whole games."""
    gain_in_a_deal = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/gains.py"))["gain_in_a_deal"]
    best, net, expert = load("best"), load("net"), OpponentModel.of(load("expert"))
    gains = []
    for key, scores in enumerate([(108, 104), (114, 108), (110, 116)]):
        for number in range(20):
            known = discard_view(scores, DEALER, PONE)
            known[at.STARTER] = deal_behind(known, 1, mix(key, -1 - number))[0, at.STARTER]
            deal = expert, known, number % 2, mix(key, number)
            gains.append(gain_in_a_deal(best, *deal) - gain_in_a_deal(net, *deal))
    assert np.mean(gains) > 2 * np.std(gains) / len(gains) ** 0.5
