"""What the tasks share whose submission is a clip for each item."""
