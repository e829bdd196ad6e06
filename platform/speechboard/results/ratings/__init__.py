"""What organizers do for a listening test, and what its ratings say of the automatic metrics."""
