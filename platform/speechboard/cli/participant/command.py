"""The arguments, the connection and the ending that these commands have in common."""

import argparse
import io
import json
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path

from speechboard.cli.participant import exits
from speechboard.cli.participant.client import LOG_IN, Client
from speechboard.cli.participant.credentials import current_login
from speechboard.cli.participant.exits import Failure
from speechboard.cli.participant.terminal import tell

Run = Callable[[argparse.Namespace], int]


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of text")
    parser.epilog = exits.EXPLAINED


def add_phase(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("phase", metavar="PHASE", help="an id, or challenge/track/task/phase, as `status` lists them")


def add_path(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=_path, metavar="PATH", help="a file, an archive, or a folder to be zipped")


def connect(needs_token: bool = True) -> Client:
    address, token = current_login()
    if needs_token and not token:
        raise Failure(f"There is no token for {address}. {LOG_IN}")
    return Client(address, token)


def reports_failures(run: Run) -> Run:
    @wraps(run)
    def reporting(arguments: argparse.Namespace) -> int:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal can show Chinese
        try:
            return run(arguments)
        except (Failure, OSError) as error:
            status = error.status if isinstance(error, Failure) else exits.USAGE
            tell(f"speechboard {arguments.command}: {error}")
            if arguments.json:
                print(json.dumps({"error": str(error), "exit_status": status}))
            return status

    return reporting


def _path(text: str) -> Path:
    """An empty one, as from an unset variable, would send the whole working folder."""
    if not text or not (Path(text).is_file() or Path(text).is_dir()):
        raise argparse.ArgumentTypeError(f"there is no file or folder {text!r}")
    return Path(text)
