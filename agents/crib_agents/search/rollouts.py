"""Monte Carlo search: each move is played out on the same worlds, and shrunk towards a network's value.

The rollouts go in rounds, as in racing (Maron and Moore, 1994): a move that is clearly behind drops out.
"""

from typing import NamedTuple

import numpy as np

from crib_agents.core import options
from crib_agents.core.keeps import after_move
from crib_agents.core.leaves import WIN, Leaves, Values, show_counts
from crib_agents.core.options import Moves
from crib_agents.core.probs import sample_moves
from crib_agents.core.rank_sets import Weights
from crib_agents.core.rollouts import play_out
from crib_agents.core.win_table import point_scale
from crib_agents.network.net import NetAgent
from crib_agents.search.opponents import Policy
from crib_env import layout as at
from crib_env.engine import reading
from crib_env.engine.short_deck import short_ranks
from crib_env.kernels.compiled import row_function
from crib_env.kernels.devices import CPU
from crib_env.kernels.rng import fraction, mix
from crib_env.layout import Row, Rows

# Each round's share of the effort. Those after the third are played only while the best move is noisy.
_ROUNDS = (0.4, 0.3, 0.3, 0.25, 0.25)
_NOISY = 0.003  # a standard error
_CLEARLY_BEHIND = 3  # standard errors
_MOST_RUNNING = 5  # after the first round, and one fewer after each other
# The prior's standard deviation: this many points, and more where outcomes vary or the move is far behind.
_ERROR, _ERROR_BY_SPREAD, _ERROR_BY_GAP = 0.09, 0.08, 0.15
# Within this many points of the end, it is this many times as wide.
_NEAR_THE_END, _WIDER_THERE = 25, 6
_LEAST_FOR_A_FIT = 30  # worlds


class Evaluation(NamedTuple):
    """By move. Errors are standard errors, and a gap is to the best move."""

    values: Values
    errors: Weights  # of the probability of winning
    gap_errors: Values
    worlds: Rows
    weights: Weights


class _Prior(NamedTuple):
    """What the network says."""

    win_probs: Weights  # only differences mean anything
    point_worth: float  # as a probability of winning
    width: float
    decided: bool  # The game is all but over, so the network goes by points and says little about winning.


