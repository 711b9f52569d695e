"""How beatable an agent is: what a best response in the play takes from it."""
