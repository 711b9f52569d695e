"""Train Tianshou's DQN against `random`.

python examples/tianshou_dqn.py [STEPS]
"""

import sys

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import crib_agents
from crib_training.arena import evaluate

NAMES = {"obs": "observation", "mask": "action_mask"}  # Tianshou's, and ours


def make_env():
    env = crib_agents.with_features(gymnasium.make("crib/Cribbage-v1", opponent="random", reward="points"))
    space = gymnasium.spaces.Dict({theirs: env.observation_space[ours] for theirs, ours in NAMES.items()})
    return gymnasium.wrappers.TransformObservation(
        env, lambda seen: {theirs: seen[ours] for theirs, ours in NAMES.items()}, space
    )


steps = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000
np.random.seed(0)
torch.manual_seed(0)
torch.set_num_threads(1)
net = Net(state_shape=crib_agents.FEATURES, action_shape=52, hidden_sizes=[64])
policy = DiscreteQLearningPolicy(model=net, action_space=make_env().action_space, eps_training=0.2)
dqn = DQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=1e-3),
    gamma=0.5,
    n_step_return_horizon=2,
    target_update_freq=200,
)
envs = DummyVectorEnv([make_env] * 16)
envs.seed(0)
dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=Collector(
            dqn, envs, VectorReplayBuffer(steps, 16, ignore_obs_next=True), exploration_noise=True
        ),
        max_epochs=1,
        epoch_num_steps=steps,
        collection_step_num_env_steps=256,
        update_step_num_gradient_steps_per_sample=0.06,
        batch_size=128,
    )
)


@torch.no_grad()
def trained(observation, action_mask):
    values, _ = net(crib_agents.features_of(observation))
    return values.masked_fill(torch.from_numpy(action_mask == 0), -torch.inf).argmax(dim=-1)


result = evaluate(trained, "random", 400, adjust=False)
low, high = result.ci95
print(f"Against random: {result.win_rate:.1%} ({low:.1%} to {high:.1%}) of {result.games:,} games")
