"""Clone an agent from a dataset of its games, and play the clone against `greedy`.

crib dataset expert --games 1000 --out expert.npz
python examples/behaviour_cloning.py [DATASET [GAMES]]
"""

import sys

import numpy as np
import torch
from torch import nn

from crib_agents import FEATURES, FEATURES_A_CARD, features_of
from crib_training.arena import evaluate

DATASET = sys.argv[1] if sys.argv[1:] else "expert.npz"
GAMES = int(sys.argv[2]) if sys.argv[2:] else 4000
EPOCHS = 3
BATCH = 256

with np.load(DATASET) as data:
    has_choice = data["action_mask"].sum(axis=1) > 1
    observations = data["observation"][has_choice]
    masks = data["action_mask"][has_choice]
    actions = torch.from_numpy(data["action"][has_choice])

torch.manual_seed(0)
torch.set_num_threads(1)
network = nn.Sequential(nn.Linear(FEATURES, 32), nn.ReLU(), nn.Linear(32, 13 + FEATURES_A_CARD))
optimizer = torch.optim.Adam(network.parameters(), 1e-2)
schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, EPOCHS * len(actions) // BATCH)


def logits_of(observation, action_mask):
    """A card scores something for its rank, and a weighted sum of its own features."""
    features = torch.from_numpy(features_of(observation))
    by_rank, weights = network(features).split([13, FEATURES_A_CARD], dim=1)
    cards = features[:, -52 * FEATURES_A_CARD :].reshape(-1, 52, FEATURES_A_CARD)
    logits = by_rank.repeat_interleave(4, dim=1) + (cards @ weights[:, :, None])[:, :, 0]
    return logits.masked_fill(torch.from_numpy(action_mask == 0), -torch.inf)


@torch.no_grad()
def clone(observation, action_mask):
    return logits_of(observation, action_mask).argmax(dim=1)


for _ in range(EPOCHS):
    for rows in torch.randperm(len(actions)).split(BATCH):
        logits = logits_of(observations[rows.numpy()], masks[rows.numpy()])
        optimizer.zero_grad()
        nn.functional.cross_entropy(logits, actions[rows]).backward()
        optimizer.step()
        schedule.step()

result = evaluate(clone, "greedy", GAMES, adjust=False)
low, high = result.ci95
print(f"Against greedy: {result.win_rate:.1%} ({low:.1%} to {high:.1%}) of {result.games:,} games")
