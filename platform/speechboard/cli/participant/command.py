"""The arguments, the connection and the ending that these commands have in common."""

import argparse
import io
import json
import re
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path

from speechboard.cli.os_errors import os_failure
from speechboard.cli.participant import exits
from speechboard.cli.participant.client import LOG_IN, Client
from speechboard.cli.participant.credentials import current_login
from speechboard.cli.participant.exits import Failure
from speechboard.cli.participant.terminal import tell
from speechboard_scoring.messages import Message, localized, translated

Run = Callable[[argparse.Namespace], int]

ANY_UPLOAD = Message("a file, an archive, or a folder to be zipped")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help=localized("print one JSON object instead of text"))
    parser.epilog = translated(exits.EXPLAINED)


def add_phase(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "phase", metavar="PHASE", help=localized("an id, or challenge/track/task/phase, as `status` lists them")
    )


def add_challenge(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "challenge", type=_slug, metavar="CHALLENGE", help=localized("the first part of its phases' paths")
    )


def submission_id(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(localized("{text} is not a submission's number", text=repr(text)))
    return int(text)


def add_path(parser: argparse.ArgumentParser, kinds: str = ANY_UPLOAD) -> None:
    parser.add_argument("path", type=_path, metavar="PATH", help=translated(kinds))


def connect(needs_token: bool = True) -> Client:
    address, token = current_login()
    if needs_token and not token:
        raise Failure(Message("There is no token for {address}. {advice}", address=address, advice=LOG_IN))
    return Client(address, token)


def reports_failures(run: Run) -> Run:
    @wraps(run)
    def reporting(arguments: argparse.Namespace) -> int:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal can show Chinese.
        try:
            return run(arguments)
        except (Failure, OSError) as error:
            failure = error if isinstance(error, Failure) else Failure(os_failure(error))
            tell(f"speechboard {arguments.command}: {translated(failure)}")
            if arguments.json:
                print(json.dumps({"error": translated(failure), "exit_status": failure.status}))
            return failure.status

    return reporting


def _path(text: str) -> Path:
    """An empty path, as from an unset variable, would send the whole working folder."""
    if not text or not (Path(text).is_file() or Path(text).is_dir()):
        raise argparse.ArgumentTypeError(localized("there is no file or folder {text}", text=repr(text)))
    return Path(text)


def _slug(text: str) -> str:
    if not re.fullmatch(r"[\w-]+", text, re.ASCII):
        raise argparse.ArgumentTypeError(
            localized("{text} is not the name that a challenge has in its address", text=repr(text))
        )
    return text
