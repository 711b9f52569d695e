"""The two-handed pegging, solved as a game over both seats' ranges."""
