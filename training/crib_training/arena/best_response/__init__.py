"""How beatable an agent is in the full game: what a best response takes from it."""
