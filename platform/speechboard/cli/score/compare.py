"""`speechboard compare`: all that a board and a report give, for some systems' files and with no site."""

import argparse
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from pydantic import ValidationError

from speechboard.cli.score.arguments import existing_path, given_options
from speechboard.cli.score.exits import INVALID_SUBMISSION, run_action
from speechboard.cli.score.outputs import check_outputs, output_path, writing
from speechboard.cli.score.ranking import print_standings
from speechboard.cli.score.scoring import (
    add_shared_arguments,
    printable,
    scored,
    standings_of,
    system_name,
    tell_findings,
)
from speechboard.display.report_file import report_file
from speechboard.display.sheets import untranslated
from speechboard.display.standings import Standings
from speechboard.display.writers import TABLE_FORMATS
from speechboard_scoring import Result, UsageError
from speechboard_scoring.files import File
from speechboard_scoring.files.text import raw_lines
from speechboard_scoring.messages import Message, joined, localized, sentences
from speechboard_scoring.messages.findings import Unreadable
from speechboard_scoring.messages.phrases import any_named
from speechboard_scoring.options import explain_faults
from speechboard_scoring.statistics.categories import RankingRule
from speechboard_scoring.task import get_task


class Given(NamedTuple):
    name: str  # It is empty unless it was spelled out.
    path: Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared_arguments(parser)
    parser.add_argument("systems", type=_system, nargs="+", metavar="SYSTEM", help=localized("a path, or NAME=PATH"))
    parser.add_argument("--rank-by", metavar="METRIC", help=localized("another metric than the task's own to rank by"))
    parser.add_argument(
        "--ranking", type=existing_path, metavar="FILE", help=localized("a rule over several metrics, in YAML or JSON")
    )
    parser.add_argument(
        "--table", type=_table, metavar="FILE", help=localized("write the table, as .tex, .csv, .md or .json")
    )
    parser.set_defaults(act=_compare)


def run(arguments: argparse.Namespace) -> int:
    return run_action(arguments)


def _compare(arguments: argparse.Namespace) -> int:
    names, paths = _names(arguments.systems), [each.path for each in arguments.systems]
    outputs = {flag: getattr(arguments, flag) for flag in ("table", "report", "cache")}
    check_outputs([arguments.reference, arguments.program, arguments.ranking, *paths], outputs)
    rule = _read_rule(arguments.ranking) if arguments.ranking else RankingRule()
    _check_ranking(arguments, rule)
    with scored(arguments, paths, needs_all=True) as scoring:
        results = dict(zip(names, scoring.results, strict=False))
        for name, result in results.items():
            tell_findings(arguments, name, result)
        if not all(result.valid for result in results.values()):
            # A table that lacked a system could pass for the whole one.
            if arguments.json:
                print(json.dumps(_refusal(arguments.task, results)))
            return INVALID_SUBMISSION
        standings = standings_of(arguments, scoring, results, arguments.rank_by, rule)
        with writing(then=lambda: _print(arguments, standings)):
            if arguments.table:
                kind = TABLE_FORMATS[_suffix(arguments.table)]
                with untranslated():
                    arguments.table.write_bytes(kind.write(standings.sheet(all_metrics=kind.is_data)))
            if arguments.report:
                arguments.report.write_bytes(report_file(standings, scoring.details))
    return 0


def _print(arguments: argparse.Namespace, standings: Standings) -> None:
    if arguments.json:
        print(json.dumps(_as_json(standings), allow_nan=False))
    else:
        print_standings(standings)


def _system(text: str) -> Given:
    """A path may hold an equals sign too, as in lr=0.1/hyp.txt."""
    name, equals, path = text.partition("=")
    if not equals or Path(text).exists():
        return Given("", existing_path(text))
    return Given(printable(name), existing_path(path))


