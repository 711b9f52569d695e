"""Every agent gives the chance of each card, and a discard is drawn once."""

from collections import Counter

import numpy as np
import pytest

from crib_agents import MixingAgent, load
from crib_agents.core.probs import option_moves
from crib_env import BadInput, Game, View
from crib_env.observation import observe
from engine.playing import positions


class TwoThrows(MixingAgent):
    """Throws its lowest two cards three times in four, and else its second and third."""

    def odds(self, views):
        odds = np.zeros((len(views), 15))
        odds[:, [0, 5]] = 0.75, 0.25
        return odds


def seen(game):
    return [array[0] for array in observe(game.view(game.turn)[None])]


@pytest.mark.parametrize("name", ["random", "greedy", "guide", "net"])
def test_act_plays_a_card_that_the_policy_allows(name):
    agent = load(name)
    games = [game for players in (2, 3) for game in positions(players, 2) if not game.deal_over]
    views = np.array([game.view(game.turn) for game in games])
    observations, masks = observe(views)
    policy, odds = agent.policy(observations, masks), agent.odds(views)
    assert policy.sum(axis=1) == pytest.approx(1) and not policy[masks == 0].any()
    assert policy[np.arange(len(views)), agent.act(observations, masks)].all()
    assert odds.sum(axis=1) == pytest.approx(1) and not odds[option_moves(views)[:, :, 0] < 0].any()
    assert np.array_equal(agent.policy(observations[7], masks[7]), policy[7])


def test_the_second_card_of_a_discard_is_drawn_given_the_first():
    agent, start = TwoThrows().seeded(1), Game(seed=3)
    low, middle, high = start.legal_cards()[:3]
    assert agent.policy(*seen(start))[[low, middle]].tolist() == [0.75, 0.25]
    throws = Counter()
    for _ in range(400):
        game = start.clone()
        for _ in range(2):
            game.play(agent.act(*seen(game)))
        throws[tuple(View(game.view(start.turn)).discards)] += 1
    assert set(throws) == {(low, middle), (middle, high)} and 270 < throws[low, middle] < 330


def test_a_seed_repeats_the_draws():
    views = np.repeat(Game().view(Game().turn)[None], 50, axis=0)
    first, again, other = (TwoThrows().seeded(seed).choose(views) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_a_temperature_mixes_a_networks_moves_by_its_action_values():
    game, net, soft = Game(seed=2), load("net"), load("net", temperature=0.5)
    values = net.action_values(*seen(game))
    first, second = net.choose(game.view(game.turn)[None])[0]
    assert values[first] == values[second] == np.nanmax(values)
    while View(game.view(0)).discarding:
        game.play(net.act(*seen(game)))
    values, policy = net.action_values(*seen(game)), soft.policy(*seen(game))
    assert np.flatnonzero(~np.isnan(values)).tolist() == game.legal_cards()
    a, b = np.flatnonzero(policy)[:2]
    assert np.log(policy[a] / policy[b]) == pytest.approx((values[a] - values[b]) / 0.5, abs=1e-5)
    for name, temperature in (("greedy", 1), ("net", -1), ("net", "hot")):
        with pytest.raises(BadInput, match="temperature"):
            load(name, temperature=temperature)
