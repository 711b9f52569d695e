"""Hand a trained policy to the arena. After examples/sb3_maskable_ppo.py, from the same folder:

crib eval examples/sb3_agent.py:Trained random greedy
"""

from sb3_contrib import MaskablePPO

import crib_agents


class Trained:
    """An agent is anything with `act`. It is given plain observations, so it works out its own features."""

    def __init__(self, path="maskable_ppo.zip"):
        self.model = MaskablePPO.load(path, device="cpu")

    def act(self, observation, action_mask):
        seen = {"observation": crib_agents.features_of(observation), "action_mask": action_mask}
        return self.model.predict(seen, action_masks=action_mask, deterministic=True)[0]
