"""Charts of boards, on pages and as files."""
