"""The game and the review in a terminal."""
