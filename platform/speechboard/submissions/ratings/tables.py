"""Reading a table of ratings. No finding quotes a listener's id."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from speechboard.submissions.ratings.names import clip_in, listener_code
from speechboard_scoring.files import RECORD_SUFFIXES, Record, open_files, pick_files, read_records
from speechboard_scoring.files.allowances import reading_limits
from speechboard_scoring.files.budget import Budget
from speechboard_scoring.files.record import field_name
from speechboard_scoring.messages import Message, counted
from speechboard_scoring.messages.findings import Finding, Findings, Unreadable, quote
from speechboard_scoring.messages.phrases import first_examples
from speechboard_scoring.statistics.ratings import NOBODY, Scale

Rating = tuple[str, str, float]  # These are a clip's name, the code of its listener, and the number.
Ratings = dict[str, list[Rating]]

# Mechanical Turk puts "Input." before the columns that it was given, and "Answer." before the ratings.
_INPUT, _ANSWER = "input.", "answer."
_CLIP = ("clip", "file", "filename", "file_name", "audio", "audio_url", "stimulus", "url")
CLIP = (*_CLIP, *(_INPUT + name for name in _CLIP))
LISTENER = ("listener", "listener_id", "rater", "rater_id", "worker", "worker_id", "annotator", "annotator_id")
SCORE = ("score", "rating")
MAX_ROWS = 400_000
MAX_COLUMNS = 40
MAX_VALUE = 1e9

_NO_SCALES = {*CLIP, *LISTENER, "scale", "item", "text", "reference", "source_text", "reference_text", ""}


def read_ratings(
    path: Path, names: Collection[str], scales: Collection[Scale], secret: str, findings: Findings
) -> Ratings:
    """Returns the ratings of the packs' clips, for each column of numbers."""
    expected = {field_name(name) for scale in scales for name in (scale.key, scale.title)}
    table = _Table({*expected, *SCORE}, secret, findings)
    unknown: dict[str, None] = {}
    try:
        for record in _records(path, findings):
            if (clip := clip_in(record.text("clip"))) in names:
                table.add(clip, record)
            else:
                unknown[clip] = None
    except Unreadable as fault:
        findings.add("unreadable", fault.finding)
    ratings = table.finish()
    if unknown and not table.has_rows:
        message = Message(
            "No clip of this table is in a pack of this phase. Check that it is the right phase and column."
        )
        findings.error("no-known-clip", message)
    elif unknown:
        message = counted(
            "{count} clip is in no pack, so its ratings are left out: {examples}",
            "{count} clips are in no pack, so their ratings are left out: {examples}",
            len(unknown),
            examples=first_examples(list(unknown)),
        )
        findings.warning("unknown-clip", message)
    if not (ratings or findings.has_errors):
        findings.error("no-ratings", Message("The table has no ratings. Its columns should be: clip, listener, score."))
    return ratings


def without_listeners(finding: Finding) -> Finding:
    """The readers of tables quote a row that they cannot read, and here that row names a listener."""
    if finding.code not in ("missing-column", "not-an-object"):
        return finding
    return replace(
        finding, message=Message("The table has no column named clip. Give it the header: clip, listener, score.")
    )


def _records(path: Path, findings: Findings) -> Iterator[Record]:
    with open_files(path, Budget(reading_limits(MAX_ROWS // 4, 0))) as files:
        for file in pick_files(files, RECORD_SUFFIXES):
            yield from read_records(file, {"clip": CLIP}, findings)


def _scale_columns(record: Record) -> dict[str, tuple[str, ...]]:
    answers = [name for name in record.fields if name.startswith(_ANSWER)]
    return {name.removeprefix(_ANSWER): (name,) for name in answers or record.fields if name not in _NO_SCALES}


class _Table:
    def __init__(self, expected: Collection[str], secret: str, findings: Findings) -> None:
        self._expected, self._secret, self._findings = expected, secret, findings
        self._values: dict[str, dict[tuple[str, str], list[float]]] = defaultdict(lambda: defaultdict(list))
        self._with_text: dict[str, Record] = {}  # This has the first row in which a column holds no number.
        self._codes = {"": NOBODY}
        self.has_rows = False

    def add(self, clip: str, record: Record) -> None:
        self.has_rows, listener = True, record.text(*LISTENER)
        if not listener and any(name in record.fields for name in LISTENER):
            self._findings.error(
                "no-listener", Message("The row names no listener. Add one."), record.file, record.line
            )
        if record.text("assignment_status").lower() == "rejected":
            message = Message("The row's assignment was rejected, so its ratings are left out.")
            self._findings.warning("rejected-rating", message, record.file, record.line)
            return
        if listener not in self._codes:
            self._codes[listener] = listener_code(self._secret, listener)
        # A table with the column `scale` has a row for each scale, where others have a column for each.
        scale = field_name(record.text("scale"))
        columns = {scale: SCORE} if scale else _scale_columns(record)
        for name, headers in columns.items():
            try:
                value = record.number(*headers)
            except ValueError:
                value = math.nan
            if value is not None and abs(value) < MAX_VALUE:
                self._values[name][clip, self._codes[listener]].append(value)
            elif value is not None and (scale or name in self._expected):
                message = Message(
                    "The rating in the column {column} is not a number. Correct it.", column=quote(headers[0])
                )
                self._findings.error("not-a-rating", message, record.file, record.line)
            elif value is not None:
                self._with_text.setdefault(name, record)
        if len(self._values) > MAX_COLUMNS:
            message = Message(
                "The table has over {limit} columns of numbers. Keep those of the ratings.", limit=MAX_COLUMNS
            )
            raise Unreadable(message, record.file, code="too-many-scales")

    def finish(self) -> Ratings:
        for name, record in self._with_text.items():
            if self._values.pop(name, None):
                message = Message("The column {column} is left out, as it holds more than numbers.", column=quote(name))
                self._findings.warning(f"text in {name}", message, record.file, record.line)
        repeated = [key for cells in self._values.values() for key, each in cells.items() if len(set(each)) > 1]
        if without_listener := [clip for clip, listener in repeated if listener == NOBODY]:
            message = Message(
                "The clip {clip} has several scores, and no column says whose each is. Name that column listener.",
                clip=quote(without_listener[0]),
            )
            self._findings.error("no-listeners", message)
        elif repeated:
            message = Message("Some listeners have rated a clip more than once. The mean of their ratings counts.")
            self._findings.warning("rated-twice", message)
        return {
            name: [(clip, listener, fmean(each)) for (clip, listener), each in sorted(cells.items())]
            for name, cells in self._values.items()
        }
