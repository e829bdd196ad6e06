"""What only organizers see and do with results."""
