"""Cutting two-person recordings into the clips that a judge hears, by StanceBench's rules."""
