"""The scoring library's part of a program's jobs. Like those of `steps`, these have no database and no storage."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from speechboard_scoring.files import open_files
from speechboard_scoring.hooks import Hooks, ModelMissing
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.findings import Finding, Findings, Unreadable
from speechboard_scoring.tasks.program import running
from speechboard_scoring.tasks.program.layout import paths_of
from speechboard_scoring.tasks.program.options import Declared
from speechboard_scoring.tasks.program.program import Program, read_program
from speechboard_scoring.tasks.program.running import Ending, Run, Sources
from speechboard_scoring.tasks.program.sandbox import Host


@dataclass(frozen=True)
class Trial:
    program: Program
    test_set: Path | None  # It is None if the program did not score its example.
    findings: list[Finding]
    log: str = ""


def read_files(hooks: Hooks, sources: Sources, options: Declared) -> Program | Finding:
    """Nothing is run, so this needs no approval."""
    try:
        for path in (sources.reference, sources.submission):
            with open_files(path) as files:
                paths_of(files)
        return read_program(sources.program, options)
    except Unreadable as fault:
        return fault.finding


def run_trial(hooks: Hooks, program: Program, sources: Sources, host: Host, folder: Path) -> Trial:
    try:
        program, run = running.try_program(running.with_environment(program, host), sources, host, folder)
        if run.ending != Ending.SCORED:
            fault = Message("The program does not score its example submission.")
            return Trial(program, None, [Finding("error", fault, code="example-refused"), *run.findings], run.log)
        test_set = running.write_test_set(program, run, sources.reference, folder / "trial")
    except ModelMissing as error:
        fault = sentences(str(error), str(error.__cause__))
        return Trial(program, None, [Finding("error", fault, code="program-unavailable")])
    except Unreadable as unreadable:
        return Trial(program, None, [unreadable.finding])
    return Trial(program, Path(shutil.make_archive(str(test_set), "zip", test_set)), run.findings, run.log)


def check_upload(hooks: Hooks, program: Program, path: Path) -> tuple[bool, list[Finding]]:
    """This sees no reference, so teams may always read its findings."""
    findings = Findings()
    try:
        with open_files(path) as files:
            program.layout.of_submission(files, findings)
    except Unreadable as fault:
        findings.add("unreadable", fault.finding)
    return not findings.has_errors, findings.to_list()


def run(hooks: Hooks, program: Program, sources: Sources, host: Host, folder: Path) -> Run:
    return running.run_program(program, sources, host, folder)
