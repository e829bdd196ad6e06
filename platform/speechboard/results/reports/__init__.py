"""What a team learns of its own submissions."""
