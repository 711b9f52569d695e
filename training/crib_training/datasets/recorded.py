"""A dataset from games that were played earlier, as at the table."""

from collections.abc import Collection, Iterable

import numpy as np

from crib_env import layout as at
from crib_env.engine import reading, rules
from crib_env.envs.rewards import POINTS, REWARDS, lead_of, pay_result
from crib_env.envs.settings import check_choice
from crib_records.replay import RecordedGame
from crib_training.datasets.trajectories import Dataset, Steps, dataset_of


def flaw_of(played: RecordedGame) -> str | None:
    """Why a game makes no true trajectory, or None if it does."""
    if not played.game.over:
        return "unfinished"
    if not reading.winners(played.game.state):
        return "resigned"
    if any(deal.is_noted for deal in played.record.deals):  # Some of its cards may be stand-ins.
        return "noted only in part"
    return None


def recorded_dataset(games: Iterable[tuple[RecordedGame, Collection[int]]], reward: str = "win") -> Dataset:
    """Every seat's steps. Each game comes with the seats that people held, and has no flaw."""
    check_choice("reward", reward, REWARDS)
    kind = REWARDS.index(reward)
    return dataset_of([_steps_of(number, *game, kind) for number, game in enumerate(games)])


def _steps_of(number: int, played: RecordedGame, people: Collection[int], kind: int) -> Steps:
    views = []
    actions = []
    for turn in played.turns:
        view = turn.view.copy()
        for card in turn.cards:
            views.append(view.copy())
            actions.append(card)
            rules.move(view, card)  # A second discard is chosen with the first gone.
    final = played.game.state
    paid = np.zeros((len(views), at.MAX_SEATS), np.float32)
    if kind == POINTS:
        # The scores tell what was pegged, muggins and all.
        leads = [[lead_of(row, seat) for seat in range(played.game.players)] for row in (*views, final)]
        paid[:, : played.game.players] = np.diff(leads, axis=0)
    else:
        pay_result(final, kind, paid[-1])
    seats = np.array([view[at.TURN] for view in views], np.int64)
    return Steps(
        game=np.full(len(views), number),
        seat=seats,
        view=np.array(views),
        action=np.array(actions, np.int64),
        paid=paid,
        by_person=np.isin(seats, list(people)),
        is_kept=np.ones(len(views), np.bool_),
    )
