"""The field's file formats, and the rules for the items that they list."""
