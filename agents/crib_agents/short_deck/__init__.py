"""Short-deck cribbage, solved exactly: its tree, best responses, CFR, and the agent that plays a solution."""
