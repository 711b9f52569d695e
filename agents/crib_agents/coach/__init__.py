"""What each move is worth against ordinary players, who sometimes keep and lay the wrong cards."""
