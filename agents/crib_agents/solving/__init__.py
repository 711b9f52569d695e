"""The two-handed play, solved as a game over both seats' ranges."""
