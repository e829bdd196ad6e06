"""Asking a model about each clip, and writing its run as StanceBench does."""
