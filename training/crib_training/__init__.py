"""Self-play, the reference PPO and the arena."""
