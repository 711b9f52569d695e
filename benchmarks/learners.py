"""What the features and SB3's vectors cost a learner, on one core: `python benchmarks/learners.py`.

As in environments.py, the contenders take turns and each keeps its median rate, in CPU time.
"""

import argparse

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

import crib_agents
from environments import Work, compare, median_rates

ID = "crib/Cribbage-v1"


def vector_steps(envs: gymnasium.vector.VectorEnv) -> Work:
    last = [envs.reset(seed=0)[0]]

    def work() -> float:
        last[0] = envs.step(last[0]["action_mask"].argmax(axis=1))[0]
        return envs.num_envs

    for _ in range(300):  # Until the games are out of step with one another, they discard in waves.
        work()
    return work


def collecting(envs) -> Work:
    """MaskablePPO's own loop for a rollout, with its default network, and no learning."""
    policy = "MlpPolicy" if envs.observation_space.shape else "MultiInputPolicy"
    model = MaskablePPO(policy, envs, n_steps=12, batch_size=envs.num_envs, seed=0)
    _, callback = model._setup_learn(1, None)

    def work() -> float:
        model.collect_rollouts(model.env, callback, model.rollout_buffer, model.n_steps)
        return model.n_steps * envs.num_envs

    return work


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.5, help="for each contender in each round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--envs", type=int, default=1024, help="for MaskablePPO")
    args = parser.parse_args()
    torch.set_num_threads(1)

    def vector():
        # No step is then spent on a restart.
        return gymnasium.make_vec(ID, 1024, opponent="greedy", autoreset_mode="SAME_STEP")

    def single(flat=False):
        return gymnasium.make(ID, opponent="greedy", flat=flat)

    contenders = {
        "plain": vector_steps(vector()),
        "features": vector_steps(crib_agents.with_features(vector())),
        "features, copy=False": vector_steps(crib_agents.with_features(vector(), copy=False)),
        "ours": collecting(crib_agents.sb3_vec_env(args.envs, opponent="greedy")),
        "theirs": collecting(make_vec_env(single, args.envs)),
        "ours, flat": collecting(crib_agents.sb3_vec_env(args.envs, opponent="greedy", flat=True)),
        "theirs, flat": collecting(make_vec_env(lambda: single(flat=True), args.envs)),
        "ours, features": collecting(crib_agents.sb3_vec_env(args.envs, features=True, opponent="greedy")),
        "theirs, features": collecting(make_vec_env(lambda: crib_agents.with_features(single()), args.envs)),
    }
    rates = median_rates(contenders, args.seconds, args.rounds)
    for name in ("features", "features, copy=False"):
        compare("make_vec(1024)", rates["plain"], name, rates[name], "steps")
    for kind in ("", ", flat", ", features"):
        compare("sb3_vec_env", rates[f"ours{kind}"], f"make_vec_env{kind}", rates[f"theirs{kind}"], "steps")


if __name__ == "__main__":
    main()
