"""An agent that remembers its game and mixes its moves. Its weights are random: load your own.

crib eval examples/recurrent_agent.py:Recurrent random --games 200
"""

import torch
from torch import nn

from crib_agents import FEATURES, features_of


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.on_turn = nn.GRUCell(FEATURES, 32)
        self.on_show = nn.GRUCell(52, 32)
        self.head = nn.Linear(32, 52)

    def new_game(self, seed):
        """The arena asks for a player for each game. They share the weights, and nothing else."""
        return Player(self)


class Player:
    def __init__(self, network):
        self.network = network
        self.memory = torch.zeros(32)

    @torch.no_grad()
    def act(self, observation, action_mask):
        """Called for each of its cards, in order. The arena draws from the 52 probabilities by its seed."""
        self.memory = self.network.on_turn(torch.from_numpy(features_of(observation)), self.memory)
        logits = self.network.head(self.memory)
        return logits.masked_fill(torch.from_numpy(action_mask == 0), -torch.inf).softmax(dim=0)

    @torch.no_grad()
    def deal_over(self, shown):
        """For each card: the seat that laid it, 4 for the crib, 5 for the starter, or -1 if nobody saw it."""
        self.memory = self.network.on_show(torch.from_numpy(shown >= 0).float(), self.memory)
