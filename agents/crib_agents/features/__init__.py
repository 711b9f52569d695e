"""What a network is told about a view. Any change to a feature is a new set in `versions.py`."""

from crib_agents.features.dense import DENSE_SIZE, FEATURES_A_CARD, dense_features

__all__ = ["DENSE_SIZE", "FEATURES_A_CARD", "dense_features"]
