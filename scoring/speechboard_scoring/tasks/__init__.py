"""The built-in tasks, a package each. No task imports another."""
