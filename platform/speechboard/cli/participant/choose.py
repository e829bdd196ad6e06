"""`speechboard choose`: which of a team's submissions is ranked."""

import argparse
import json

from speechboard.cli.participant import exits
from speechboard.cli.participant.command import add_json, connect, reports_failures, submission_id
from speechboard.cli.participant.terminal import say
from speechboard.cli.words import word
from speechboard_scoring.messages import Message, localized


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", type=submission_id, metavar="ID", help=localized("as `submissions` lists it"))
    roles = ["primary", "contrastive", "none"]
    parser.add_argument("role", nargs="?", choices=roles, default="primary", help=localized("(default: primary)"))
    add_json(parser)


@reports_failures
def run(arguments: argparse.Namespace) -> int:
    wanted = {"role": "" if arguments.role == "none" else arguments.role}
    chosen = connect().call("PUT", f"/submissions/{arguments.id}/role", json=wanted)
    if arguments.json:
        print(json.dumps(chosen))
    else:
        why_not = Message("It does not count.") if chosen["finished"] else Message("It is not scored yet.")
        counts = Message("It counts.") if chosen["counts"] else why_not
        role = word(chosen["role"]) or Message("not marked")
        say(Message("Submission {number} is {role}. ", number=chosen["id"], role=role), "bold", counts)
    return exits.OK
