"""`expert`: the strongest player without a network. docs/players.md tells how it works."""

from crib_agents.expert.player import ExpertAgent

__all__ = ["ExpertAgent"]
