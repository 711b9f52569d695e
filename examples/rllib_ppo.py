"""Train RLlib's PPO against `random`, with masks, on this machine alone.

RLlib pins its own Gymnasium, so give it an environment of its own: pip install . "ray[rllib]"
python examples/rllib_ppo.py [ITERATIONS]
"""

import sys

import gymnasium
from gymnasium import spaces

import crib_agents
from crib_training.selfplay.cluster import private_ray


def make_env(_):
    """RLlib's masking module wants floats, and its own name for the observation."""
    env = crib_agents.with_features(gymnasium.make("crib/Cribbage-v1", opponent="random", reward="points"))
    space = spaces.Dict(
        observations=env.observation_space["observation"], action_mask=spaces.Box(0, 1, (52,))
    )
    return gymnasium.wrappers.TransformObservation(
        env,
        lambda seen: {"observations": seen["observation"], "action_mask": seen["action_mask"].astype("f4")},
        space,
    )


if __name__ == "__main__":
    with private_ray(loopback=True) as ray:  # Left alone, Ray looks up other hosts and reports its usage.
        from ray.rllib.algorithms.ppo import PPOConfig
        from ray.rllib.core.rl_module import RLModuleSpec
        from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
        from ray.tune import register_env

        ray.init("local", num_cpus=1, include_dashboard=False, _node_ip_address="127.0.0.1")
        try:
            register_env("cribbage", make_env)
            # RLlib's own check of an environment plays a card without the mask.
            config = PPOConfig().environment("cribbage", disable_env_checking=True).debugging(seed=0)
            config.env_runners(num_env_runners=0, num_envs_per_env_runner=16)
            config.training(gamma=0.9, lambda_=0.9, lr=1e-3, num_epochs=3, minibatch_size=256)
            module = RLModuleSpec(ActionMaskingTorchRLModule, model_config={"fcnet_hiddens": [64]})
            learner = config.rl_module(rl_module_spec=module).build_algo()
            for iteration in range(int(sys.argv[1]) if len(sys.argv) > 1 else 10):
                margin = learner.train()["env_runners"]["episode_return_mean"]
                print(f"Mean margin over random in iteration {iteration + 1}: {margin:+.1f} points")
        finally:
            ray.shutdown()
