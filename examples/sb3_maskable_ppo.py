"""Train Stable-Baselines3's MaskablePPO against `random`, and save it for examples/sb3_agent.py.

python examples/sb3_maskable_ppo.py [STEPS]
"""

import sys

import torch
from sb3_contrib import MaskablePPO

import crib_agents

if __name__ == "__main__":
    torch.set_num_threads(1)  # With a network this small, more threads crawl on a busy machine.
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
    # Points come every few cards, where a win comes once a game and is mostly luck.
    envs = crib_agents.sb3_vec_env(64, features=True, opponent="random", reward="points")
    model = MaskablePPO(
        "MultiInputPolicy",
        envs,
        n_steps=64,
        batch_size=512,
        n_epochs=2,
        learning_rate=1e-3,
        gamma=0.9,
        gae_lambda=0.9,
        seed=0,
        verbose=1,
    )
    model.learn(steps, log_interval=10)
    model.save("maskable_ppo.zip")
    print("Saved maskable_ppo.zip. Now try: crib eval examples/sb3_agent.py:Trained random")
