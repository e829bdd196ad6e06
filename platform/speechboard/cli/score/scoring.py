"""What `score` and `compare` share: their arguments, and the way from those to results."""

import argparse
import hashlib
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from speechboard.cli.score.arguments import add_option_arguments, existing_path, given_options
from speechboard.cli.score.hooks import command_hooks
from speechboard.cli.score.outputs import output_path
from speechboard.cli.words import with_severity
from speechboard_scoring import ModelUnavailable, Result, UsageError, task_names
from speechboard_scoring.evaluation import Scoring, open_reference, run_tasks, try_models
from speechboard_scoring.files import open_files
from speechboard_scoring.files.packing import write_zip
from speechboard_scoring.messages import Message, joined, listed, localized, translated
from speechboard_scoring.options import Options
from speechboard_scoring.printing.layout import one_line
from speechboard_scoring.task import AnyTask, get_task

if TYPE_CHECKING:
    from speechboard.display.standings import Standings
    from speechboard_scoring.statistics.categories import RankingRule

QUIET_SECONDS = 1


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", metavar="TASK", help=localized("one of: {names}", names=", ".join(task_names())))
    parser.add_argument(
        "--reference", type=existing_path, required=True, metavar="PATH", help=localized("a file, folder or archive")
    )
    parser.add_argument(
        "--program",
        type=existing_path,
        metavar="PATH",
        help=localized("for the task program: a scoring script, or a folder or archive with its metadata.yaml"),
    )
    add_option_arguments(parser)
    parser.add_argument("--json", action="store_true", help=localized("print one JSON object instead of tables"))
    parser.add_argument(
        "--report", type=output_path, metavar="FILE", help=localized("write a report, as one HTML file")
    )
    parser.add_argument(
        "--cache",
        type=output_path,
        metavar="FILE",
        help=localized("keep models' results here, so that a later run resumes"),
    )
    parser.epilog = localized(
        "Exit status: 0 scored, 1 invalid submission, 2 wrong usage or invalid reference, "
        "3 a model or the sandbox is unavailable."
    )


@contextmanager
def scored(
    arguments: argparse.Namespace, submissions: Sequence[Path], *, needs_all: bool, only_totals: bool = False
) -> Iterator[Scoring]:
    """See `run_tasks` for the flags."""
    task, given = get_task(arguments.task), given_options(arguments)
    options = task.parse_options(given)
    for caveat in task.caveats(options):
        tell(arguments, caveat)
    is_slow = task.queue(options) == "gpu"
    if given.get("preset") and is_slow:
        _check_models(task, arguments.reference, options)
    if (task.name == "program") != bool(arguments.program):
        raise UsageError(Message("The task program needs --program, and no other task takes it."))
    if arguments.program:
        from speechboard.cli.score.program import score_with_program  # Only this task needs it.

        yield score_with_program(arguments, submissions, given)
        return
    with ExitStack() as stack:
        with command_hooks(arguments.cache, 0 if is_slow else QUIET_SECONDS) as hooks:
            scoring = stack.enter_context(
                run_tasks(task, arguments.reference, submissions, given, hooks, only_totals, needs_all)
            )
        for finding in scoring.results[0].reference_findings:
            tell(arguments, Message("warning about the reference: {finding}", finding=finding.describe()))
        yield scoring


def standings_of(
    arguments: argparse.Namespace,
    scoring: Scoring,
    results: Mapping[str, Result],
    wanted: str | None = None,
    rule: "RankingRule | None" = None,
) -> "Standings":
    # Django, pandas and SciPy are slow to import, and plain scoring needs none of them.
    from speechboard.display.offline import start_django
    from speechboard.display.standings import Standings
    from speechboard_scoring.statistics.categories import RankingRule

    start_django()
    rule = rule or RankingRule()
    if problem := rule.problem(scoring.task.metrics(scoring.options)):
        raise UsageError(problem)
    key, reference = _ranking_key(arguments, scoring, results, wanted, rule), arguments.reference
    return Standings(
        scoring.task, scoring.options, results, key, rule, printable(reference.resolve().name), _sha256(reference)
    )


def tell(arguments: argparse.Namespace, message: str) -> None:
    print(f"speechboard {arguments.command}: {translated(message)}", file=sys.stderr)


def tell_findings(arguments: argparse.Namespace, name: str, result: Result) -> None:
    if result.findings:
        heading = Message('"{path}" has warnings.', path=name)
        if result.has_errors:
            heading = Message('"{path}" is invalid, so nothing was compared.', path=name)
        tell(arguments, listed(heading, map(with_severity, result.findings)))


def system_name(path: Path) -> str:
    name = path.name if path.name not in ("", "..") else path.resolve().name
    return printable(name if path.is_dir() else Path(name.removesuffix(".gz")).stem)


def printable(name: str) -> str:
    """A file's name may hold line breaks, and bytes that are no text."""
    return one_line(name.encode(errors="replace").decode())


def _ranking_key(
    arguments: argparse.Namespace,
    scoring: Scoring,
    results: Mapping[str, Result],
    wanted: str | None,
    rule: "RankingRule",
) -> str:
    """The task's own metric may need a model that was not named, and another then ranks."""
    metrics, usual = scoring.task.metrics(scoring.options), scoring.task.ranking_metric_under(scoring.options)
    keys = [each.key for each in metrics if each.can_rank]
    computed = [key for key in keys if all(result.metrics[key] is not None for result in results.values())]
    if (wanted or usual) in computed:
        return wanted or usual
    if wanted or (len(results) > 1 and not computed):
        message = Message(
            "{metric} cannot rank, as not every system has a value for it. These can: {metrics}.",
            metric=wanted or usual,
            metrics=joined(computed) or Message("none"),
        )
        raise UsageError(message)
    key = next(iter(computed), metrics[0].key)
    if len(results) > 1 and not rule.categories:
        tell(arguments, Message("Not every system has a value for {usual}, so {key} ranks.", usual=usual, key=key))
    return key


def _sha256(reference: Path) -> str:
    """A folder has the hash that it would have in a bundle."""
    if reference.is_file():
        with reference.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    with open_files(reference) as files, tempfile.TemporaryFile() as packed:
        write_zip({file.name: file for file in files}, packed)
        packed.seek(0)
        return hashlib.file_digest(packed, "sha256").hexdigest()


def _check_models(task: AnyTask, reference_path: Path, options: Options) -> None:
    with open_reference(task, reference_path, options) as (reference, _):
        _, faults = try_models(task, task.inputs(reference), options)
        if faults:
            raise ModelUnavailable(
                listed(Message("The preset still needs these, before hours go into the rest:"), faults)
            )
