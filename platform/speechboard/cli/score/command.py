"""`speechboard score`: check and score one submission, with no database or server."""

import argparse
import gc
import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from speechboard.cli.score.arguments import existing_path, given_options
from speechboard.cli.score.exits import INVALID_SUBMISSION, run_action
from speechboard.cli.score.outputs import check_outputs, output_path, writing
from speechboard.cli.score.scoring import add_shared_arguments, scored, standings_of, system_name, tell_findings
from speechboard_scoring import Result
from speechboard_scoring.evaluation import Scoring
from speechboard_scoring.messages import localized
from speechboard_scoring.options import Options
from speechboard_scoring.task import AnyTask

if TYPE_CHECKING:
    from speechboard.cli.score.uncertainty import Uncertainty


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared_arguments(parser)
    parser.add_argument(
        "--submission", type=existing_path, required=True, metavar="PATH", help=localized("a file, folder or archive")
    )
    parser.add_argument("--intervals", action="store_true", help=localized("give each ranking metric a 95%% interval"))
    parser.add_argument(
        "--compare",
        type=existing_path,
        metavar="PATH",
        help=localized("a second submission: give differences, intervals and p-values"),
    )
    parser.add_argument(
        "--items", type=output_path, metavar="FILE", help=localized("write each item's results, as JSON Lines")
    )
    parser.add_argument("--summary", type=output_path, metavar="FILE", help=localized("write the totals, as JSON"))
    parser.set_defaults(act=_score)


def run(arguments: argparse.Namespace) -> int:
    return run_action(arguments)


def _score(arguments: argparse.Namespace) -> int:
    paths = list(filter(None, [arguments.submission, arguments.compare]))
    outputs = {flag: getattr(arguments, flag) for flag in ("items", "summary", "report", "cache")}
    check_outputs([arguments.reference, arguments.program, *paths], outputs)
    needs_items = arguments.items or arguments.summary or arguments.report or arguments.intervals or arguments.compare
    with scored(arguments, paths, needs_all=False, only_totals=not needs_items) as scoring:
        result, *others = scoring.results
        other = others[0] if others and result.valid else None
        with writing(then=lambda: _print(arguments, scoring, result, other)):
            _write_outputs(arguments, scoring.task, scoring.options, result)
            if arguments.report and result.valid:
                from speechboard.display.report_file import report_file  # Django is slow to import.

                standings = standings_of(arguments, scoring, {system_name(arguments.submission): result})
                arguments.report.write_bytes(report_file(standings, scoring.details))
    gc.freeze()  # This spares the interpreter a last search of pandas for garbage.
    return 0 if result.valid and (other is None or other.valid) else INVALID_SUBMISSION


def _print(arguments: argparse.Namespace, scoring: Scoring, result: Result, other: Result | None) -> None:
    task, options, uncertainty = scoring.task, scoring.options, None
    if arguments.intervals or arguments.compare:
        from speechboard.cli.score.uncertainty import measure  # SciPy is slow to import.

        uncertainty = measure(task.averaged_metrics(options), options.average, result, arguments.intervals, other)
    if arguments.json:
        print(json.dumps(_as_json(result) | _asked_for(arguments, uncertainty), allow_nan=False))
    else:
        from speechboard.cli.score.report import print_report  # rich is slow to import.

        print_report(task, result, given_options(arguments), uncertainty)
    if other:
        tell_findings(arguments, str(arguments.compare), other)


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
