"""What several tasks have in common, since a task never imports another."""
