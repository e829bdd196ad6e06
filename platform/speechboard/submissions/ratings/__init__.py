"""Ratings that people, or programs elsewhere, give to the clips of the counted submissions."""
