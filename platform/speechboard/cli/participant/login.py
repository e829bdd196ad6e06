"""`speechboard login`: verify a token and keep it."""

import argparse
import getpass
import json
import sys
from contextlib import suppress

from speechboard.cli.participant import exits
from speechboard.cli.participant.client import Client
from speechboard.cli.participant.command import add_json, reports_failures
from speechboard.cli.participant.credentials import clean_token, save_login, site_address
from speechboard.cli.participant.terminal import say
from speechboard_scoring.messages import Message, localized


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "url", metavar="URL", help=localized("the site; the token is asked for, or read from standard input")
    )
    add_json(parser)


@reports_failures
def run(arguments: argparse.Namespace) -> int:
    address = site_address(arguments.url)
    token = clean_token(_read_token(address))
    Client(address, token).get("/phases")  # The site answers 401 to a wrong token.
    path = save_login(address, token)
    if arguments.json:
        print(json.dumps({"site": address, "credentials": str(path)}))
    else:
        say(
            Message("Logged in"),
            "bold green",
            Message(" at {address}. The token is kept in {path}.", address=address, path=path),
        )
    return exits.OK


def _read_token(address: str) -> str:
    with suppress(EOFError, UnicodeError):
        if sys.stdin.isatty():
            return getpass.getpass(localized("Token from {address}/accounts/tokens/ (not shown): ", address=address))
        return sys.stdin.readline()
    return ""
