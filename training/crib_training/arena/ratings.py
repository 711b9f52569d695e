"""Ratings by Bradley and Terry (1952) on the Elo scale. Their intervals allow for pairs that share cards."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from crib_training.arena.intervals import equivalent_games, freedom_of, student

ELO = 400 / math.log(10)
_GAMES_A_SET = 2
_NEWTON_STEPS = 100


def fit_ratings(
    shares: Mapping[tuple[int, int], NDArray[np.float64]], anchor: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each agent's rating above the anchor's, and its 95% half-width.

    `shares[a, b]` is a's share of each set of games against b.
    """
    agents = np.eye(max(map(max, shares)) + 1)
    contrasts = np.delete([agents[a] - agents[b] for a, b in shares], anchor, axis=1)
    by_set = np.array(list(shares.values()))
    sets = by_set.shape[1]
    half_game = 0.5 / (sets * _GAMES_A_SET)  # keeps a clean sweep finite
    rates = by_set.mean(axis=1).clip(half_game, 1 - half_game)

    strengths = np.zeros(contrasts.shape[1])
    for _ in range(_NEWTON_STEPS):
        fitted = 1 / (1 + np.exp(-contrasts @ strengths))
        # How the strengths move with each pair's rate.
        jacobian = np.linalg.solve(contrasts.T * (fitted * (1 - fitted)) @ contrasts, contrasts.T)
        strengths += (jacobian @ (rates - fitted)).clip(-1, 1)

    # The delta method carries the covariance of the pairs' rates over to the strengths.
    centred = by_set - by_set.mean(axis=1, keepdims=True)
    covariance = centred @ centred.T / sets**2
    stated = rates * (1 - rates) / [equivalent_games(pair, _GAMES_A_SET) for pair in by_set]
    np.fill_diagonal(covariance, np.maximum(covariance.diagonal(), stated))
    half_widths = student(freedom_of(sets)) * np.sqrt((jacobian @ covariance @ jacobian.T).diagonal())
    return ELO * np.insert(strengths, anchor, 0), ELO * np.insert(half_widths, anchor, 0)
