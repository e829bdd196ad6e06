"""Strict readers of environment variables: a bad value is reported with its fix."""

import os
from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ImproperlyConfigured


def whole_number(name: str, default: int, least: int = 1) -> int:
    text = os.environ.get(name, "").strip()
    if not text:
        return default
    if not text.isdecimal() or int(text) < least:
        raise ImproperlyConfigured(f'{name} is "{text}". Set it to a whole number from {least} up, such as {default}.')
    return int(text)


def choice(name: str, choices: tuple[str, ...]) -> str:
    """The first is the default."""
    text = os.environ.get(name, "").strip() or choices[0]
    if text.upper() not in choices:
        raise ImproperlyConfigured(f'{name} is "{text}". Set it to one of {", ".join(choices)}.')
    return text.upper()


def url(name: str, schemes: tuple[str, ...], example: str) -> SplitResult | None:
    text = os.environ.get(name, "").strip()
    if not text:
        return None
    # No message quotes the value, as it may hold a password.
    try:
        parts = urlsplit(text)
        if "," not in parts.netloc:  # PostgreSQL takes a list of hosts
            _ = parts.port
    except ValueError:
        raise ImproperlyConfigured(
            f"{name} has a bad host or port. In a password, write / as %2F, # as %23, ? as %3F."
        ) from None
    if parts.scheme not in schemes:
        raise ImproperlyConfigured(f"{name} must start with {':// or '.join(schemes)}://, as in {example}.")
    return parts
