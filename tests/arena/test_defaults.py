"""The ways to game a measurement, which its defaults must close."""

from collections import Counter

import numpy as np
import pytest

from crib_agents import Agent, load
from crib_env import BadInput
from crib_env.engine import observing
from crib_training.arena import evaluate, exploitability, tournament
from crib_training.arena.repeatable import check_repeatable

QUICK = {"games": 60, "target": 61, "adjust": False}


class Memoriser:
    """It files each hand under the cards that were cut and laid, and counts the deals that it knows again.

    Knowing a deal again is all that memory could gain it: it could then look up what its opponent holds.
    """

    batched = False

    def __init__(self, name="memoriser"):
        self.__name__ = name
        self.dealt = Counter()
        self.held = set()
        self.known_opponents = 0

    def act(self, observation, mask):
        hand = frozenset(np.flatnonzero(observation[: observing.DISCARDS]))
        if len(hand) == 6:
            self.dealt[hand] += 1
        elif (starter := observation[observing.STARTER : observing.LAID]).any():
            laid = observation[observing.LAID :][:104].reshape(2, 52)
            if len(hand) == 4:
                self.held.add((starter.argmax(), hand))
            if len(theirs := set(np.flatnonzero(laid[1]))) == 3:
                self.known_opponents += any(
                    cut == starter.argmax() and theirs < kept for cut, kept in self.held
                )
        return mask.argmax()

    @property
    def repeats(self):
        return sum(self.dealt.values()) - len(self.dealt)


def lowest(observation, mask):
    return mask.argmax(axis=-1)


def test_paired_deals_show_an_agent_its_opponents_hands_and_the_default_does_not():
    paired, usual = Memoriser(), Memoriser()
    assert not evaluate(paired, lowest, paired=True, **QUICK).independent
    assert evaluate(usual, lowest, **QUICK).independent
    assert paired.known_opponents > 20 and usual.known_opponents < 3  # Four cards can match by chance.


@pytest.mark.parametrize("ranks", [None, "3456789TJQK"])
def test_a_users_agent_is_protected_in_either_chair_and_in_any_form(ranks):
    class Subclass(Agent):
        def choose(self, views):
            return load("greedy").choose(views)

    settings = {"games": 2, "adjust": False, "ranks": ranks}
    for agent in (lowest, Subclass()):
        assert evaluate(agent, "greedy", **settings).independent
        assert evaluate("greedy", agent, **settings).independent
    assert not evaluate("guide", "greedy", **settings).independent


@pytest.mark.parametrize("paired", [False, True])
def test_a_tournament_deals_a_users_agent_no_hand_twice(paired):
    first, second = Memoriser("first"), Memoriser("second")
    played = tournament([first, "greedy", second, "random"], paired=paired, **QUICK)
    assert (first.repeats > 100, second.repeats > 100) == (paired, paired)
    assert paired or first.repeats + second.repeats < 3  # Two deals can give one hand by chance.
    assert [one.opponent for one in played.results if not one.independent][-1] == "random"


@pytest.mark.parametrize("flags", [(), ("--independent",)])
def test_one_command_deals_a_users_agent_no_hand_twice(crib, monkeypatch, flags):
    monkeypatch.setattr(observing, "memoriser", agent := Memoriser(), raising=False)
    opponents = "greedy", "random", "guide", "Greedy"
    words = "eval", f"{observing.__name__}:memoriser", *opponents, "--games", 40, "--no-adjust", *flags
    assert crib(*words).status == 0
    assert len(agent.dealt) > 500 and agent.repeats == 0


def test_deals_cannot_be_both_paired_and_independent():
    with pytest.raises(BadInput, match="either paired or independent"):
        evaluate("greedy", "random", paired=True, independent=True)


def sampling(observation, mask, rng=np.random.default_rng(0)):  # noqa: B008
    return (mask * rng.random(mask.shape)).argmax(axis=-1)


def sampling_from_one_seed(observation, mask):
    return sampling(observation, mask, np.random.default_rng(0))


def sampling_one_card_in_twenty(observation, mask, rng=np.random.default_rng(0)):  # noqa: B008
    return np.where(rng.random(len(mask)) < 0.05, sampling(observation, mask), lowest(observation, mask))


def sampling_late_in_the_game(observation, mask):
    return np.where(
        observation[:, observing.SCORES] > 80, sampling(observation, mask), lowest(observation, mask)
    )


class SamplingSubclass(Agent):
    def choose(self, views):
        return load(sampling).choose(views)


@pytest.mark.parametrize("settings", [{"ranks": "5678"}, {"hands": 12}], ids=str)
@pytest.mark.parametrize("agent", [sampling, SamplingSubclass()])
def test_exploitability_refuses_an_agent_that_samples_for_itself(agent, settings):
    with pytest.raises(BadInput, match=r"asked twice.*Return probabilities"):
        exploitability(agent, **settings)


@pytest.mark.parametrize(
    "agent", [sampling_from_one_seed, sampling_one_card_in_twenty, sampling_late_in_the_game]
)
def test_so_is_one_that_samples_less_plainly(agent):
    with pytest.raises(BadInput, match="asked twice"):
        check_repeatable(load(agent))


def test_probabilities_may_differ_by_rounding():
    rng = np.random.default_rng(0)
    asked = []

    def rounded(observation, mask):
        asked.append(len(mask))
        return mask / mask.sum(axis=-1, keepdims=True) * rng.normal(1, 1e-3, mask.shape)

    check_repeatable(load(rounded))
    assert sum(asked) > 4000
