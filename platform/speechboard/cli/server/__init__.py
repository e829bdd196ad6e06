"""The commands of operators and organizers, which work on a site's own data."""
