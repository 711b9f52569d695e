"""The reference masked PPO. `loop` is the part to copy; `running` gives it a folder and checkpoints."""

from crib_training.ppo.running import train_ppo

__all__ = ["train_ppo"]
