"""One run of a program: its folders are filled, it runs in the sandbox, and what it wrote is taken out."""

import csv
import shutil
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import Enum
from itertools import product
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

from speechboard_scoring.files import File, limits, open_files, read_json_records
from speechboard_scoring.formats.attributes import FILE_NAMES
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.findings import Finding, Findings, Unreadable, quote, some_of
from speechboard_scoring.messages.sizes import format_size
from speechboard_scoring.tasks.program import environments
from speechboard_scoring.tasks.program.layout import Layout, Paths, paths_of, unwrapped
from speechboard_scoring.tasks.program.options import ITEM
from speechboard_scoring.tasks.program.output import (
    DETAILED_RESULTS,
    FINDINGS,
    ITEMS,
    SCORES,
    one_line,
    read_findings,
    written_scores,
)
from speechboard_scoring.tasks.program.program import Program, program_files
from speechboard_scoring.tasks.program.sandbox import MOUNTS, Host, check_sandbox, run_sandboxed

REFERENCE, SUBMISSION = "/app/input/ref", "/app/input/res"
PLACEHOLDERS = {
    "$program": MOUNTS["program"],
    "$input": MOUNTS["input"],
    "$output": MOUNTS["output"],
    "$hidden": REFERENCE,
    "$predictions": SUBMISSION,
    "$tmp": MOUNTS["tmp"],
}
MAX_BYTES = dict.fromkeys(SCORES, limits.MIB) | dict.fromkeys([FINDINGS, DETAILED_RESULTS], 32 * limits.MIB)
MAX_BYTES[ITEMS] = limits.MAX_TEXT_BYTES


class Ending(Enum):
    SCORED = "scored"  # It wrote scores, which the task has yet to read.
    REFUSED = "refused"  # It wrote a finding that is an error.
    CRASHED = "crashed"  # That is the file's fault, if the program can score another.
    BROKEN = "broken"  # It passed a limit, or wrote what cannot be read.


class Sources(NamedTuple):
    """Each is a file, a folder or an archive."""

    program: Path
    reference: Path
    submission: Path


@dataclass(frozen=True)
class Run:
    """All of it has seen the reference."""

    ending: Ending
    findings: list[Finding]
    log: str
    output: Path  # The task reads this folder as its submission.

    @property
    def detailed_results(self) -> Path | None:
        path = self.output / DETAILED_RESULTS
        return path if path.exists() else None

    @property
    def scores(self) -> File | None:
        return next((File(name, self.output / name) for name in SCORES if (self.output / name).exists()), None)


def with_environment(program: Program, host: Host) -> Program:
    """Returns the program with exact versions, which are then installed. Raises `ModelMissing`."""
    check_sandbox()
    wanted = program.metadata.python, program.requirements
    environment = program.environment or environments.resolve(*wanted, host.environments)
    environments.install(environment, host.environments)
    return program.model_copy(update={"environment": environment})


def run_program(program: Program, sources: Sources, host: Host, folder: Path) -> Run:
    """Runs it on a submission, laid out as its example was. The output goes below `folder`."""
    with _opened(sources) as (files, reference, submission):
        paths = program.layout.of_reference(reference), program.layout.of_submission(submission, Findings())
        return _run(program, files, *paths, host, folder)


def try_program(program: Program, sources: Sources, host: Host, folder: Path) -> tuple[Program, Run]:
    """Runs it on its example, and returns it with the layout that worked.

    A folder around all of the example's files, or the reference's, may be meant or not. So both ways are tried.
    """
    with _opened(sources) as (files, reference, example):
        if not example:
            message = Message("The folder or archive is empty. Add your files.")
            raise Unreadable(message, sources.submission.name, code="no-file-to-read")
        tries = []
        for references, examples in product(_possible_paths(reference), _possible_paths(example)):
            layout = Layout.of(examples, unwraps_reference=references != paths_of(reference))
            tries.append((layout, _run(program, files, references, examples, host, folder)))
    scored = [(layout, run) for layout, run in tries if run.ending == Ending.SCORED]
    if not scored:
        # What the program said of the files is more use than a crash on paths that it does not read.
        return program, min((run for _, run in reversed(tries)), key=lambda run: run.ending == Ending.CRASHED)
    # Some programs write a score of 0 for a file that they do not find, which every team would then get.
    if len({_ranking_score(program, run) for _, run in scored}) > 1:
        message = Message(
            "All files of the submission or the reference lie in one folder, and the program gives different scores "
            "with and without it. Pack them without that folder or, if the program reads it, put any file beside it."
        )
        raise Unreadable(message, code="ambiguous-folder")
    layout, run = scored[0]
    return program.model_copy(update={"layout": layout}), run


def _ranking_score(program: Program, run: Run) -> str:
    """Other columns may differ from run to run, as a duration does."""
    assert run.scores
    written = written_scores(run.scores)
    keys = next((column.of or [column.key] for column in program.columns), list(written)[:1])
    return repr([written.get(key) for key in keys])


