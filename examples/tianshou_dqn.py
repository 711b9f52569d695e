"""Train Tianshou's DQN against `random`.

python examples/tianshou_dqn.py [STEPS]
"""

import sys

import gymnasium
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import crib_agents

NAMES = {"obs": "observation", "mask": "action_mask"}  # Tianshou's, and ours


def make_env():
    env = crib_agents.with_features(gymnasium.make("crib/Cribbage-v0", opponent="random", reward="points"))
    space = gymnasium.spaces.Dict({theirs: env.observation_space[ours] for theirs, ours in NAMES.items()})
    return gymnasium.wrappers.TransformObservation(
        env, lambda seen: {theirs: seen[ours] for theirs, ours in NAMES.items()}, space
    )


steps = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000
net = Net(state_shape=crib_agents.FEATURES, action_shape=52, hidden_sizes=[64])
policy = DiscreteQLearningPolicy(model=net, action_space=make_env().action_space, eps_training=0.2)
dqn = DQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=1e-3),
    gamma=0.9,
    n_step_return_horizon=6,
    target_update_freq=200,
)
envs = DummyVectorEnv([make_env] * 16)
dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=Collector(
            dqn, envs, VectorReplayBuffer(steps, 16, ignore_obs_next=True), exploration_noise=True
        ),
        max_epochs=1,
        epoch_num_steps=steps,
        collection_step_num_env_steps=256,
        update_step_num_gradient_steps_per_sample=0.03,
        batch_size=128,
    )
)
margins = Collector(dqn, envs).collect(n_episode=max(16, steps // 250), reset_before_collect=True).returns
print(f"Mean margin over random in {len(margins)} games: {margins.mean():+.1f} points")
