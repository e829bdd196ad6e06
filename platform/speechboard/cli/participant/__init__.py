"""The commands that talk to a site. Nothing here imports Django."""
