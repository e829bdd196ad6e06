"""Finding a reference's answers in data that is to be released. docs/data.md states the rules."""
