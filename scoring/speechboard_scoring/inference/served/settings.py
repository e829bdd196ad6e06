"""Where a role's model is served, from the worker's environment."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from speechboard_scoring.task import ModelUnavailable

ROLE_NAMES = {"asr": "speech recognizer", "captioner": "captioner", "llm": "language model"}


@dataclass(frozen=True)
class Settings:
    role: str
    urls: tuple[str, ...]
    api_key: str = field(repr=False)
    concurrency: int
    timeout: float


def read_settings(role: str) -> Settings:
    """A fault names the variable and never its value, because teams read it."""
    prefix = f"SPEECHBOARD_{role.upper()}_"

    def value(name: str) -> str:
        return os.environ.get(prefix + name, "").strip()

    def fault(name: str, fix: str) -> ModelUnavailable:
        return ModelUnavailable(f"The {ROLE_NAMES[role]} is not set up. Set {prefix}{name} on the worker to {fix}.")

    try:
        urls = tuple(dict.fromkeys(_base_url(url) for url in re.split(r"[,\s]+", value("URLS")) if url))
    except ValueError:
        urls = ()
    if not urls:
        raise fault("URLS", "http or https base URLs, separated by commas, without a password or a query")
    if not re.fullmatch(r"[!-~]*", value("API_KEY")):
        raise fault("API_KEY", "the key alone, in ASCII without spaces")
    concurrency = value("CONCURRENCY") or "16"
    if not (re.fullmatch(r"[0-9]{1,3}", concurrency) and 1 <= int(concurrency) <= 512):
        raise fault("CONCURRENCY", "a whole number from 1 to 512")
    timeout = value("TIMEOUT") or "120"
    if not (re.fullmatch(r"[0-9]+(\.[0-9]+)?", timeout) and 0 < float(timeout) <= 3600):
        raise fault("TIMEOUT", "a number of seconds above 0 and up to 3600")
    return Settings(role, urls, value("API_KEY"), int(concurrency), float(timeout))


def _base_url(text: str) -> str:
    url = urlsplit(text)
    plain = text.isprintable() and not set(text) & set("@?#")
    if not (plain and url.scheme in ("http", "https") and url.hostname and url.port != 0):
        raise ValueError("not a base URL")
    return f"{url.scheme}://{url.netloc}{url.path.rstrip('/') or '/v1'}"
