"""The benchmark: one fixed protocol, the file that holds what it found, and its tables."""
