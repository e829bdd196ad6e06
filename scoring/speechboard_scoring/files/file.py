"""One file of a submission or a reference, and the choice among several."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from speechboard_scoring.files.budget import Budget, Unit
from speechboard_scoring.messages import Message, joined
from speechboard_scoring.messages.findings import EXAMPLES_SHOWN, Findings, Unreadable, quote
from speechboard_scoring.messages.phrases import any_named


@dataclass(frozen=True)
class File:
    """`name` is the path inside the submission, as findings show it. `path` only says where the bytes are."""

    name: str
    path: Path
    budget: Budget = field(default_factory=Budget, compare=False, repr=False)  # The files of an upload share one.

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def is_utt2spk(self) -> bool:
        return PurePosixPath(self.name).name.lower() == "utt2spk"

    def spend_once(self, unit: Unit, amount: int) -> None:
        self.budget.spend_once(unit, amount, self.name, self.path)

    def head(self, size: int) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(size)

    def ascii_head(self) -> bytes:
        """Without byte order marks and NULs, the start of UTF-16 reads as ASCII too."""
        return self.head(256).translate(None, b"\x00\xef\xbb\xbf\xfe\xff")


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def pick_files(files: Sequence[File], suffixes: Sequence[str], fallback: Sequence[str] = (".txt",)) -> list[File]:
    """Returns the files with one of `suffixes`, or else of `fallback`. A lone file is taken whatever its name."""
    if len(files) == 1:
        return list(files)
    for wanted in (suffixes, fallback):
        if picked := [file for file in files if file.suffix in wanted]:
            return picked
    endings, examples = any_named(suffixes), joined(quote(file.name) for file in files[:EXAMPLES_SHOWN])
    found = (
        Message("It holds {count:,} other files, such as {examples}.", count=len(files), examples=examples)
        if files
        else Message("It is empty.")
    )
    message = Message(
        "The folder or archive has no file that ends in {endings}. {found} Add the file.", endings=endings, found=found
    )
    raise Unreadable(message, code="no-file-to-read")


def report_unused(files: Sequence[File], used: Iterable[File], findings: Findings) -> None:
    """Warns of a reference's other files, which its organizer may believe to count. `utt2spk` serves every task."""
    names = {file.name for file in used}
    for file in files:
        if file.name not in names and not file.is_utt2spk:
            message = Message(
                "This file is not used, so it changes no score. Remove it, or give it the name that the task reads."
            )
            findings.warning("unused-file", message, file.name)


def report_passed_over(
    files: Sequence[File], picked: Sequence[File], suffixes: Sequence[str], findings: Findings
) -> None:
    """Warns of a submission's other files that could have been the one to score."""
    names = {file.name for file in picked}
    for file in files:
        if file.name not in names and file.suffix in suffixes:
            message = Message(
                "This file is not read; {file} is. If that is the wrong one, remove it.", file=quote(picked[0].name)
            )
            findings.warning("passed-over", message, file.name)
