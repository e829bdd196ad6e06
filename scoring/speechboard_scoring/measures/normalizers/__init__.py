"""Rules that make texts comparable, a module for each."""
