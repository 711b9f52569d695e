"""Learning move values by self-play. docs/training.md gives the method."""
