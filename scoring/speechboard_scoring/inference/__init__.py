"""Running models, in stages whose results are cached."""
