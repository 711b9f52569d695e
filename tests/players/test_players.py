"""What `guide` and `expert` both promise."""

import functools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from crib_agents import load
from crib_env import layout as at
from crib_training.arena import evaluate
from engine.playing import positions

pytestmark = pytest.mark.parametrize("name", ["guide", "expert"])


@functools.cache
def games():
    """Positions of two, three and four players, in games to 61 and 121."""
    return [game for players in (2, 3, 4) for game in positions(players, 6) if not game.deal_over]


def views_of(some):
    return np.array([game.view(game.turn) for game in some])


def test_every_move_is_legal_and_whole(name):
    assert {game.target for game in games()} == {61, 121}
    for game, move in zip(games(), load(name).choose(views_of(games())).tolist(), strict=True):
        cards = [card for card in move if card != at.NONE]
        assert len(set(cards)) == 1 + (game.state[at.HELD + game.turn] == at.MAX_DEALT)
        assert set(cards) <= set(game.legal_cards())


@pytest.mark.parametrize("first", [0, 1])
def test_both_steps_of_a_discard_belong_to_one_choice(name, first):
    before = [game.clone() for game in games() if game.state[at.HELD + game.turn] == at.MAX_DEALT]
    throws = load(name).choose(views_of(before))
    for game, card in zip(before, throws[:, first].tolist(), strict=True):
        game.play(card)
    assert len(before) > 50
    assert load(name).choose(views_of(before))[:, 0].tolist() == throws[:, 1 - first].tolist()


def test_a_move_depends_on_its_view_and_not_on_the_batch_or_the_thread(name):
    agent, views = load(name), views_of(games())
    order = np.random.default_rng(0).permutation(len(views))
    with ThreadPoolExecutor(3) as pool:
        pieces = list(pool.map(agent.choose, np.array_split(views[order], 30)))
    assert (np.concatenate(pieces) == agent.choose(views)[order]).all()
    assert agent.choose(views[:0]).shape == (0, 2)


@pytest.mark.parametrize(("players", "target"), [(2, 121), (3, 61), (4, 61)])
@pytest.mark.slow
def test_it_outpegs_expected_at_every_table_and_beats_it_two_handed(name, players, target):
    count = {"guide": 6000, "expert": 600 if players == 2 else 300}[name]
    result = evaluate(name, "expected", count, players=players, target=target, adjust=False, cores=1)
    assert result.points_gained.play > 0.05
    assert players > 2 or result.ci95[0] > 0.5
