"""Train TorchRL's PPO against `random`, in the vector environment.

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
from crib_training.arena import evaluate

STEPS = int(sys.argv[1]) if sys.argv[1:] else 100_000
GAMES = 128
ROLLOUT = 16  # steps of each game

torch.manual_seed(0)
torch.set_num_threads(1)
# TorchRL restarts finished games itself.
games = gymnasium.make_vec(
    "crib/Cribbage-v1", GAMES, opponent="random", reward="points", autoreset_mode="DISABLED"
)
env = GymWrapper(crib_agents.with_features(games), categorical_action_encoding=True)
env.set_seed(0)
policy = MLP(crib_agents.FEATURES, 52, num_cells=[64])
network = TensorDictSequential(
    TensorDictModule(policy, ["observation"], ["logits"]),
    TensorDictModule(lambda mask: mask.bool(), ["action_mask"], ["mask"]),
)
actor = ProbabilisticActor(
    network, ["logits", "mask"], distribution_class=MaskedCategorical, return_log_prob=True
)
critic = ValueOperator(MLP(crib_agents.FEATURES, 1, num_cells=[64]), in_keys=["observation"])
advantage = GAE(gamma=0.9, lmbda=0.9, value_network=critic, average_gae=True)
losses = ClipPPOLoss(actor, critic)
optimizer = torch.optim.Adam(losses.parameters(), 2e-3)

latest = env.reset()
for _ in range(0, STEPS, GAMES * ROLLOUT):
    with torch.no_grad():
        moves = env.rollout(ROLLOUT, actor, break_when_any_done=False, auto_reset=False, tensordict=latest)
        latest = env.maybe_reset(env.step_mdp(moves[:, -1].clone()))
        moves = advantage(moves).flatten()
    for _ in range(3):
        for some in torch.randperm(len(moves)).split(256):
            loss = losses(moves[some])
            optimizer.zero_grad()
            (loss["loss_objective"] + loss["loss_critic"] + loss["loss_entropy"]).backward()
            optimizer.step()


@torch.no_grad()
def trained(observation, action_mask):
    logits = policy(torch.from_numpy(crib_agents.features_of(observation)))
    return logits.masked_fill(torch.from_numpy(action_mask == 0), -torch.inf).argmax(dim=-1)


result = evaluate(trained, "random", 400, adjust=False)
low, high = result.ci95
print(f"Against random: {result.win_rate:.1%} ({low:.1%} to {high:.1%}) of {result.games:,} games")
