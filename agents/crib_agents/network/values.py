"""Agents that have a value for each option, and how they choose by those."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crib_agents.agent import Agent, MixingAgent, Moves, views_to_move
from crib_agents.core import options
from crib_agents.core.probs import Probs, first_card_probs, option_moves, probs_of_moves
from crib_agents.features.sparse import CLOSED, Floats
from crib_env import layout as at
from crib_env.kernels.compiled import Kernel, row_function
from crib_env.kernels.devices import CPU, Device
from crib_env.kernels.rng import gumbel, mix
from crib_env.layout import Rows
from crib_env.observation import observe


class ValueAgent(Agent):
    """Plays by a value for each option."""

    device: Device = CPU

    @abstractmethod
    def values(self, views: Rows) -> Floats:
        """(n, MAX_OPTIONS), in points, or CLOSED. Only differences within a row mean anything."""

    def choose(self, views: Rows) -> Moves:
        return self.best_moves(views, self.values(views))

    def action_values(self, observation: ArrayLike, action_mask: ArrayLike) -> Floats:
        """Each card's worth in points, or NaN if illegal. A first discard is worth its best completion."""
        views = views_to_move(observation, action_mask)
        by_card = card_values(views, self.values(views))
        return by_card[0] if np.ndim(observation) == 1 else by_card

    def best_moves(self, views: Rows, values: Floats, noise: float = 0.0, key: int = 0) -> Moves:
        """With `noise`, a draw from the softmax at that temperature, by the Gumbel-max trick."""
        moves: Moves = self.device.zeros((len(views), 2), np.int8)
        self.device.run(_choose_best, len(views), views, values, float(noise), key, moves)
        return moves

    def _card_probs(self, views: Rows) -> Probs:
        """The discard is never mixed, so only the pegging needs the options' probabilities."""
        playing = views[:, at.PHASE] == at.PLAYING
        by_card = np.empty((len(views), 52))
        by_card[~playing] = super()._card_probs(views[~playing])
        by_card[playing] = first_card_probs(views[playing], self.odds(views[playing]))
        return by_card


class SoftAgent(MixingAgent):
    """Mixes a value network's moves by a softmax of `temperature` points. It always pegs out if it can."""

    def __init__(self, network: ValueAgent, temperature: float) -> None:
        self.network = network
        self.temperature = temperature
        self.name = network.name
        self.action_values = network.action_values

    def check_players(self, players: int) -> None:
        self.network.check_players(players)

    def odds(self, views: Rows) -> Probs:
        values = self.network.values(views)
        probs = softmax(values, self.temperature)
        best = probs_of_moves(views, self.network.best_moves(views, values))
        return np.where(can_peg_out(views)[:, None], best, probs)


def softmax(values: Floats, temperature: float) -> Probs:
    """By row, with no probability for an option that is CLOSED."""
    gaps = values.astype(np.float64) - values.max(axis=1, keepdims=True)
    probs: Probs = np.exp(gaps / temperature) * (values > CLOSED)
    probs /= probs.sum(axis=1, keepdims=True)
    return probs


def can_peg_out(views: Rows) -> NDArray[np.bool_]:
    found = np.empty(len(views), np.bool_)
    _find_pegging_out(np.ascontiguousarray(views), found)
    return found


def card_values(views: Rows, values: Floats) -> Floats:
    """(n, 52), from each option's value: the best for a card, and NaN for one that no option plays."""
    by_card = np.full((len(views), 53), np.nan, np.float32)  # NONE falls in the last column.
    moves = option_moves(views)
    rows = np.arange(len(views))[:, None, None]
    np.fmax.at(by_card, (rows, moves[:, : values.shape[1]]), values[:, :, None])
    by_rank = np.fmax.reduce(by_card[:, :52].reshape(-1, 13, 4), axis=2).repeat(4, axis=1)
    playing = views[:, at.PHASE, None] == at.PLAYING  # where one option stands for every card of its rank
    return np.where(observe(views)[1], np.where(playing, by_rank, by_card[:, :52]), np.float32(np.nan))


@row_function
def _find_pegging_out(views: Rows, found: NDArray[np.bool_]) -> None:
    for i in range(len(views)):
        found[i] = options.pegging_out(views[i]) != at.NONE


@Kernel
def _choose_best(i: int, views: Rows, values: Floats, noise: float, key: int, moves: Moves) -> None:
    view = views[i]
    best = at.NONE
    best_value = 0.0
    for option in range(options.option_count(view)):
        if options.is_open(view, option):
            value = values[i, option] + 0.0
            if noise:
                value += noise * gumbel(mix(mix(key, i), option))
            if best == at.NONE or value > best_value:
                best = option
                best_value = value
    winner = options.pegging_out(view)
    options.write_move(view, best if winner == at.NONE else winner, moves[i])
