import numpy as np
import pytest

from crib_agents import load
from crib_agents.core.rollouts import opening_deals, play_out, show_all, start_games
from crib_agents.core.win_table import WinTable
from crib_env import layout as at
from crib_env.engine.dealing import next_deal
from crib_env.engine.rules import games_lost
from crib_env.engine.scoring import rank_points
from crib_env.kernels.devices import CPU


def final_scores(scores, games):
    """`expected` takes no notice of the score, so a table fitted to its deals should foretell its games."""
    states = np.zeros((games, at.SIZE), np.int8)
    start_games(games, states, len(scores), 99)
    states[:, at.SCORES : at.SCORES + len(scores)] = scores
    states[:, at.PHASE], states[:, at.DEALER] = at.DEAL_OVER, len(scores) - 1
    for number in range(20):
        for game in np.flatnonzero(states[:, at.PHASE] == at.DEAL_OVER).tolist():
            next_deal(states[game], game, number)
        play_out(CPU, states, load("expected").choose)
        show_all(games, states, rank_points())
    return states[:, at.SCORES : at.SCORES + len(scores)]


@pytest.mark.parametrize(
    "starts", [[[100, 105], [119, 114], [70, 60]], [[100, 108, 104], [118, 112, 117]], [[95, 105, 95, 105]]]
)
@pytest.mark.slow
def test_the_table_foretells_real_games(starts):
    players = len(starts[0])
    table = WinTable.fit(
        opening_deals(CPU, players, 700 if players == 3 else 2500, 1, load("expected").choose)
    )
    for scores in starts:
        assert table.chances(scores, 0, 121) == pytest.approx(
            (final_scores(scores, 3000) == 121).mean(0), abs=0.045
        )


def test_a_skunk_table_foretells_game_points():
    table = WinTable.fit(opening_deals(CPU, 2, 2500, 1, load("expected").choose), skunks=True)
    ends = final_scores([100, 72], 3000).tolist()
    points = [games_lost(theirs, 121) if ours == 121 else -games_lost(ours, 121) for ours, theirs in ends]
    assert 2 * table.chances([100, 72], 0, 121)[0] - 1 == pytest.approx(np.mean(points), abs=0.05)
