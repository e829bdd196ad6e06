"""`speechboard verification blind`: a key whose ids tell nothing of its labels."""

import argparse
import sys
from pathlib import Path

from speechboard.cli.score.arguments import existing_path
from speechboard.cli.score.exits import run_action
from speechboard_scoring.messages import Message, lines, localized, translated
from speechboard_scoring.statistics.groups import groups_text
from speechboard_scoring.tasks.verification.blinding import REFERENCE, RENAMING, TRIALS, blind


def add_arguments(parser: argparse.ArgumentParser) -> None:
    summary = localized("Write a key with opaque ids, its trials for teams, and the renaming table.")
    command = parser.add_subparsers(required=True, metavar="COMMAND").add_parser(
        "blind", help=summary, description=summary
    )
    command.add_argument(
        "--reference", type=existing_path, required=True, metavar="PATH", help=localized("a file, folder or archive")
    )
    command.add_argument(
        "--output", type=Path, required=True, metavar="FOLDER", help=localized("a new or empty folder")
    )
    command.set_defaults(act=_blind)


def run(arguments: argparse.Namespace) -> int:
    return run_action(arguments)


def _blind(arguments: argparse.Namespace) -> int:
    folder = arguments.output
    outcome = blind(arguments.reference, folder)
    for finding in outcome.warnings:
        print(translated(finding.describe()), file=sys.stderr)
    report = [
        Message("For the teams: {path}, with {count:,} trials.", path=folder / TRIALS, count=outcome.trials),
        Message(
            "For the site: {path}, with {groups}. Upload it as a zip, or name it in a bundle.",
            path=folder / REFERENCE,
            groups=groups_text(outcome.groups, outcome.noun),
        ),
        Message(
            "For you alone: {path}, with the new and the old id of {count:,} recordings. Rename the audio by it.",
            path=folder / RENAMING,
            count=outcome.recordings,
        ),
    ]
    print(translated(lines(report)))
    return 0
