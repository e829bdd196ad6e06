"""`speechboard upload`: an organizer sends a data file."""

import argparse
import json

from speechboard.cli.participant import exits
from speechboard.cli.participant.command import add_challenge, add_json, add_path, connect, reports_failures
from speechboard.cli.participant.exits import Failure
from speechboard.cli.participant.terminal import say
from speechboard.cli.participant.uploading import send
from speechboard_scoring.messages import Message


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_challenge(parser)
    add_path(parser, Message("a file or an archive"))
    add_json(parser)


@reports_failures
def run(arguments: argparse.Namespace) -> int:
    if arguments.path.is_dir():  # It would be zipped as a submission is, without its readmes.
        raise Failure(
            Message("{path} is a folder. Pack it with tar or zip, and upload that file.", path=arguments.path)
        )
    sent = send(connect(), arguments.challenge, arguments.path, "data", {})
    if arguments.json:
        print(json.dumps(sent))
    else:
        say(Message("Sent."), "bold green", Message(" Say who gets it, and from when, at {page}", page=sent["page"]))
        say(Message("SHA-256 of the local file  "), "dim", sent["sha256"])
    return exits.OK
