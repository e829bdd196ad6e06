"""`--declare`: the answers to what a phase asks of each submission."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from speechboard.cli.participant.client import Client
from speechboard.cli.participant.exits import Failure
from speechboard_scoring.messages import Message, localized
from speechboard_scoring.messages.sizes import format_size

MAX_FILE_BYTES = 20 << 20  # This is the site's limit. A larger file is not read only to be refused.


def add_declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--declare",
        type=_pair,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help=localized("answer one of the challenge's questions about a submission; for a file, give its path"),
    )


def declared_metadata(client: Client, phase: dict[str, Any], pairs: Sequence[tuple[str, str]]) -> dict[str, str]:
    """The site judges the values, and says what is lacking."""
    asked, given = {each["slug"]: each for each in phase["declarations"]}, dict(pairs)
    if len(given) < len(pairs):
        raise Failure(Message("--declare names one question twice. Keep one of them."))
    for slug, value in given.items():
        if value and slug in asked and asked[slug]["kind"] == "file":
            given[slug] = _attach(client, phase, Path(value))
    return {f"declare.{slug}": value for slug, value in given.items()}


def _attach(client: Client, phase: dict[str, Any], path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise Failure(
            Message(
                "{path} is larger than {limit}, the limit for a declared file.",
                path=path,
                limit=format_size(MAX_FILE_BYTES),
            )
        )
    files = {"file": (path.name, path.read_bytes())}
    return client.call("POST", f"/phases/{phase['id']}/attachments", files=files)["id"]


def _pair(text: str) -> tuple[str, str]:
    slug, equals, value = text.partition("=")
    if not (equals and slug.isascii() and slug.replace("-", "").replace("_", "").isalnum()):
        raise argparse.ArgumentTypeError(localized("{text} is not NAME=VALUE", text=repr(text)))
    return slug, value
