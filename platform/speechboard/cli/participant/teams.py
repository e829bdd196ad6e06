"""`speechboard teams`: a challenge's teams, for its organizers."""

import argparse
import json
from typing import Any

from speechboard.cli.participant import exits
from speechboard.cli.participant.command import add_challenge, add_json, connect, reports_failures
from speechboard.cli.participant.terminal import print_table
from speechboard.cli.words import word
from speechboard_scoring.messages import Message


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_challenge(parser)
    add_json(parser)


@reports_failures
def run(arguments: argparse.Namespace) -> int:
    teams = connect().get(f"/challenges/{arguments.challenge}/teams")
    if arguments.json:
        print(json.dumps(teams))
    else:
        print_table(
            [
                Message("Id"),
                Message("Team"),
                Message("Status"),
                Message("Affiliation"),
                Message("Tracks"),
                Message("Members"),
            ],
            map(_row, teams["items"]),
        )
    return exits.OK


def _row(team: dict[str, Any]) -> list[object]:
    members = ", ".join(member["email"] for member in team["members"])
    return [team["id"], team["name"], word(team["status"]), team["affiliation"], ", ".join(team["tracks"]), members]
