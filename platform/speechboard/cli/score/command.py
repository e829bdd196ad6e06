"""`speechboard score`: check and score one submission, with no database or server."""

import argparse
import gc
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from speechboard.cli.score.arguments import add_option_arguments, existing_path, given_options
from speechboard.cli.score.exits import INVALID_SUBMISSION, run_action
from speechboard.cli.score.hooks import command_hooks
from speechboard.cli.words import with_severity
from speechboard_scoring import ModelUnavailable, Result, UsageError, task_names
from speechboard_scoring.evaluation import open_reference, run_task, try_models
from speechboard_scoring.messages import Message, listed, localized, translated
from speechboard_scoring.options import Options
from speechboard_scoring.task import AnyTask, get_task

if TYPE_CHECKING:
    from speechboard.cli.score.uncertainty import Uncertainty

QUIET_SECONDS = 1


class _TaskNames:
    """This looks the names up only if the help is shown, since that reads a file of every installed package."""

    def __str__(self) -> str:
        return ", ".join(task_names())


def add_arguments(parser: argparse.ArgumentParser) -> None:
    task = parser.add_argument("task", metavar="TASK", help=localized("one of: %(names)s"))
    vars(task)["names"] = _TaskNames()
    for side in ("reference", "submission"):
        parser.add_argument(
            f"--{side}", type=existing_path, required=True, metavar="PATH", help=localized("a file, folder or archive")
        )
    parser.add_argument(
        "--program",
        type=existing_path,
        metavar="PATH",
        help=localized("for the task program: a scoring script, or a folder or archive with its metadata.yaml"),
    )
    add_option_arguments(parser)
    parser.add_argument("--json", action="store_true", help=localized("print one JSON object instead of tables"))
    parser.add_argument("--intervals", action="store_true", help=localized("give each ranking metric a 95%% interval"))
    parser.add_argument(
        "--compare",
        type=existing_path,
        metavar="PATH",
        help=localized("a second submission: give differences, intervals and p-values"),
    )
    parser.add_argument(
        "--items", type=_output, metavar="FILE", help=localized("write each item's results, as JSON Lines")
    )
    parser.add_argument("--summary", type=_output, metavar="FILE", help=localized("write the totals, as JSON"))
    parser.add_argument(
        "--cache",
        type=_output,
        metavar="FILE",
        help=localized("keep models' results here, so that a later run resumes"),
    )
    parser.set_defaults(act=_score)
    parser.epilog = localized(
        "Exit status: 0 scored, 1 invalid submission, 2 wrong usage or invalid reference, "
        "3 a model or the sandbox is unavailable."
    )


def run(arguments: argparse.Namespace) -> int:
    return run_action(arguments)


def _score(arguments: argparse.Namespace) -> int:
    _check_outputs(arguments)
    task, given = get_task(arguments.task), given_options(arguments)
    options = task.parse_options(given)
    for caveat in task.caveats(options):
        _tell(caveat)
    if given.get("preset") and task.queue(options) == "gpu":
        _check_models(task, arguments.reference, options)
    task, result, other = _results(arguments, task, given)

    for finding in result.reference_findings:
        _tell(Message("warning about the reference: {finding}", finding=finding.describe()))
    uncertainty = None
    if arguments.intervals or arguments.compare:
        from speechboard.cli.score.uncertainty import measure  # SciPy is slow to import.

        uncertainty = measure(task.averaged_metrics(options), options.average, result, arguments.intervals, other)
    if arguments.json:
        print(json.dumps(_as_json(result) | _asked_for(arguments, uncertainty), allow_nan=False))
    else:
        from speechboard.cli.score.report import print_report  # rich is slow to import.

        print_report(task, result, given, uncertainty)
    if other:
        _tell_findings(arguments.compare, other)
    try:
        _write_outputs(arguments, task, options, result)
    except OSError as error:
        raise UsageError(Message("The results could not be written: {error}.", error=error)) from None
    gc.freeze()  # This spares the interpreter a last search of pandas for garbage.
    return 0 if result.valid and (other is None or other.valid) else INVALID_SUBMISSION


def _results(
    arguments: argparse.Namespace, task: AnyTask, given: dict[str, object]
) -> tuple[AnyTask, Result, Result | None]:
    """Returns the task that scored, and the results of the submission and of the one to compare."""
    if (task.name == "program") != bool(arguments.program):
        raise UsageError(Message("The task program needs --program, and no other task takes it."))
    if arguments.program:
        from speechboard.cli.score.program import score_with_program  # Only this task needs it.

        return score_with_program(arguments, given)
    is_slow = task.queue(task.parse_options(given)) == "gpu"
    with command_hooks(arguments.cache, 0 if is_slow else QUIET_SECONDS) as hooks:
        only_totals = not (arguments.items or arguments.summary or arguments.intervals or arguments.compare)
        result = run_task(task, arguments.reference, arguments.submission, given, hooks, only_totals)
        if not (arguments.compare and result.valid):
            return task, result, None
        return task, result, run_task(task, arguments.reference, arguments.compare, given, hooks)


def _check_models(task: AnyTask, reference_path: Path, options: Options) -> None:
    with open_reference(task, reference_path, options) as (reference, _):
        _, faults = try_models(task, task.inputs(reference), options)
        if faults:
            raise ModelUnavailable(
                listed(Message("The preset still needs these, before hours go into the rest:"), faults)
            )


def _check_outputs(arguments: argparse.Namespace) -> None:
    taken = {path.resolve() for path in (arguments.reference, arguments.submission, arguments.compare) if path}
    taken |= {arguments.program.resolve()} if arguments.program else set()
    for name in ("items", "summary", "cache"):
        if path := getattr(arguments, name):
            if path.resolve() in taken:
                message = Message(
                    '--{name} would overwrite "{path}", which this run also uses. Name another file.',
                    name=name,
                    path=path,
                )
                raise UsageError(message)
            # There, the next run would read it as a part of the reference or the submission.
            if taken.intersection(path.resolve().parents):
                message = Message(
                    '--{name} names "{path}", in a folder that is being scored. Name a file outside it.',
                    name=name,
                    path=path,
                )
                raise UsageError(message)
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
    warnings = [finding.for_reader() for finding in result.reference_findings]
    return {
        "task": result.task,
        "valid": result.valid,
        "metrics": result.metrics,
        "slices": result.slices,
        "findings": [finding.for_reader() for finding in result.findings],
        "signature": result.signature,
    } | ({"reference_findings": warnings} if warnings else {})


def _asked_for(arguments: argparse.Namespace, uncertainty: "Uncertainty | None") -> dict[str, object]:
    parts = asdict(uncertainty) if uncertainty else {}
    flags = {"intervals": arguments.intervals, "comparison": arguments.compare, "groups": uncertainty}
    return {key: parts[key] for key, given in flags.items() if given}


def _tell_findings(path: Path, other: Result) -> None:
    if other.findings:
        heading = Message('"{path}" has warnings.', path=path)
        if not other.valid:
            heading = Message('"{path}" is invalid, so nothing was compared.', path=path)
        _tell(listed(heading, map(with_severity, other.findings)))


def _tell(message: str) -> None:
    print(f"speechboard score: {translated(message)}", file=sys.stderr)


def _output(text: str) -> Path:
    """The path is checked first, so that a slip does not cost hours of scoring."""
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise argparse.ArgumentTypeError(
            localized('"{text}" cannot be written; name a file in a folder that exists', text=text)
        )
    return path
