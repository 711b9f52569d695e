"""What the browser and the terminal share: opponents, seats and matches, and saved games."""
