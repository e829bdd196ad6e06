"""`speechboard score program`: the program runs first, and its task then reads what it wrote."""

import argparse
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from speechboard_scoring import Hooks, InvalidReference, Result, UsageError
from speechboard_scoring.evaluation import Scoring, run_task
from speechboard_scoring.files import open_files
from speechboard_scoring.messages import Message, listed
from speechboard_scoring.messages.findings import Finding, Findings, Unreadable
from speechboard_scoring.tasks.program import ProgramTask
from speechboard_scoring.tasks.program.layout import Layout
from speechboard_scoring.tasks.program.output import one_line, undeclared_columns
from speechboard_scoring.tasks.program.program import read_program
from speechboard_scoring.tasks.program.running import (
    Ending,
    Run,
    Sources,
    run_program,
    try_program,
    with_environment,
    write_test_set,
)
from speechboard_scoring.tasks.program.sandbox import Host, Limits


def score_with_program(
    arguments: argparse.Namespace, submissions: Sequence[Path], given: Mapping[str, object]
) -> Scoring:
    """The first submission is the example. If it is faulty, it has the only result."""
    options = ProgramTask().parse_options(given)
    program = read_program(arguments.program, options)
    # On one's own machine, a program may take the time and the memory that there are.
    host = Host(_environments(), Limits(seconds=float("inf"), memory_mb=sys.maxsize))
    program = with_environment(program, host)
    sources = Sources(arguments.program, arguments.reference, submissions[0])
    if unreadable := _unreadable(submissions[0]):
        task = ProgramTask(program)
        return Scoring(task, options, [Result(task.name, task.signature(options), unreadable)])
    with TemporaryDirectory(prefix="speechboard-") as name:
        folder = Path(name)
        program, run = try_program(program, sources, host, folder)
        if run.ending == Ending.SCORED and run.scores and not program.columns:
            metadata = program.metadata.model_copy(update={"metrics": undeclared_columns(run.scores)})
            program = program.model_copy(update={"metadata": metadata})
        task, test_set = ProgramTask(program), folder / "test-set"
        if run.ending == Ending.SCORED:
            write_test_set(program, run, arguments.reference, test_set)
        results = [_result(task, run, test_set, given)]
        for other in submissions[1:] if results[0].valid else ():
            if unreadable := _unreadable(other):
                results.append(Result(task.name, task.signature(options), unreadable))
            else:
                run = run_program(program, sources._replace(submission=other), host, folder)
                results.append(_result(task, run, test_set, given))
    return Scoring(task, options, results)


def _unreadable(submission: Path) -> list[Finding]:
    try:
        with open_files(submission) as files:
            Layout().of_submission(files, Findings())
    except Unreadable as fault:
        return [fault.finding]
    return []


def _result(task: ProgramTask, run: Run, test_set: Path, given: Mapping[str, object]) -> Result:
    if run.ending in (Ending.CRASHED, Ending.BROKEN):
        sys.stderr.writelines(f"  {one_line(line)}\n" for line in run.log.splitlines())
    if run.ending in (Ending.CRASHED, Ending.REFUSED):
        return Result(task.name, task.signature(task.parse_options(given)), run.findings)
    faults = run.findings
    if run.ending == Ending.SCORED:
        try:
            result = run_task(task, test_set, run.output, given, Hooks())
            if result.valid:
                return replace(result, findings=run.findings)
            faults = result.findings
        except InvalidReference as invalid:
            faults = invalid.findings
    errors = [fault.describe() for fault in faults if fault.severity == "error"]
    raise UsageError(listed(Message("The program gave no usable score."), errors))


def _environments() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "speechboard/environments")
