"""`speechboard stance blind`."""

import argparse
import sys
from pathlib import Path

from speechboard.cli.score.arguments import existing_path
from speechboard_scoring.tasks.stance.blinding import KEY, PACK, blind
from speechboard_scoring.tasks.stance.clip_folder import OPTIONS, REFERENCE, open_clips


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--clips", type=existing_path, required=True, metavar="FOLDER", help="what `stance clips` wrote"
    )
    parser.add_argument("--output", type=Path, required=True, metavar="FOLDER", help="a new or empty folder")
    parser.add_argument("--with-transcripts", action="store_true", help="give teams the data's own transcripts too")


def run(arguments: argparse.Namespace) -> int:
    folder = arguments.output
    with open_clips(arguments.clips) as clips:
        for warning in clips.label_findings.describe("warning"):
            print(warning, file=sys.stderr)
        outcome = blind(clips, folder, with_transcripts=arguments.with_transcripts)
    if outcome.without_clips:
        print(f"Left out {outcome.without_clips:,} labelled speakers that have no clip.")
    if outcome.unlabelled:
        print(f"Left out {outcome.unlabelled:,} clips of speakers that {REFERENCE} does not label.")
    print(f"For the teams: {folder / PACK}, with {outcome.clips:,} clips of {outcome.speakers:,} speakers.")
    print(f"For the site: {folder / REFERENCE}, with the options in {folder / OPTIONS}.")
    print(f"Keep the reference private, and {folder / KEY} too, which leads back to the old ids.")
    return 0
