"""`speechboard stance example`."""

import argparse
from pathlib import Path

from speechboard.cli.score.arguments import number_within
from speechboard_scoring.tasks.stance.synthetic.speaking import AUDIO, CONVERSATIONS, make_conversations


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", type=Path, required=True, metavar="FOLDER", help="a new or empty folder")
    parser.add_argument(
        "--conversations", type=number_within(int, 2, 1000), default=4, metavar="N", help="(default: 4)"
    )


def run(arguments: argparse.Namespace) -> int:
    folder = arguments.output
    make_conversations(folder, arguments.conversations)
    print(f"Wrote {arguments.conversations} synthetic conversations: {folder / CONVERSATIONS} and {folder / AUDIO}.")
    return 0
