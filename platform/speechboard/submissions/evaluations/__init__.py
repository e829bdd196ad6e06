"""Scoring runs: their stored results, their parts, and scoring again."""
