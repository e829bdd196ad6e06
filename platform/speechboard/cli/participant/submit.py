"""`speechboard submit`: send a submission, or an organizer's reference."""

import argparse
import json
import unicodedata

from speechboard.cli.participant import exits
from speechboard.cli.participant.client import phase_path
from speechboard.cli.participant.command import add_json, add_path, add_phase, connect, reports_failures
from speechboard.cli.participant.declaring import add_declare, declared_metadata
from speechboard.cli.participant.exits import Failure
from speechboard.cli.participant.outcome import follow
from speechboard.cli.participant.terminal import say
from speechboard.cli.participant.uploading import send
from speechboard_scoring.messages import Message, localized


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_phase(parser)
    add_path(parser)
    parser.add_argument("--system", default="", metavar="NAME", help=localized("the system's name on the leaderboard"))
    parser.add_argument("--notes", default="", metavar="TEXT", help=localized("a description of the system"))
    add_declare(parser)
    parser.add_argument("--wait", action="store_true", help=localized("wait for the result"))
    parser.add_argument(
        "--reference", action="store_true", help=localized("for organizers: send a new reference for the phase")
    )
    add_json(parser)


@reports_failures
def run(arguments: argparse.Namespace) -> int:
    if arguments.reference and (arguments.system or arguments.notes or arguments.declare or arguments.wait):
        raise Failure(
            Message("--system, --notes, --declare and --wait are for submissions. Leave them out with --reference.")
        )
    client = connect()
    phase = client.phase(arguments.phase)
    if not arguments.reference:
        details = {"system_name": arguments.system, "description": arguments.notes}
        details |= declared_metadata(client, phase, arguments.declare)
        try:
            receipt = send(client, phase["id"], arguments.path, "submission", details)
        except Failure as fault:
            text = unicodedata.normalize("NFKC", str(fault))  # Chinese has parentheses of its own.
            is_about_one = any(f"({each['slug']})" in text for each in phase["declarations"])
            raise Failure(
                Message("{fault} Give each as --declare NAME=VALUE.", fault=fault) if is_about_one else str(fault),
                fault.status,
            ) from None
        return follow(client, receipt, arguments.wait, arguments.json)
    sent = send(client, phase["id"], arguments.path, "reference", {})
    if arguments.json:
        print(json.dumps(sent))
    else:
        say(
            Message("Sent the reference of {phase}.", phase=phase_path(phase)),
            "bold green",
            Message(" Preview and switch to it in the admin."),
        )
        say(Message("SHA-256 of the local file  "), "dim", sent["sha256"])
    return exits.OK