def _names(systems: Sequence[Given]) -> list[str]:
    """Files of one name, as in the folders of several runs, go by the parts in which their paths differ."""
    stems, names = [each.name or system_name(each.path) for each in systems], []
    for given, stem in zip(systems, stems, strict=True):
        alike = [each.path.parts for each, other in zip(systems, stems, strict=True) if other == stem and not each.name]
        start, end = (_shared_length([parts[::step] for parts in alike]) for step in (1, -1))
        names.append(given.name or printable("/".join(given.path.parts[start : len(given.path.parts) - end])) or stem)
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise UsageError(Message('Two systems are called "{name}". Name each, as in NAME=PATH.', name=name))
    return names


def _shared_length(paths: Sequence[Sequence[str]]) -> int:
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))))


def _suffix(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def _table(text: str) -> Path:
    if _suffix(Path(text)) not in TABLE_FORMATS:
        endings = any_named([f".{name}" for name in TABLE_FORMATS])
        raise argparse.ArgumentTypeError(localized('"{text}" must end in {endings}', text=text, endings=endings))
    return output_path(text)


def _read_rule(path: Path) -> RankingRule:
    """The file holds what a bundle has under `ranking`, with or without that key."""
    try:
        stated = yaml.safe_load("".join(raw_lines(File(path.name, path))))
        if isinstance(stated, dict) and isinstance(rule := stated.get("ranking", stated), dict):
            return RankingRule.model_validate(rule)
        reason: str = Message("It has no keys, such as categories or thresholds.")
    except Unreadable as fault:
        reason = fault.finding.message
    except (yaml.YAMLError, RecursionError):
        reason = Message("It is not YAML or JSON.")
    except ValidationError as error:
        reason = explain_faults(error)
    raise UsageError(sentences(Message('The rule in "{path}" cannot be used.', path=printable(path.name)), reason))


def _check_ranking(arguments: argparse.Namespace, rule: RankingRule) -> None:
    """This comes before any scoring. Only a program's metrics are not known by then."""
    task = get_task(arguments.task)
    metrics = task.metrics(task.parse_options(given_options(arguments)))
    keys = [each.key for each in metrics if each.can_rank]
    if task.name != "program" and (problem := rule.problem(metrics)):
        raise UsageError(problem)
    if arguments.rank_by and arguments.rank_by not in keys and task.name != "program":
        message = Message(
            'No metric "{metric}" can rank. Choose from: {metrics}.', metric=arguments.rank_by, metrics=joined(keys)
        )
        raise UsageError(message)


def _findings(result: Result) -> list[dict[str, Any]]:
    return [finding.for_reader() for finding in result.findings]


def _refusal(task: str, results: Mapping[str, Result]) -> dict[str, object]:
    systems = [
        {"name": name, "valid": not result.has_errors, "findings": _findings(result)}
        for name, result in results.items()
    ]
    return {"task": task, "valid": False, "systems": systems}


def _as_json(standings: Standings) -> dict[str, object]:
    rankable = [metric.key for metric in standings.computed if metric.can_rank]
    systems = [
        {
            "name": system.name,
            "valid": True,
            "rank": row.rank,
            "rank_range": row.rank_range,
            "metrics": row.metrics,
            "intervals": dict.fromkeys(rankable) | system.intervals,
            "slices": system.result.slices,
            "findings": _findings(system.result),
        }
        for row, system in zip(standings.rows, standings.systems, strict=True)
    ]
    tests = [
        {"metric": test.metric.key, "first": test.first, "second": test.second}
        | asdict(test.together)
        | {"uncorrected_p_value": test.alone.p_value, "better": test.winner}
        for test in standings.tests
    ]
    return {
        "task": standings.task.name,
        "valid": True,
        "ranking_metric": standings.metric.key,
        "ranking": standings.ranking.describe() if standings.ranking.explanation else None,
        "systems": systems,
        "tests": tests,
        "correction": "holm",
        "groups": {"by": standings.group_noun, "count": standings.group_count},
        "signature": standings.signature,
        "reference_sha256": standings.reference_sha256,
    }
