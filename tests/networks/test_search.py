from collections import Counter

import numpy as np
import pytest

from crib_agents import load
from crib_agents.network.net import ShippedNet
from crib_agents.search import beliefs, search
from crib_env import layout as at
from crib_env import parse_cards, score_hand
from crib_env.deck.cards import cards_text
from crib_env.engine import reading
from crib_env.engine.game import Game
from crib_env.engine.views import view_of
from crib_env.formats.position import parse_position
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
    assert search(skunk, seen, np.arange(2), 100).chances.min() > 1.4
    assert search(ShippedNet().network(2), seen, np.arange(2), 100).chances.max() <= 1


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


def test_imagined_worlds_fit_the_view_and_its_gos():
    gos = 0
    for players in (2, 3, 4):
        for game in turns(players, seed=1, deals=2):
            if game.state[at.PHASE] == at.PLAYING:
                seen = game.view(game.turn)
                worlds = beliefs.imagine_play(ShippedNet().network(players), seen, 20, key=1)
                assert worlds.weights.sum() == pytest.approx(1)
                for state in worlds.states:
                    assert np.array_equal(view_of(state, game.turn), seen)
                    for seat in range(players):
                        gos += (room := seen[at.GO_ROOM + seat]) > 0
                        assert all(card // 4 >= room for card in reading.hand(state, seat))
    assert gos


def chance_of_holding(rank, seen):
    worlds = beliefs.imagine_play(ShippedNet().network(2), seen, 4000, key=1)
    assert worlds.hands is not None
    return sum(
        w for state, w in zip(*worlds[:2], strict=True) if rank in [c // 4 for c in reading.hand(state, 1)]
    )


def test_a_dealer_who_passes_up_fifteen_is_less_likely_to_hold_a_five():
    led = {"discards": ["AH", "2D"], "starter": "7C"}
    passed_up = view("3C 4D QS", plays=[[0, "KH"], [1, "9S"]], **led)
    no_chance = view("3C KH QS", plays=[[0, "4D"], [1, "9S"]], **led)
    assert chance_of_holding(4, passed_up) < 0.6 * chance_of_holding(4, no_chance)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_imagined_hands_hold_pairs_as_often_as_kept_hands_do(players):
    def pairs(state):
        return 4 - len({card // 4 for card in reading.hand(state, state[at.DEALER])})

    real, imagined, uniform = [], [], []
    for seed in range(1000):
        game = next(game for game in turns(players, seed) if game.state[at.PHASE] == at.PLAYING)
        real.append(pairs(game.state))
        if seed < 20:
            seen = game.view(game.turn)
            imagined += map(
                pairs, beliefs.imagine_play(ShippedNet().network(players), seen, 200, seed).states
            )
            uniform += map(pairs, beliefs.sample_worlds(seen, 200, seed)[0])
    assert np.mean(imagined) == pytest.approx(np.mean(real), abs=0.06)
    assert np.mean(uniform) < np.mean(real) - 0.1


def test_beliefs_foretell_the_networks_hidden_cards_better_than_chance():
    scores = Counter()
    for seed in range(60):
        game = next(game for game in turns(2, seed) if game.state[at.LAID] == 4)
        seen, other = game.view(game.turn), 1 - game.turn
        truth = [card // 4 for card in reading.hand(game.state, other)]
        worlds = beliefs.imagine_play(ShippedNet().network(2), seen, 400, seed)
        for name, (states, weights) in {
            "ours": worlds[:2],
            "chance": beliefs.sample_worlds(seen, 400, seed),
        }.items():
            right = [[card // 4 for card in reading.hand(state, other)] == truth for state in states]
            scores[name] += np.average(right, weights=weights)
    assert scores["ours"] > 2 * scores["chance"]
