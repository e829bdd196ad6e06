"""Where a role's model is served, from the worker's environment."""

import re
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from speechboard_scoring.task import ModelUnavailable
from speechboard_scoring.variables import PREFIX, BadVariable, Variables

ROLE_NAMES = {"asr": "speech recognizer", "captioner": "captioner", "llm": "language model"}


class Settings(Variables):
    urls: tuple[str, ...] = Field(
        min_length=1, description="http or https base URLs, separated by commas, without a password or a query"
    )
    api_key: str = Field("", pattern=r"^[!-~]*$", repr=False, description="the key alone, in ASCII without spaces")
    concurrency: int = Field(16, ge=1, le=512, description="a whole number from 1 to 512")
    timeout: float = Field(120, gt=0, le=3600, description="a number of seconds above 0 and up to 3600")

    @field_validator("urls", mode="before")
    @classmethod
    def _split(cls, text: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(_base_url(url) for url in re.split(r"[,\s]+", text) if url))


def variable_prefix(role: str) -> str:
    return f"{PREFIX}{role.upper()}_"


def read_settings(role: str) -> Settings:
    try:
        return Settings.read(variable_prefix(role))
    except BadVariable as error:
        raise ModelUnavailable(f"The {ROLE_NAMES[role]} is not set up on the worker. {error}") from None


def _base_url(text: str) -> str:
    url = urlsplit(text)
    plain = text.isprintable() and not set(text) & set("@?#")
    if not (plain and url.scheme in ("http", "https") and url.hostname and url.port != 0):
        raise ValueError("not a base URL")
    return f"{url.scheme}://{url.netloc}{url.path.rstrip('/') or '/v1'}"
