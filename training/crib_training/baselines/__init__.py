"""Methods from the literature, on a short deck, each measured by exact exploitability as it learns."""
