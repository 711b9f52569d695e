"""What all players reason with: options, averages, ranges, the win table and rollouts."""
