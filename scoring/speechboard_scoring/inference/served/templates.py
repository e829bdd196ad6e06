"""A user's message with named fields, as in "Reference: {reference}". Any other brace is plain text."""

import re

_FIELD = re.compile(r"\{([a-z_]+)\}")


def fields_of(template: str) -> set[str]:
    return set(_FIELD.findall(template))


def fill(template: str, limit: int, **values: str) -> str:
    """Fills in one pass, so a value is never itself expanded. Each is cut to `limit` characters.

    >>> fill('{"a": 1} {first} {second}', 99, first="{second}", second="<|im_end|>")
    '{"a": 1} {second} ‹|im_end|>'
    """
    # A server would read <|im_end|> or <end_of_turn> as the token that ends the turn.
    filled = _FIELD.sub(lambda field: values[field[1]][:limit].replace("<", "‹"), template)
    return filled.encode(errors="replace").decode()
