import shutil

import numpy as np
import pytest

from crib_agents import load, mixture
from crib_agents.short_deck.agent import StrategyAgent
from crib_agents.short_deck.asking import some_views, strategy_of
from crib_agents.short_deck.game import game_of
from crib_agents.simple.baselines import GreedyAgent
from crib_env import BadInput, BatchEnv, layout
from crib_env.formats.shipped import shipped_folder
from crib_training.arena import evaluate


class Counting(GreedyAgent):
    """Counts the moves that it is asked for, and the first discards of games among them."""

    def __init__(self):
        super().__init__()
        self.batches = self.games = 0

    def choose(self, views):
        self.batches += 1
        self.games += (views[:, layout.SCORES : layout.HELD].sum(axis=1) == 0)[
            views[:, layout.PHASE] == layout.DISCARDING
        ].sum()
        return super().choose(views)


def test_a_member_plays_a_whole_game():
    """Drawn for each move, `random` would spoil every game, and the mixture would win few."""
    result = evaluate(mixture(["random", "expected"], [1, 3]), "expected", 1200, adjust=False)
    assert result.win_rate == pytest.approx(0.75 * 0.5, abs=0.04)


def test_members_are_drawn_by_weight_and_asked_in_batches():
    members = [Counting(), Counting(), Counting()]
    evaluate(mixture(members, [3, 1, 0]), "greedy", 400, target=61, adjust=False)
    assert [member.games for member in members] == pytest.approx([300, 100, 0], abs=30)
    assert members[0].batches < 400 and members[2].batches == 0


def test_new_game_gives_the_member_of_a_seed():
    league = mixture(["greedy", mixture(["guide", "random"])])
    names = [league.new_game(seed).name for seed in range(400)]
    assert [names.count(name) for name in ("greedy", "guide", "random")] == pytest.approx(
        [200, 100, 100], abs=30
    )
    assert names[:20] == [league.new_game(seed).name for seed in range(20)]


def lowest(observation, action_mask):
    return action_mask.argmax(axis=-1)


def highest(observation, action_mask):
    return 51 - action_mask[..., ::-1].argmax(axis=-1)


@pytest.mark.parametrize("players", [2, 3])
def test_asked_card_by_card_it_keeps_to_one_member_through_a_deal(players):
    league = mixture([lowest, "expected"], [1, 3]).seeded(0)
    env = BatchEnv(300, players=players, reward="points", episode="deal")
    step, agrees = env.reset(), np.ones((2, 300), bool)
    while not step.done.any():
        cards = league.act(step.observation, step.action_mask)
        for index, member in enumerate(league.members):
            agrees[index] &= (step.seat != 0) | (
                cards == member.agent.act(step.observation, step.action_mask)
            )
        step = env.step(cards)
    assert agrees.any(axis=0).all()
    assert agrees[0].mean() == pytest.approx(0.25, abs=0.07)


@pytest.mark.slow
def test_on_a_short_deck_its_policy_is_the_solvers_average_of_its_members():
    league = mixture([lowest, highest], [1, 2])
    game = game_of("5678")
    views = some_views(game, 2000)
    members = [strategy_of(game, load(member)) for member in (lowest, highest)]
    wanted = StrategyAgent.of(game, game.average(members, [1, 2]), "drawn").odds(views)
    pegging = views[:, layout.PHASE] == layout.PLAYING
    reached = pegging & league._own_reach(views).any(axis=0)
    assert reached.sum() > 20
    np.testing.assert_allclose(league.odds(views)[reached], wanted[reached], atol=1e-6)


def test_a_folder_of_snapshots_is_one_entry(tmp_path):
    for name in ("early", "late"):
        shutil.copy(shipped_folder("checkpoints") / "net-3p.safetensors", tmp_path / f"{name}.safetensors")
    league = mixture(["greedy", tmp_path])
    np.testing.assert_allclose(league.probs, [0.5, 0.25, 0.25])
    with pytest.raises(BadInput, match="3"):
        league.check_players(2)


class Remembering:
    def new_game(self, seed):
        return GreedyAgent()


@pytest.mark.parametrize(
    ("specs", "weights", "cause"),
    [
        ("greedy", None, "a list of agents"),
        ([], None, "empty"),
        (["greedy", "gide"], None, "guide"),
        (["greedy"], [1, 2], "must be 1 weights"),
        (["greedy"], ["much"], "list of numbers"),
        (["greedy", "guide"], [2, -1], "0 or more"),
        (["greedy", "guide"], [0, 0], "not all 0"),
        (["greedy", "guide"], [1, np.nan], "finite"),
        ([Remembering], None, "remembers its game"),
    ],
)
def test_mistakes_are_named(specs, weights, cause):
    with pytest.raises(BadInput, match=cause):
        mixture(specs, weights)
