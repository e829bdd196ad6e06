"""`speechboard check`: have the site check a file, which uses no quota."""

import argparse

from speechboard.cli.participant.command import add_json, add_path, add_phase, connect, reports_failures
from speechboard.cli.participant.outcome import follow
from speechboard.cli.participant.uploading import send


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_phase(parser)
    add_path(parser)
    add_json(parser)


@reports_failures
def run(arguments: argparse.Namespace) -> int:
    client = connect()
    receipt = send(client, client.phase(arguments.phase)["id"], arguments.path, "check", {"check_only": "true"})
    return follow(client, receipt, wait=True, as_json=arguments.json)
