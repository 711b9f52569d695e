"""Models of opponents who make mistakes: an ordinary person, and a network with some noise.

Each choice is made in one of three ways: by a softmax of a network's values; by a softmax of the points in
sight, with no eye on the board; or at random. A card that wins the game is not expected to be missed.
"""

import functools
from collections.abc import Callable

import numpy as np

from crib_agents.core import options
from crib_agents.core.averages import CRIB_SCALE, crib_totals
from crib_agents.core.probs import Probs
from crib_agents.core.rank_sets import Weights, cards_at, is_flush, rank_sets, set_numbers
from crib_agents.features.sparse import CLOSED, Floats
from crib_agents.network.net import NetAgent
from crib_agents.network.values import softmax
from crib_agents.search.opponents import Mixture, OpponentModel, Policy, splits_of, uniform_policy, width_of
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.bits import rank_of
from crib_env.engine.scoring import peg_points, rank_pips, rank_points
from crib_env.kernels.compiled import row_function
from crib_env.layout import Rows

_ENDGAME = 20  # From this need on, a keep turns on the very scores.
_FLUSH_POINTS = 4.2  # on average, with the starter
_MISSED_WIN = 0.02  # Even so, a seat may have overlooked one, and its game must still make sense.
_POINTS_A_PIP = 0.04  # Between cards that peg the same, a plain player keeps the low one for a go.


@functools.lru_cache(maxsize=8)
def ordinary_player(network: NetAgent) -> OpponentModel:
    """Less is read into a card that has been laid, since people have habits that no way here covers."""
    return _model(
        throws=_mixture(network, careful=(0.7, 0.2), plain=(0.27, 0.6)),
        cards=_mixture(network, careful=(0.72, 0.15), plain=(0.25, 0.4)),
        past_cards=_mixture(network, careful=(0.45, 0.3), plain=(0.35, 0.6)),
    )


@functools.lru_cache(maxsize=8)
def noisy_network(network: NetAgent) -> OpponentModel:
    return _model(
        throws=_mixture(network, careful=(0.97, 0.05)),
        cards=_mixture(network, careful=(1, 0.2)),
        past_cards=_mixture(network, careful=(0.97, 0.15)),
    )


def _model(throws: Policy, cards: Policy, past_cards: Policy) -> OpponentModel:
    to_come, past = functools.partial(_lay, cards, False), functools.partial(_lay, past_cards, True)
    return OpponentModel(throws, to_come, past, real_within=_ENDGAME)


def _mixture(network: NetAgent, careful: tuple[float, float], plain: tuple[float, float] = (0, 1)) -> Policy:
    """Each way is its share of the choices, and its temperature in points. The rest are at random."""
    parts: list[tuple[float, Policy]] = [
        (careful[0], functools.partial(_softmax_policy, network.values, careful[1])),
        (plain[0], functools.partial(_softmax_policy, _points_in_sight, plain[1])),
        (1 - careful[0] - plain[0], uniform_policy),
    ]
    return Mixture(tuple(part for part in parts if part[0] > 0))


def _softmax_policy(values: Callable[[Rows], Floats], temperature: float, views: Rows) -> Probs:
    return softmax(values(views)[:, : width_of(views)], temperature)


def _lay(policy: Policy, past: bool, views: Rows) -> Probs:
    asked = views.copy()
    winners = np.empty(len(views), np.int64)
    _keep_ranks_alone(asked, winners)
    if past:  # Only a network's card turns on a single point, so this is read without the scores.
        asked[:, at.TARGET] = 121
        asked[:, at.SCORES : at.SCORES + at.MAX_SEATS] = 0
    probs = policy(asked)
    can_win = winners != at.NONE
    missed = _MISSED_WIN if past else 0
    probs[can_win] *= missed
    probs[can_win, winners[can_win]] += 1 - missed
    return probs


def _points_in_sight(views: Rows) -> Floats:
    values = np.full((len(views), width_of(views)), CLOSED, np.float32)
    if views[0, at.PHASE] == at.PLAYING:
        _write_peg_points(views, values)
        return values
    players, dealer, seat = views[0, [at.PLAYERS, at.DEALER, at.TURN]].tolist()
    kept, thrown = splits_of(cards_at(views, seat))
    hands = _hand_averages()[set_numbers(kept)] + _FLUSH_POINTS * is_flush(kept)
    cribs = crib_totals()[thrown[..., 0], thrown[..., 1] if players == 2 else at.NONE] / CRIB_SCALE
    own_crib = rules.side_of(players, seat) == rules.side_of(players, dealer)
    values[:, : kept.shape[1]] = hands + cribs if own_crib else hands - cribs
    return values


@functools.cache
def _hand_averages() -> Weights:
    """By keep, over the ranks of the starter."""
    by_digits = rank_points().reshape(-1, 13).mean(axis=1)
    averages: Weights = by_digits[rank_sets(at.KEPT) @ 13 ** np.arange(at.KEPT)]
    return averages


@row_function
def _keep_ranks_alone(views: Rows, winners: np.ndarray) -> None:
    """Note any card that pegs out. Then blank suits and throws, so that a world stands for its ranks."""
    for i in range(len(views)):
        view = views[i]
        winners[i] = options.pegging_out(view)
        view[at.STARTER] = 4 * rank_of(view[at.STARTER])
        taken = 1 << view[at.STARTER]
        for places in range(view[at.PLAYERS]):
            hand = rules.hand_at(rules.seat_after(view[at.PLAYERS], view[at.TURN], places))
            for slot in range(at.MAX_DEALT):
                if view[hand + slot] != at.NONE:
                    clubs = 4 * rank_of(view[hand + slot])
                    suit = 1 + slot % 3  # No flush, and no nobs with a club cut.
                    for _ in range(3):
                        suit = (suit + (taken >> (clubs + suit) & 1)) % 4
                    view[hand + slot] = clubs + suit if slot < at.KEPT else view[at.STARTER]
                    taken |= 1 << view[hand + slot]


@row_function
def _write_peg_points(views: Rows, values: Floats) -> None:
    for i in range(len(views)):
        view = views[i]
        for option in range(options.option_count(view)):
            if options.can_lay(view, option):
                rank = options.rank_held(view, option)
                points = peg_points(rules.history_of(view), view[at.COUNT], rank)
                values[i, option] = points + _POINTS_A_PIP * rank_pips(rank)
