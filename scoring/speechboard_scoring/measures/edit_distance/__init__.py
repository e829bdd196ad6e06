"""Word errors between speakers' turns, with and without a limit in time."""
