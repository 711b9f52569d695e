"""Neural fictitious self-play (Heinrich and Silver, 2016): OpenSpiel's own, in its stock training loop."""

from typing import Any

import numpy as np
import pyspiel  # type: ignore[import-not-found]
import torch
from numpy.typing import NDArray
from open_spiel.python import rl_environment  # type: ignore[import-untyped]
from open_spiel.python.pytorch.nfsp import NFSP  # type: ignore[import-untyped]

from crib_agents.loading import load
from crib_agents.open_spiel.game import NAME
from crib_agents.open_spiel.short_deck import legal_actions_masks
from crib_agents.short_deck.asking import strategy_of
from crib_agents.short_deck.game import Game, Table
from crib_agents.short_deck.tree import ROLES
from crib_env.envs.flat import flattened
from crib_env.observation import SEAT, Mask, Observation

# These are for a run of minutes. A longer one wants smaller rates, and less anticipation.
SETTINGS: dict[str, Any] = {
    "hidden_layers_sizes": [64],
    "anticipatory_param": 0.8,
    "reservoir_buffer_capacity": 100_000,
    "replay_buffer_capacity": 20_000,
    "optimizer_str": "adam",
    "rl_learning_rate": 0.01,
    "sl_learning_rate": 0.01,
    "learn_every": 8,
    "update_target_network_every": 50,
    "epsilon_start": 0.3,
    "epsilon_end": 0.02,
    "epsilon_decay_duration": 4_000,
}


class Nfsp:
    """Its answer is each player's average policy."""

    def __init__(self, game: Game, seed: int) -> None:
        torch.set_num_threads(1)
        self._game = game
        self.spiel_game = pyspiel.load_game(NAME, {"ranks": game.deck.name})
        self._env = rl_environment.Environment(self.spiel_game)
        self._env.seed(seed)
        inputs = self.spiel_game.information_state_tensor_size()
        self.players = [NFSP(role, inputs, 52, seed=seed, **SETTINGS) for role in ROLES]
        self.deals = 0
        self.step()  # The first deal compiles the engine, which is no part of the learning time.

    def step(self) -> None:
        """Play one deal."""
        time_step = self._env.reset()
        while not time_step.last():
            action = self.players[time_step.current_player()].step(time_step).action
            time_step = self._env.step([action])
        for player in self.players:
            player.step(time_step)
        self.deals += 1

    def strategy(self) -> list[Table]:
        return strategy_of(self._game, load(self.average_policy))

    @torch.no_grad()
    def average_policy(self, observations: Observation, masks: Mask) -> NDArray[np.float32]:
        """What `as_agent(self.players)` answers, but for a batch at a time, which is far quicker."""
        tensors = flattened(observations)
        logits = torch.empty(masks.shape)
        for role, player in enumerate(self.players):
            rows = observations[:, SEAT] == role
            logits[rows] = player._avg_network(torch.from_numpy(tensors[rows]))
        illegal = torch.from_numpy(~legal_actions_masks(observations, masks))
        return logits.masked_fill(illegal, -torch.inf).softmax(dim=1).numpy()
