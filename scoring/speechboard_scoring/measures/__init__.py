"""Pure functions that several tasks score with."""
