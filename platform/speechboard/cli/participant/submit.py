"""`speechboard submit`: send a submission, or an organizer's reference."""

import argparse
import json

from speechboard.cli.participant import exits
from speechboard.cli.participant.client import phase_path
from speechboard.cli.participant.command import add_json, add_path, add_phase, connect, reports_failures
from speechboard.cli.participant.exits import Failure
from speechboard.cli.participant.outcome import follow
from speechboard.cli.participant.terminal import say
from speechboard.cli.participant.uploading import send


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_phase(parser)
    add_path(parser)
    parser.add_argument("--system", default="", metavar="NAME", help="the system's name on the leaderboard")
    parser.add_argument("--notes", default="", metavar="TEXT", help="a description of the system")
    parser.add_argument("--wait", action="store_true", help="wait for the result")
    parser.add_argument("--reference", action="store_true", help="for organizers: send a new reference for the phase")
    add_json(parser)


@reports_failures
def run(arguments: argparse.Namespace) -> int:
    if arguments.reference and (arguments.system or arguments.notes or arguments.wait):
        raise Failure("--system, --notes and --wait are for submissions. Leave them out with --reference.")
    client = connect()
    phase = client.phase(arguments.phase)
    if not arguments.reference:
        details = {"system_name": arguments.system, "description": arguments.notes}
        receipt = send(client, phase["id"], arguments.path, "submission", details)
        return follow(client, receipt, arguments.wait, arguments.json)
    sent = send(client, phase["id"], arguments.path, "reference", {})
    if arguments.json:
        print(json.dumps(sent))
    else:
        say(f"Sent the reference of {phase_path(phase)}.", "bold green", " Preview and switch to it in the admin.")
        say("SHA-256 of the local file  ", "dim", sent["sha256"])
    return exits.OK
