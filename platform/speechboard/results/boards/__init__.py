"""Leaderboards, and the tables made of several."""
