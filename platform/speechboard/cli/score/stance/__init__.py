"""`speechboard stance`: from recordings to a judge's tables. Each subcommand is a module."""

import argparse

from speechboard.cli.score.exits import run_action
from speechboard.cli.score.stance import analyze, blind, clips, example, judge

_COMMANDS = {
    "example": (example, "Make synthetic conversations to try the other commands on."),
    "clips": (clips, "Cut two-person recordings into the clips that a judge hears."),
    "blind": (blind, "Turn clips into a reference with opaque ids, and a pack for teams."),
    "judge": (judge, "Ask a model about each clip. Run it again to resume."),
    "analyze": (analyze, "Write the tables and figures that compare several judges."),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (module, summary) in _COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=summary)
        module.add_arguments(subparser)
        subparser.set_defaults(act=module.run)


def run(arguments: argparse.Namespace) -> int:
    return run_action(arguments)
