"""Trajectories for offline RL and imitation, from agents' games or from recorded ones."""
