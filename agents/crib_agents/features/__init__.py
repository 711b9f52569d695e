"""What the network is told about a view. Any change to a feature is a new `sparse.VERSION`."""

from crib_agents.features.dense import DENSE_SIZE, dense_features

__all__ = ["DENSE_SIZE", "dense_features"]
