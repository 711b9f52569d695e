"""The rules: a state, its moves, and what each seat sees of it."""
