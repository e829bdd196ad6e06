"""The machine that scores: its processes, environment variables and installed packages."""
