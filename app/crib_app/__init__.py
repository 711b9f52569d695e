"""The `crib` command, terminal play and the browser table."""
