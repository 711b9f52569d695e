"""Positions and games as people write them down."""
