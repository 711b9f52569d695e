"""Why one move is better than another, in words. Each sentence comes from the analysis or from a count."""
