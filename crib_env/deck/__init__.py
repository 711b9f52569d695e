"""Cards and their counting, in plain Python."""
