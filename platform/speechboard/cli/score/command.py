"""`speechboard score`: check and score one submission, with no database or server."""

import argparse
import gc
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from speechboard.cli.score.hooks import command_hooks
from speechboard_scoring import Finding, InvalidReference, ModelUnavailable, Result, UsageError, evaluate, task_names
from speechboard_scoring.files import File
from speechboard_scoring.files.text import raw_lines
from speechboard_scoring.findings import Findings, Unreadable
from speechboard_scoring.task import AnyTask, Options, get_task

if TYPE_CHECKING:
    from speechboard.cli.score.uncertainty import Uncertainty

SCORED, INVALID_SUBMISSION, WRONG_USAGE, MODEL_UNAVAILABLE = 0, 1, 2, 3
QUIET_SECONDS = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", metavar="TASK", help=f"one of: {', '.join(task_names())}")
    for side in ("reference", "submission"):
        parser.add_argument(f"--{side}", type=_path, required=True, metavar="PATH", help="a file, folder or archive")
    parser.add_argument(
        "--option",
        type=_option,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="an option of the task; may be repeated",
    )
    parser.add_argument(
        "--option-file",
        type=_option_file,
        action="append",
        dest="option",
        metavar="KEY=PATH",
        help="an option whose value is the text of a file, such as a prompt",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of tables")
    parser.add_argument("--intervals", action="store_true", help="give each ranking metric a 95%% interval")
    parser.add_argument(
        "--compare", type=_path, metavar="PATH", help="a second submission: give differences, intervals and p-values"
    )
    parser.add_argument("--items", type=_output, metavar="FILE", help="write each item's results, as JSON Lines")
    parser.add_argument("--summary", type=_output, metavar="FILE", help="write the totals, as JSON")
    parser.add_argument(
        "--cache", type=_output, metavar="FILE", help="keep models' results here, so that a later run resumes"
    )
    parser.epilog = (
        "Exit status: 0 scored, 1 invalid submission, 2 wrong usage or invalid reference, 3 a model is unavailable."
    )


def run(arguments: argparse.Namespace) -> int:
    given = dict(arguments.option)
    try:
        _check_outputs(arguments)
        task = get_task(arguments.task)
        options = task.parse_options(given)
        with command_hooks(arguments.cache, 0 if task.queue(options) == "gpu" else QUIET_SECONDS) as hooks:
            result = evaluate(task.name, arguments.reference, arguments.submission, given, hooks)
            other = None
            if arguments.compare and result.valid:
                other = evaluate(task.name, arguments.reference, arguments.compare, given, hooks)
    except UsageError as error:
        return _refuse(str(error))
    except ModelUnavailable as error:
        return _refuse(f"{error}\n  Cause: {error.__cause__}" if error.__cause__ else str(error), MODEL_UNAVAILABLE)
    except InvalidReference as error:
        faults = [f"  {_describe(finding)}" for finding in error.findings if finding.severity == "error"]
        return _refuse("\n".join(["The reference is invalid.", *faults]))

    uncertainty = None
    if arguments.intervals or arguments.compare:
        from speechboard.cli.score.uncertainty import measure  # SciPy is slow to import

        uncertainty = measure(list(task.metrics(options)), result, arguments.intervals, other)
    if arguments.json:
        print(json.dumps(_as_json(result) | _asked_for(arguments, uncertainty), allow_nan=False))
    else:
        from speechboard.cli.score.report import print_report  # rich is slow to import

        print_report(result, given, uncertainty)
    if other:
        _tell_findings(arguments.compare, other)
    try:
        _write_outputs(arguments, task, options, result)
    except OSError as error:
        return _refuse(f"The results could not be written: {error}.")
    gc.freeze()  # spares the interpreter a last search of pandas for garbage
    return SCORED if result.valid and (other is None or other.valid) else INVALID_SUBMISSION


def _check_outputs(arguments: argparse.Namespace) -> None:
    taken = {path.resolve() for path in (arguments.reference, arguments.submission, arguments.compare) if path}
    for name in ("items", "summary", "cache"):
        if path := getattr(arguments, name):
            if path.resolve() in taken:
                raise UsageError(f'--{name} would overwrite "{path}", which this run also uses. Name another file.')
            # There, the next run would read it as a part of the reference or the submission.
            if taken.intersection(path.resolve().parents):
                raise UsageError(f'--{name} names "{path}", in a folder that is being scored. Name a file outside it.')
            taken.add(path.resolve())


def _write_outputs(arguments: argparse.Namespace, task: AnyTask, options: Options, result: Result) -> None:
    if result.statistics is None:
        return
    if arguments.items:
        with arguments.items.open("w", encoding="utf-8") as stream:
            for record in task.item_records(result.statistics, options):
                print(json.dumps(record, ensure_ascii=False), file=stream)
    if arguments.summary:
        summary = task.summary_record(result.statistics, options)
        summary |= {"signature": result.signature, "libraries": task.library_versions(options)}
        arguments.summary.write_text(json.dumps(summary, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")


def _as_json(result: Result) -> dict[str, object]:
    return {
        "task": result.task,
        "valid": result.valid,
        "metrics": result.metrics,
        "slices": result.slices,
        "findings": [asdict(finding) for finding in result.findings],
        "signature": result.signature,
    }


def _asked_for(arguments: argparse.Namespace, uncertainty: "Uncertainty | None") -> dict[str, object]:
    parts = asdict(uncertainty) if uncertainty else {}
    flags = {"intervals": arguments.intervals, "comparison": arguments.compare}
    return {key: parts[key] for key, given in flags.items() if given}


def _tell_findings(path: Path, other: Result) -> None:
    if other.findings:
        state = "has warnings" if other.valid else "is invalid, so nothing was compared"
        lines = [f"  {finding.severity}: {_describe(finding)}" for finding in other.findings]
        print(f'speechboard score: "{path}" {state}.', *lines, sep="\n", file=sys.stderr)


def _describe(finding: Finding) -> str:
    return ": ".join(
        str(part) for part in (finding.file, finding.line and f"line {finding.line}", finding.message) if part
    )


def _refuse(message: str, status: int = WRONG_USAGE) -> int:
    print(f"speechboard score: {message}", file=sys.stderr)
    return status


def _path(text: str) -> Path:
    if not text or not Path(text).exists():
        raise argparse.ArgumentTypeError(f'there is no file or folder "{text}"')
    return Path(text)


def _option(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError(f'write "{text}" as KEY=VALUE')
    return key, value


def _option_file(text: str) -> tuple[str, str]:
    key, path = _option(text)
    try:
        return key, "".join(raw_lines(File(path, Path(path)), Findings()))
    except (OSError, Unreadable) as error:
        raise argparse.ArgumentTypeError(f'"{path}" cannot be read: {error}') from None


def _output(text: str) -> Path:
    """Checked first, so that a slip does not cost hours of scoring."""
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise argparse.ArgumentTypeError(f'"{text}" cannot be written; name a file in a folder that exists')
    return path
