"""`speechboard status`: one submission, or the phases with the quota that is left."""

import argparse
import json
from datetime import UTC, datetime
from typing import Any

from speechboard.cli.participant import exits
from speechboard.cli.participant.client import phase_path
from speechboard.cli.participant.command import add_json, connect, reports_failures, submission_id
from speechboard.cli.participant.exits import Failure
from speechboard.cli.participant.outcome import follow
from speechboard.cli.participant.terminal import moment, print_table
from speechboard_scoring.messages import Message, localized


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "id", type=submission_id, nargs="?", metavar="ID", help=localized("a submission; without it, list the phases")
    )
    parser.add_argument("--wait", action="store_true", help=localized("wait for the submission's result"))
    add_json(parser)


@reports_failures
def run(arguments: argparse.Namespace) -> int:
    if arguments.id is not None:
        client = connect()
        return follow(client, client.get(f"/submissions/{arguments.id}"), arguments.wait, arguments.json)
    if arguments.wait:
        raise Failure(Message("--wait needs the id of a submission."))
    phases = connect(needs_token=False).get("/phases")
    if arguments.json:
        print(json.dumps(phases))
    else:
        print_table([Message("Id"), Message("Phase"), Message("State"), Message("Left")], map(_row, phases["items"]))
    return exits.OK


def _row(phase: dict[str, Any]) -> list[object]:
    state: str = Message("open") if phase["open"] else Message("not open")
    if phase["open"] and (deadline := phase["closes_at"]):
        is_past = datetime.fromisoformat(deadline) < datetime.now(UTC)
        state = (
            Message("open for late entries")
            if is_past
            else Message("open until {time}", time=moment(deadline, phase["time_zone"]))
        )
    return [phase["id"], phase_path(phase), state, phase["remaining"]]
