"""Where a role's model is served, from the environment."""

import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from speechboard_scoring.hooks import ModelMissing
from speechboard_scoring.messages import Message
from speechboard_scoring.system.variables import PREFIX, BadVariable, Variables

ROLE_NAMES = {
    "asr": Message("speech recognizer"),
    "captioner": Message("captioner"),
    "llm": Message("language model"),
    "judge": Message("judge"),
}


class Host(NamedTuple):
    """A provider's API, for a role that is given no URL."""

    url: str
    key_variable: str


class Settings(Variables):
    urls: tuple[str, ...] = Field(
        min_length=1, description=Message("http or https base URLs, separated by commas, without a password or a query")
    )
    api_key: str = Field(
        "", pattern=r"^[!-~]*$", repr=False, description=Message("the key alone, in ASCII without spaces")
    )
    concurrency: int = Field(16, ge=1, le=512, description=Message("a whole number from 1 to 512"))
    timeout: float = Field(120, gt=0, le=3600, description=Message("a number of seconds above 0 and up to 3600"))

    @field_validator("urls", mode="before")
    @classmethod
    def _split(cls, text: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(_base_url(url) for url in re.split(r"[,\s]+", text) if url))


def variable_prefix(role: str) -> str:
    return f"{PREFIX}{role.upper()}_"


def read_settings(role: str, host: Host | None = None) -> Settings:
    """A provider's key goes to that provider alone, and no other key goes there."""
    prefix, given = variable_prefix(role), {}
    try:
        if host and not os.environ.get(f"{prefix}URLS", "").strip():
            key = os.environ.get(host.key_variable, "").strip()
            if not re.fullmatch(r"[!-~]+", key):
                message = Message(
                    "Set {variable} to your API key for {host}.",
                    variable=host.key_variable,
                    host=urlsplit(host.url).netloc,
                )
                raise BadVariable(message)
            given = {"urls": host.url, "api_key": key}
        return Settings.read(prefix, **given)
    except BadVariable as error:
        raise ModelMissing(Message("The {role} is not set up. {error}", role=ROLE_NAMES[role], error=error)) from None


def _base_url(text: str) -> str:
    url = urlsplit(text)
    plain = text.isprintable() and not set(text) & set("@?#")
    if not (plain and url.scheme in ("http", "https") and url.hostname and url.port != 0):
        raise ValueError("not a base URL")
    return f"{url.scheme}://{url.netloc}{url.path.rstrip('/') or '/v1'}"
