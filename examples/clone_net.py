"""Clone the shipped network into a small torch module, from its action values.

python examples/clone_net.py [STEPS]
"""

import sys

import torch
from torch import nn

from crib_agents import FEATURES, FEATURES_A_CARD, features_of, load
from crib_env import BatchEnv
from crib_training.arena import evaluate

STEPS = int(sys.argv[1]) if sys.argv[1:] else 4000
torch.manual_seed(0)
torch.set_num_threads(1)
network = nn.Sequential(nn.Linear(FEATURES, 128), nn.ReLU(), nn.Linear(128, 13 + FEATURES_A_CARD))
optimizer = torch.optim.Adam(network.parameters(), 1e-2)
schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)


def logits_of(observation, action_mask):
    features = torch.from_numpy(features_of(observation))
    by_rank, weights = network(features).split([13, FEATURES_A_CARD], dim=1)
    cards = features[:, -52 * FEATURES_A_CARD :].reshape(-1, 52, FEATURES_A_CARD)
    logits = by_rank.repeat_interleave(4, dim=1) + (cards @ weights[:, :, None])[:, :, 0]
    return logits.masked_fill(torch.from_numpy(action_mask == 0), -1e9)


teacher = load("net", temperature=0.2)  # Mixing shows it more positions.
env = BatchEnv(512, seed=1)
step = env.reset()
for _ in range(STEPS):
    values = torch.from_numpy(teacher.action_values(step.observation, step.action_mask))
    wanted = (values.nan_to_num(-1e9) / 0.2).softmax(dim=1)
    optimizer.zero_grad()
    nn.functional.cross_entropy(logits_of(step.observation, step.action_mask), wanted).backward()
    optimizer.step()
    schedule.step()
    step = env.step(teacher.act(step.observation, step.action_mask))

for opponent in ("expected", "net"):
    result = evaluate(lambda seen, mask: logits_of(seen, mask).argmax(1), opponent, 2 * STEPS, adjust=False)
    low, high = result.ci95
    print(f"Against {opponent}: {result.win_rate:.1%} ({low:.1%} to {high:.1%}) of {result.games:,} games")
