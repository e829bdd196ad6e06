"""Models that need an environment of their own, and so run in another process."""
