"""One module for each study or command. Each has a `run` function."""
