"""Synthetic conversations, for trying the pipeline without any data."""
