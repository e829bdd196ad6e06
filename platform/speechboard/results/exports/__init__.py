"""Boards and overview tables as sheets, which `display.writers` turns into files."""
