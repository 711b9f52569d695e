"""What the browser and the terminal share: opponents, saved games, and the words for what happens."""
