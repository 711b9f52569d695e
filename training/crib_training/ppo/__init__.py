"""The reference masked PPO. `loop` is the part to copy; `method` makes a run of it."""

from crib_training.ppo.method import train_ppo

__all__ = ["train_ppo"]
