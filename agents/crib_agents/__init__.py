"""Cribbage players, and the Gymnasium environment that seats them."""

from crib_agents.agent import Agent
from crib_agents.loading import load

__all__ = ["Agent", "load"]
