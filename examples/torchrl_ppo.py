"""Train TorchRL's PPO against `random`.

python examples/torchrl_ppo.py [STEPS]
"""

import sys

import gymnasium
import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import crib_agents

ROLLOUT = 2048
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000

game = crib_agents.with_features(gymnasium.make("crib/Cribbage-v0", opponent="random", reward="points"))
env = GymWrapper(game, categorical_action_encoding=True)
network = TensorDictSequential(
    TensorDictModule(MLP(crib_agents.FEATURES, 52, num_cells=[64]), ["observation"], ["logits"]),
    TensorDictModule(lambda mask: mask.bool(), ["action_mask"], ["mask"]),
)
actor = ProbabilisticActor(
    network, ["logits", "mask"], distribution_class=MaskedCategorical, return_log_prob=True
)
critic = ValueOperator(MLP(crib_agents.FEATURES, 1, num_cells=[64]), in_keys=["observation"])
advantage = GAE(gamma=0.9, lmbda=0.9, value_network=critic, average_gae=True)
losses = ClipPPOLoss(actor, critic)
optimizer = torch.optim.Adam(losses.parameters(), 2e-3)

for done in range(0, steps, ROLLOUT):
    with torch.no_grad():
        moves = advantage(env.rollout(min(ROLLOUT, steps - done), actor, break_when_any_done=False))
    for _ in range(3):
        for some in torch.randperm(len(moves)).split(256):
            loss = losses(moves[some])
            optimizer.zero_grad()
            (loss["loss_objective"] + loss["loss_critic"] + loss["loss_entropy"]).backward()
            optimizer.step()
    margin = moves["next", "reward"].sum() / moves["next", "done"].sum().clamp(min=1)
    print(f"Mean margin over random after {done + len(moves):,} steps: {margin:+.1f} points")
