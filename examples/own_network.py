"""Train a torch module of your own by self-play, on our luck-cancelled targets.

python examples/own_network.py [ROUNDS]
"""

import sys

import torch
from torch import nn

from crib_agents import FEATURES, FEATURES_A_CARD, features_of
from crib_training import lessons
from crib_training.arena import evaluate

ROUNDS = int(sys.argv[1]) if sys.argv[1:] else 100
torch.manual_seed(0)
torch.set_num_threads(1)
network = nn.Sequential(nn.Linear(FEATURES, 64), nn.ReLU(), nn.Linear(64, 13 + FEATURES_A_CARD))
optimizer = torch.optim.AdamW(network.parameters(), 3e-3)
schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, ROUNDS)


def values_of(observation):
    """A card is worth something for its rank, and a weighted sum of its own features."""
    features = torch.from_numpy(features_of(observation))
    by_rank, weights = network(features).split([13, FEATURES_A_CARD], dim=1)
    cards = features[:, -52 * FEATURES_A_CARD :].reshape(-1, 52, FEATURES_A_CARD)
    return by_rank.repeat_interleave(4, dim=1) + (cards @ weights[:, :, None])[:, :, 0]


@torch.no_grad()
def mine(observation, action_mask):
    return values_of(observation).masked_fill(torch.from_numpy(action_mask == 0), -torch.inf).argmax(dim=1)


for seed in range(ROUNDS):
    taught = lessons(mine, 500, seed)
    for rows in torch.randperm(len(taught.values)).split(512):
        errors = values_of(taught.observation[rows.numpy()]) - torch.from_numpy(taught.values)[rows]
        errors = errors - errors.nanmean(dim=1, keepdim=True)  # Only differences within a row mean anything.
        loss = errors[errors.isfinite()].square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    schedule.step()

result = evaluate(mine, "expected", 200 * ROUNDS, adjust=False, cores=1)
low, high = result.ci95
print(f"Against expected: {result.win_rate:.1%} ({low:.1%} to {high:.1%}) of {result.games:,} games")