def rollout_search(
    view: Row,
    moves: Moves,
    network_values: Weights,
    worlds: Rows,
    weights: Weights,
    opponent: Policy,
    network: NetAgent,
    leaves: Leaves,
    effort: int,
) -> Evaluation:
    """`effort` is in rollouts. The viewer plays on as `network` would."""
    seat = int(view[at.VIEWER])
    point_worth, lead_weight = scale_at(view, network)
    near_the_end = view[at.TARGET] - max(reading.scores(view)) <= _NEAR_THE_END
    prior = _Prior(
        network_values * point_worth, point_worth, _WIDER_THERE if near_the_end else 1, lead_weight > 0
    )
    preference = np.array([1, lead_weight / 4, 0])
    controls = [_show_luck(view, worlds, move) for move in moves]
    outcomes = [np.zeros((0, 3)) for _ in moves]
    running = np.arange(len(moves))
    best = int(network_values.argmax())
    played = 0
    for number, share in enumerate(_ROUNDS):
        # A move that has come back into the running first catches up.
        budget = int(share * effort) + sum(len(outcomes[move]) for move in running)
        played = min(max(budget // len(running), played + 2), len(worlds))
        starts = [after_move(view, worlds[len(outcomes[move]) : played], moves[move]) for move in running]
        ends = leaves.of(played_out(np.concatenate(starts), seat, network.odds, opponent), seat)
        for move, new in zip(running, np.split(ends, np.cumsum(list(map(len, starts)))[:-1]), strict=True):
            outcomes[move] = np.concatenate([outcomes[move], new])
        adjusted = list(map(_with_control_variates, outcomes, controls))
        best = best if best in running else int(running[0])
        for _ in range(2):  # Gaps are surest when they are measured from the best.
            measured_from = best
            values, errors, gap_errors = _shrunk(adjusted, weights, measured_from, prior)
            merits = values @ preference
            best = int(running[merits[running].argmax()])
        upper_bounds = merits + _CLEARLY_BEHIND * gap_errors @ preference
        order = np.argsort(-merits, kind="stable")
        running = order[upper_bounds[order] >= merits[best]][: max(_MOST_RUNNING - number, 2)]
        if played == len(worlds) or (errors[best] < _NOISY and (number >= 2 or len(running) == 1)):
            break
    # A move that was tried less often may be as good as the best, but has not shown itself better.
    values[:, WIN] -= (merits > merits[best]) * (values[:, WIN] - values[best, WIN] + 1e-6).clip(min=0)
    if best != measured_from:
        gap_errors = np.hypot(gap_errors, gap_errors[best])
        gap_errors[best] = 0
    return Evaluation(values, errors, gap_errors, worlds, weights)


def scale_at(view: Row, network: NetAgent) -> tuple[float, float]:
    """What a point is worth to the viewer, and a weight for its lead, which is 0 unless the game is decided.

    With a short deck, only the lead counts.
    """
    return (1.0, 1e-6) if short_ranks(view) else point_scale(network.table.values, view, view[at.VIEWER])


def played_out(states: Rows, seat: int, own: Policy, others: Policy) -> Rows:
    """The states, played in place to the end of the pegging."""

    def choose(views: Rows) -> Moves:
        probs = np.empty((len(views), options.PLAY_OPTIONS))
        ours = views[:, at.TURN] == seat
        for policy, rows in ((own, ours), (others, ~ours)):
            if rows.any():
                probs[rows] = policy(views[rows])[:, : options.PLAY_OPTIONS]
        uniforms = np.empty(len(views))
        _hash_hands(views, uniforms)
        return sample_moves(views, probs, uniforms)

    play_out(CPU, states, choose)
    return states


def _show_luck(view: Row, worlds: Rows, move: Moves) -> Weights:
    """(worlds, kinds): for a throw, each count of the show and his heels, less its mean over all worlds."""
    if view[at.PHASE] == at.PLAYING:
        return np.zeros((len(worlds), 0))
    counts = np.column_stack([show_counts(after_move(view, worlds, move)), worlds[:, at.HEELS]])
    luck: Weights = counts - counts.mean(axis=0)
    return luck


def _with_control_variates(outcomes: Values, controls: Weights) -> Values:
    """The same on average, less the part that a regression on the controls accounts for."""
    if len(outcomes) < _LEAST_FOR_A_FIT or not controls.shape[1]:
        return outcomes
    controls = controls[: len(outcomes)]
    slopes = np.linalg.lstsq(controls - controls.mean(axis=0), outcomes - outcomes.mean(axis=0), rcond=1e-6)[
        0
    ]
    adjusted: Values = outcomes - controls @ slopes
    return adjusted


def _shrunk(
    outcomes: list[Values], weights: Weights, best: int, prior: _Prior
) -> tuple[Values, Weights, Values]:
    """Values, errors and the errors of gaps, weighing rollouts and prior by their precision."""
    level, level_variance, _ = _moments(outcomes[best], weights)
    values, variances = np.empty((2, len(outcomes), 3))
    errors = np.empty(len(outcomes))
    for move, own in enumerate(outcomes):
        gap, variances[move], covariance = _moments(own - outcomes[best][: len(own)], weights)
        # A few worlds may all agree by chance, so their variance has a floor.
        floor = (min(4 * prior.point_worth, 1) / len(own)) ** 2 if move != best else 0
        sampling = variances[move, WIN] + floor
        prior_gap = prior.win_probs[move] - prior.win_probs[best]
        spread = covariance[WIN, WIN] ** 0.5
        prior_error = _ERROR * prior.point_worth + _ERROR_BY_SPREAD * spread + _ERROR_BY_GAP * abs(prior_gap)
        prior_variance = (prior.width * prior_error) ** 2
        trust = 1 if prior.decided else prior_variance / (prior_variance + sampling)
        # The other figures move with the probability of winning, as they did from world to world.
        gap += (1 - trust) * (prior_gap - gap[WIN]) * covariance[WIN] / max(covariance[WIN, WIN], 1e-12)
        values[move] = level + gap
        variances[move, WIN] = trust * sampling
        errors[move] = np.sqrt(level_variance[WIN] + trust * sampling)
        if len(own) >= _LEAST_FOR_A_FIT and np.ptp(own[:, WIN]) < 1e-9:  # the same end in every world
            values[move, WIN] = own[0, WIN]
            errors[move] = 0
    return values, errors, np.sqrt(variances)


def _moments(values: Values, weights: Weights) -> tuple[Values, Values, Values]:
    """The mean, its variance, and the covariances of the values."""
    shares = weights[: len(values)] / weights[: len(values)].sum()
    mean = shares @ values
    deviations = values - mean
    return mean, shares**2 @ deviations**2, (shares * deviations.T) @ deviations


@row_function
def _hash_hands(views: Rows, uniforms: Weights) -> None:
    """Common random numbers: a draw depends on the mover's cards alone, so every move meets the same luck."""
    for i in range(len(views)):
        held = views[i, at.HELD + views[i, at.TURN]]
        uniforms[i] = fraction(mix(options.dealt_cards(views[i]), held))
