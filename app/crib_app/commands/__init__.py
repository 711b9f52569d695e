"""One module a command. Each keeps its heavy imports inside its function, so that `--help` is quick."""
