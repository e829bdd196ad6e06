"""`speechboard submissions`: a team's own submissions."""

import argparse
import json
from typing import Any

from speechboard.cli.participant import exits
from speechboard.cli.participant.client import phase_path
from speechboard.cli.participant.command import add_json, connect, reports_failures
from speechboard.cli.participant.terminal import moment, number, print_table, say
from speechboard.cli.words import word
from speechboard_scoring.messages import Message, joined, localized


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("phase", nargs="?", metavar="PHASE", help=localized("an id or a path; without it, all phases"))
    add_json(parser)


@reports_failures
def run(arguments: argparse.Namespace) -> int:
    client = connect()
    phases = [client.phase(arguments.phase)] if arguments.phase else client.get("/phases")["items"]
    sent = [(phase, client.get(f"/phases/{phase['id']}/submissions")["items"]) for phase in phases]
    if arguments.json:
        print(json.dumps({"items": [each for _, items in sent for each in items]}))
        return exits.OK
    for phase, items in sent:
        if items:
            metric = phase["main_metric"]
            say(phase_path(phase), "bold")
            print_table(
                [Message("Id"), Message("System"), Message("Received"), Message("Status"), metric, Message("Notes")],
                (_row(each, metric) for each in items),
            )
    if not any(items for _, items in sent):
        say(Message("Your team has sent nothing yet."))
    return exits.OK


def _row(sent: dict[str, Any], metric: str) -> list[object]:
    notes = [
        Message("counts") if sent["counts"] else "",
        word(sent["role"]),
        Message("void: {reason}", reason=sent["void"]) if sent["void"] else "",
    ]
    return [
        sent["id"],
        sent["system_name"] or sent["file_name"],
        moment(sent["received_at"], sent["time_zone"]),
        word(sent["status"]),
        number((sent["metrics"] or {}).get(metric)),
        joined(notes),
    ]
