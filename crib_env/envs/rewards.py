"""What a move pays each seat. Rewards are added to a row with an entry a seat, and always sum to 0."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.scoring import RankPoints
from crib_env.kernels.compiled import inlined, row_function
from crib_env.layout import Row

Rewards: TypeAlias = NDArray[np.float32]

REWARDS = ("win", "skunk", "points")
WIN, SKUNK, POINTS = range(len(REWARDS))


@inlined
@row_function
def step_and_pay(state: Row, card: int, reward: int, points_table: RankPoints, rewards: Rewards) -> None:
    """Make a legal move, and add what it pays. `reward` is WIN, SKUNK or POINTS."""
    if reward == POINTS:
        for seat in range(state[at.PLAYERS]):
            rewards[seat] -= lead_of(state, seat)
    rules.step(state, card, points_table)
    if reward == POINTS:
        for seat in range(state[at.PLAYERS]):
            rewards[seat] += lead_of(state, seat)
    elif state[at.PHASE] == at.GAME_OVER:
        pay_result(state, reward, rewards)


@row_function
def pay_forfeit(state: Row, reward: int, rewards: Rewards) -> None:
    """The side to move takes the worst loss there is. For points, every other side pegs out."""
    players = state[at.PLAYERS]
    target = state[at.TARGET]
    side = rules.side_of(players, state[at.TURN])
    sides = rules.side_count(players)
    loss = _stake(players, reward, 0, target)
    if reward == POINTS:
        loss = target - (state[at.SCORES + side] - lead_of(state, side))
    for seat in range(players):
        rewards[seat] += -loss if rules.side_of(players, seat) == side else loss / (sides - 1)


@row_function
def lead_of(state: Row, seat: int) -> float:
    """A side's score minus the mean of the other sides'."""
    score: float = state[at.SCORES + seat] * 1.0
    if state[at.PLAYERS] == 3:
        return 1.5 * score - 0.5 * float(state[at.SCORES] + state[at.SCORES + 1] + state[at.SCORES + 2])
    return score - float(state[at.SCORES + (seat ^ 1)])


@row_function
def _stake(players: int, reward: int, score: int, target: int) -> float:
    """What a loser on `score` pays."""
    games = rules.games_lost(score, target) if reward == SKUNK else 1
    return games / (rules.side_count(players) - 1)


@row_function
def pay_result(state: Row, reward: int, rewards: Rewards) -> None:
    """Each loser pays its stake, and the winning seats share the pot."""
    players = state[at.PLAYERS]
    target = state[at.TARGET]
    pot = 0.0
    for seat in range(players):
        if state[at.SCORES + seat] < target:
            stake = _stake(players, reward, state[at.SCORES + seat], target)
            rewards[seat] -= stake
            pot += stake
    for seat in range(players):
        if state[at.SCORES + seat] == target:
            rewards[seat] += pot * rules.side_count(players) / players
