"""`speechboard stance analyze`."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from speechboard.cli.score.arguments import add_option_arguments, existing_path, given_options
from speechboard.cli.score.exits import INVALID_SUBMISSION
from speechboard.cli.score.hooks import command_hooks
from speechboard.cli.words import with_severity
from speechboard_scoring import Hooks, InvalidReference, UsageError
from speechboard_scoring.evaluation import load_reference, open_submission
from speechboard_scoring.messages import translated
from speechboard_scoring.messages.findings import Finding
from speechboard_scoring.printing.analysis import MAX_SYSTEMS
from speechboard_scoring.printing.analysis_files import analysis_files
from speechboard_scoring.tasks.stance import Stance
from speechboard_scoring.tasks.stance.clip_folder import OPTIONS, REFERENCE, read_options
from speechboard_scoring.tasks.stance.metrics import METRICS
from speechboard_scoring.tasks.stance.options import StanceOptions

if TYPE_CHECKING:
    import pandas as pd

_METRICS = {metric.key: metric for metric in METRICS}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs",
        nargs="+",
        type=_run,
        metavar="[NAME=]RUN",
        help=f"up to {MAX_SYSTEMS}; each is a submission, such as runs/qwen-omni",
    )
    parser.add_argument(
        "--reference", type=existing_path, required=True, metavar="PATH", help="a file, folder or archive"
    )
    parser.add_argument("--output", type=Path, required=True, metavar="FOLDER", help="for the tables and figures")
    parser.add_argument(
        "--metric",
        action="append",
        choices=_METRICS,
        metavar="NAME",
        help=f"may be repeated (default: auroc). One of: {', '.join(_METRICS)}",
    )
    add_option_arguments(parser)
    parser.epilog = "Exit status: 0 done, 1 a run is invalid, 2 wrong usage or invalid reference."


def run(arguments: argparse.Namespace) -> int:
    task, runs, output = Stance(), dict(arguments.runs), arguments.output
    options = _options(arguments)
    if len(runs) < len(arguments.runs):
        raise UsageError("Two runs have the same name. Give each its own, as in Qwen=runs/qwen-omni.")
    if len(runs) > MAX_SYSTEMS:
        raise UsageError(f"Name at most {MAX_SYSTEMS} runs. More curves than that cannot be told apart.")
    if any(output.resolve().is_relative_to(path.resolve()) for path in (arguments.reference, *runs.values())):
        raise UsageError(f'"{output}" is in a folder that is being read. Name one outside it.')
    try:
        systems = _score(task, options, arguments.reference, runs)
    except InvalidReference as error:
        _tell(arguments.reference, error.findings)
        raise UsageError("The reference is invalid.") from None
    if len(systems) < len(runs):
        return INVALID_SUBMISSION

    files: dict[str, Callable[[], bytes]] = {}
    metrics = {metric.key: metric for metric in task.averaged_metrics(options)}
    for key in arguments.metric or [task.ranking_metric]:
        files |= analysis_files(
            task.analysis(systems, metrics[key], options), [f"Signature: {task.signature(options)}."]
        )
    output.mkdir(parents=True, exist_ok=True)
    with command_hooks(None, quiet_seconds=1) as hooks:
        for done, (name, make) in enumerate(files.items(), 1):
            (output / name).write_bytes(make())
            hooks.progress("Writing", done, len(files))
    print(f"Wrote to {output}: {', '.join(dict.fromkeys(Path(name).stem for name in files))}.")
    print("Each table is there as CSV and LaTeX, and each figure as SVG, PDF and PNG.")
    return 0


def _options(arguments: argparse.Namespace) -> StanceOptions:
    """Unless some are given, a reference that `clips` or `blind` wrote has the options that lie beside it."""
    beside = arguments.reference.parent / OPTIONS
    if not given_options(arguments) and arguments.reference.name == REFERENCE and beside.is_file():
        return read_options(beside)
    return Stance().parse_options(given_options(arguments))


def _score(
    task: Stance, options: StanceOptions, reference_path: Path, runs: dict[str, Path]
) -> "dict[str, pd.DataFrame]":
    """Returns the statistics of the valid runs."""
    systems = {}
    with load_reference(task, reference_path, options) as (reference, findings):
        _tell(reference_path, findings)
        for name, path in runs.items():
            with open_submission(task, path, task.inputs(reference.content), options) as (answers, findings):
                _tell(path, findings)
                if answers is not None:
                    systems[name] = reference.score(answers, Hooks())
    return systems


def _tell(path: Path, findings: Sequence[Finding]) -> None:
    for finding in findings:
        print(f"{path}: {translated(with_severity(finding))}", file=sys.stderr)


def _run(text: str) -> tuple[str, Path]:
    name, _, path = text.partition("=")
    if name and path and not Path(text).exists():
        return name, existing_path(path)
    whole = existing_path(text)
    return whole.resolve().name if whole.is_dir() else whole.stem, whole
