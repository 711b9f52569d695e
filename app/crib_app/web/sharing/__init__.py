"""Playing friends: the links that the owner makes, and the listener that their holders reach."""
