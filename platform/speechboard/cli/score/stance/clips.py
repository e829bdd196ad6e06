"""`speechboard stance clips`."""

import argparse
import sys
from pathlib import Path

from speechboard.cli.score.arguments import (
    add_option_arguments,
    existing_file,
    existing_path,
    given_options,
    number_within,
)
from speechboard.cli.score.hooks import command_hooks
from speechboard_scoring import UsageError
from speechboard_scoring.messages.findings import Findings
from speechboard_scoring.tasks.stance import Stance
from speechboard_scoring.tasks.stance.clip_folder import MANIFEST, REFERENCE, chosen_dimensions
from speechboard_scoring.tasks.stance.clips.conversations import MIN_PER_ROLE, SEED, read_conversations
from speechboard_scoring.tasks.stance.clips.cutting import Outcome, check_output, check_recordings, cut_clips
from speechboard_scoring.tasks.stance.clips.recordings import find_recordings

INCOMPLETE = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--conversations", type=existing_file, required=True, metavar="CSV", help="ids, with categories or roles"
    )
    parser.add_argument("--audio", type=existing_path, required=True, metavar="FOLDER", help="a recording for each id")
    parser.add_argument(
        "--output", type=Path, required=True, metavar="FOLDER", help="new, or of an earlier run, which is replaced"
    )
    parser.add_argument("--dimension", action="append", default=[], metavar="ID", help="may be repeated (default: all)")
    parser.add_argument("--dyad-lookup", type=existing_file, metavar="CSV", help="where in the folder each pair lies")
    parser.add_argument(
        "--selection-portion",
        type=number_within(float, 0, 1),
        default=1,
        metavar="SHARE",
        help=f"keep this share of each role's conversations, but at least {MIN_PER_ROLE}",
    )
    parser.add_argument(
        "--seed",
        type=number_within(int, 0, 2**32 - 1),
        default=SEED,
        metavar="N",
        help=f"of that sample (default: {SEED})",
    )
    parser.add_argument(
        "--skip-missing", action="store_true", help="leave out conversations with a missing or unreadable recording"
    )
    add_option_arguments(parser)
    parser.epilog = (
        "Exit status: 0 done, 1 no clip was cut or a recording broke off, 2 wrong usage or missing recordings."
    )


def run(arguments: argparse.Namespace) -> int:
    options, findings, output = Stance().parse_options(given_options(arguments)), Findings(), arguments.output
    dimensions = chosen_dimensions(arguments.dimension, options.all_dimensions) if arguments.dimension else []
    check_output(output)
    conversations = read_conversations(
        arguments.conversations, dimensions, options, findings, arguments.selection_portion, arguments.seed
    )
    candidates = find_recordings(conversations, arguments.audio, arguments.dyad_lookup, findings)
    _warn(findings.describe("warning"))
    findings.raise_errors("The tables cannot be used.")

    with command_hooks(None, quiet_seconds=1) as hooks:
        recordings, faults = check_recordings(candidates, hooks, has_lookup=bool(arguments.dyad_lookup))
    whole = [each for each in conversations if all(speaker in recordings for speaker in each.speakers.values())]
    _warn(faults)
    if faults:
        about = f"{len(faults):,} of {len(candidates):,} recordings are missing or unreadable"
        if not whole:
            raise UsageError(f'{about}, so nothing was cut. Is "{arguments.audio}" the right folder?')
        if not arguments.skip_missing:
            raise UsageError(
                f"{about}, so nothing was cut. --skip-missing cuts the {len(whole):,} whole conversations."
            )
        print(f"{about}. {len(conversations) - len(whole):,} conversations are left out.")

    with command_hooks(None, quiet_seconds=1) as hooks:
        outcome = cut_clips(whole, recordings, output, options, hooks)
    _warn(outcome.warnings + [f"{fault} Its conversation is left out." for fault in outcome.faults])
    _summarize(outcome, output)
    return INCOMPLETE if not outcome.clips or (outcome.faults and not arguments.skip_missing) else 0


def _warn(lines: list[str]) -> None:
    for line in lines:
        print(line, file=sys.stderr)


def _summarize(outcome: Outcome, output: Path) -> None:
    for dimension, speakers in sorted(outcome.speakers.items()):
        unheard = outcome.without_clips[dimension]
        note = f" No clip could be cut for {unheard:,} more, who will count as failures." if unheard else ""
        print(f"{dimension}: {outcome.clips[dimension]:,} clips of {speakers - unheard:,} speakers.{note}")
    if outcome.clips:
        print(f"Wrote {output / MANIFEST}, and the labels in {output / REFERENCE}.")
    else:
        print("No clip was cut.")
