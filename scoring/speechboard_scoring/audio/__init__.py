"""Decoding and checking clips, and matching them to items."""
