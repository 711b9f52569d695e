"""A game as text or as a picture."""
