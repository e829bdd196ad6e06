"""`speechboard s2st`: making a reference from recordings, and reading STEB's prompts."""

import argparse
from collections import Counter
from pathlib import Path

import yaml

from speechboard.cli.score.arguments import add_option_arguments, existing_path, given_options
from speechboard.cli.score.exits import run_action
from speechboard.cli.score.hooks import command_hooks
from speechboard_scoring.tasks.s2st.annotation.output import CACHE, DROPPED, ROWS, prepare_folder
from speechboard_scoring.tasks.s2st.annotation.pipeline import annotate
from speechboard_scoring.tasks.s2st.annotation.settings import Limits, parse_options
from speechboard_scoring.tasks.s2st.steb_prompts import read_prompts

NOTHING_KEPT = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    summary = "Make a model-labelled reference from recordings. Run it again to resume."
    annotating = commands.add_parser("annotate", help=summary, description=summary)
    annotating.add_argument(
        "recordings", type=existing_path, help="a folder or an archive; one speaker in each recording"
    )
    annotating.add_argument("output", type=Path, help="a new folder, or that of an earlier run")
    add_option_arguments(annotating)
    for name, what in (
        ("min_seconds", "the shortest utterance to keep"),
        ("max_seconds", "the longest; a longer recording is cut at its pauses"),
        ("min_quality", "the lowest DNSMOS to keep; 0 leaves this filter out"),
    ):
        flag, default = f"--{name.replace('_', '-')}", getattr(Limits(), name)
        annotating.add_argument(flag, type=float, default=default, metavar="N", help=f"{what} (default: {default:g})")
    annotating.add_argument("--keep-narrowband", action="store_true", help="also keep audio of telephone bandwidth")
    annotating.epilog = "Exit status: 0 done, 1 nothing was kept, 2 wrong usage, 3 a model is unavailable."
    annotating.set_defaults(act=_annotate)

    summary = "Print STEB's prompts as options, for --options, a bundle or the admin."
    reading = commands.add_parser("prompts", help=summary, description=summary)
    reading.add_argument("checkout", type=existing_path, help="your copy of the repository cmots/STEB")
    reading.set_defaults(act=_print_prompts)


def run(arguments: argparse.Namespace) -> int:
    return run_action(arguments)


def _annotate(arguments: argparse.Namespace) -> int:
    options, output = parse_options(given_options(arguments)), arguments.output
    limits = Limits(arguments.min_seconds, arguments.max_seconds, arguments.min_quality, arguments.keep_narrowband)
    prepare_folder(output, arguments.recordings)
    with command_hooks(output / CACHE, quiet_seconds=0) as hooks:
        outcome = annotate(arguments.recordings, output, options, limits, hooks)
    for stage, reason in outcome.skipped.items():
        print(f"Skipped {stage}: {reason}.")
    if outcome.dropped:
        counts = Counter(each.reason for each in outcome.dropped).most_common()
        print(f"Dropped {len(outcome.dropped):,}, as {output / DROPPED} lists: ", end="")
        print(", ".join(f"{count:,} {reason}" for reason, count in counts) + ".")
    if not outcome.kept:
        print("Nothing was kept.")
        return NOTHING_KEPT
    minutes = sum(each.clip.seconds for each in outcome.kept) / 60
    print(f"Kept {len(outcome.kept):,} ({minutes:.1f} minutes) in {output / ROWS}.")
    print("Its labels are model-labelled. Have people check them before they decide a contest.")
    return 0


def _print_prompts(arguments: argparse.Namespace) -> int:
    print(yaml.safe_dump(read_prompts(arguments.checkout), sort_keys=False, width=110), end="")
    return 0
