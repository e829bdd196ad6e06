"""Which site to talk to, and with which token."""

import ipaddress
import json
import os
import re
from pathlib import Path
from typing import Any

import httpx

from speechboard.cli.participant.exits import Failure
from speechboard.cli.private_files import write_private
from speechboard_scoring.messages import Message


def own_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "speechboard"


def site_address(text: str) -> str:
    """Returns one spelling for each site, as tokens are kept by address."""
    try:
        url = httpx.URL(text.strip())
        if url.scheme in ("http", "https") and url.host and not url.userinfo and (url.port or 0) < 1 << 16:
            return str(url.copy_with(query=None, fragment=None)).rstrip("/").removesuffix("/api/v1")
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise Failure(Message("Write the site's address as https://HOST, with no user name or password."))


def is_loopback(address: str) -> bool:
    host = httpx.URL(address).host
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def clean_token(text: str) -> str:
    token = text.strip("\ufeff \t\r\n")
    if not re.fullmatch(r"[!-~]+", token):
        raise Failure(
            Message("That is not a token. Create one on the site under Account, API tokens, and copy all of it.")
        )
    return token


def current_login() -> tuple[str, str | None]:
    """A saved token goes only with the address that it was saved for."""
    site, token = os.environ.get("SPEECHBOARD_SITE"), os.environ.get("SPEECHBOARD_TOKEN")
    saved = {} if site and token else _saved()
    if not (site := site or saved["site"]):
        raise Failure(Message("No site is known. Run `speechboard login URL`, or set SPEECHBOARD_SITE."))
    address = site_address(site)
    token = token or saved["tokens"].get(address)
    return address, clean_token(token) if token else None


def save_login(address: str, token: str) -> Path:
    write_private(_path(), {"site": address, "tokens": _saved()["tokens"] | {address: token}})
    return _path()


def _path() -> Path:
    return own_folder("XDG_CONFIG_HOME", ".config") / "credentials.json"


def _saved() -> dict[str, Any]:
    try:
        saved = json.loads(_path().read_bytes())
        return {"site": str(saved["site"]), "tokens": {site: str(token) for site, token in saved["tokens"].items()}}
    except FileNotFoundError:
        return {"site": None, "tokens": {}}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Failure(Message("{path} is damaged. Delete it and log in again.", path=_path())) from None