def write_test_set(program: Program, trial: Run, reference: Path, folder: Path) -> Path:
    """Returns the folder that the task reads as its reference: the example's output, which lists the items."""
    folder.mkdir()
    assert trial.scores
    shutil.copyfile(trial.scores.path, folder / trial.scores.name)
    if not (program.item_fields and (trial.output / ITEMS).exists()):
        return folder
    shutil.copyfile(trial.output / ITEMS, folder / ITEMS)
    with open_files(reference) as files:
        tables = [file for file in files if PurePosixPath(file.name).name.lower() in FILE_NAMES]
        if program.metadata.slices and tables:
            message = Message("The program names slices too. Keep either this file, or the key slices.")
            raise Unreadable(message, tables[0].name, code="two-attribute-tables")
        _copy({file.name: file for file in files if file in tables or file.is_utt2spk}, folder)
    if program.metadata.slices:
        _write_attributes(File(ITEMS, folder / ITEMS), program.metadata.slices, folder / FILE_NAMES[0])
    return folder


def _write_attributes(items: File, names: Sequence[str], path: Path) -> None:
    """They come from the example's rows alone, so that no submission can move an item to another slice."""
    rows = [[record.text(name) for name in (ITEM, *names)] for record in read_json_records(items, Findings())]
    for place, name in enumerate(names, 1):
        if not any(row[place] for row in rows):
            message = Message("The program wrote no row with {name}, which is one of its slices.", name=quote(name))
            raise Unreadable(message, items.name, code="missing-field")
    with path.open("w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([[ITEM, *names], *rows])


@contextmanager
def _opened(sources: Sources) -> Iterator[tuple[Paths, list[File], list[File]]]:
    with (
        open_files(sources.program) as program,
        open_files(sources.reference) as reference,
        open_files(sources.submission) as submission,
    ):
        yield program_files(program), reference, submission


def _possible_paths(files: Sequence[File]) -> list[Paths]:
    packed = paths_of(files)
    return [packed] if unwrapped(packed) == packed else [packed, unwrapped(packed)]


def _run(program: Program, files: Paths, reference: Paths, submission: Paths, host: Host, folder: Path) -> Run:
    assert program.environment
    environment, command = environments.install(program.environment, host.environments), program.metadata.command
    for placeholder, place in PLACEHOLDERS.items():
        command = command.replace(placeholder, place)
    output = Path(mkdtemp(prefix="output-", dir=folder))
    with TemporaryDirectory(prefix="run-", dir=folder) as name:
        job = Path(name)
        for mount in MOUNTS:
            (job / mount).mkdir()
        _copy(files, job / "program", mode=0o700)  # A zip does not say which files are programs.
        _copy(reference, job / "input/ref")
        _copy(submission, job / "input/res")
        ended = run_sandboxed(command, job, environment, host, with_gpu=program.metadata.queue == "gpu")
        run = Run(Ending.SCORED, [], ended.log, output)
        try:
            if ended.excess:
                raise Unreadable(sentences(Message("The program was stopped."), ended.excess), code="program-limit")
            _take_output(job / "output", output)
            return _judged(run, ended.status, reference, submission)
        except Unreadable as fault:
            return replace(run, ending=Ending.BROKEN, findings=[fault.finding])


def _judged(run: Run, status: int, reference: Paths, submission: Paths) -> Run:
    path = run.output / FINDINGS
    findings = read_findings(File(FINDINGS, path)) if path.exists() else []
    if any(finding.severity == "error" for finding in findings):
        return replace(run, ending=Ending.REFUSED, findings=findings)
    if status:
        fault = Message("The program ended with status {status}.", status=status)
    elif not (run.scores and written_scores(run.scores)):
        fault = Message("The program wrote no scores to /app/output/scores.json or scores.txt.")
    else:
        return replace(run, findings=findings)
    last = one_line(run.log.strip().rpartition("\n")[2])[-300:]
    said = Message('Its last line was "{line}".', line=last) if last else ""
    given = [
        Message("In {folder} it had {names}", folder=place, names=some_of([one_line(name) for name in paths]))
        for place, paths in ((REFERENCE, reference), (SUBMISSION, submission))
        if paths
    ]
    crash = Finding("error", sentences(fault, said, *given), code="program-crashed")
    return replace(run, ending=Ending.CRASHED, findings=[crash, *findings])


def _take_output(written: Path, output: Path) -> None:
    """A link would be followed outside the sandbox. Each file is moved first, so it cannot become one afterwards."""
    written.chmod(0o700)
    for name, limit in MAX_BYTES.items():
        try:
            taken = (written / name).rename(output / name)
        except FileNotFoundError:
            continue
        facts = taken.lstat()
        if not stat.S_ISREG(facts.st_mode) or facts.st_size > limit:
            taken.rename(written / name)
            message = Message("The program must write a plain file of {limit} at most.", limit=format_size(limit))
            raise Unreadable(message, name, code="bad-output")
        taken.chmod(0o600)


def _copy(paths: Mapping[str, File], folder: Path, mode: int = 0o600) -> None:
    folder.mkdir(exist_ok=True)
    for name, file in paths.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file.path, folder / name)
        (folder / name).chmod(mode)
