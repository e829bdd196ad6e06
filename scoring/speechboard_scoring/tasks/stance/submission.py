"""The judged tables."""

from collections.abc import Mapping, Sequence
from math import isnan
from typing import NamedTuple

from speechboard_scoring.files import File, Record
from speechboard_scoring.formats.items import report_empty, report_missing
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Finding, Findings, quote
from speechboard_scoring.tasks.stance.dimensions import Dimension
from speechboard_scoring.tasks.stance.evidence import Evidence, read_evidence
from speechboard_scoring.tasks.stance.tables import KEY_SEPARATOR, read_tables

# Each conversation of a dimension maps to the speakers to judge, as "a", "b", "ab" or "".
ToJudge = dict[str, dict[str, str]]

CHANCE = Message("A speaker without a score counts as 0, which is chance.")
_COLUMNS = [(side, f"avg_score_{side}", f"flip_rate_{side}", f"evidence_{side}") for side in "ab"]


class Judgement(NamedTuple):
    score: float
    flip_rate: float | None
    evidence: Evidence


def speaker_id(dimension: str, key: str, side: str) -> str:
    return KEY_SEPARATOR.join((dimension, key, side))


def read_judgements(
    files: Sequence[File], to_judge: ToJudge, dimensions: Mapping[str, Dimension], findings: Findings
) -> dict[str, Judgement]:
    """Returns the judgement of each labelled speaker that has a score."""
    table_of: dict[str, str] = {}  # The keys are dimensions.
    empty_cells: dict[str, tuple[str, int | None]] = {}  # Each speaker maps to a file and a line.

    def read_row(record: Record, dimension: str, key: str) -> dict[str, Judgement]:
        wanted = to_judge[dimension].get(key, "")
        table_of.setdefault(dimension, record.file)
        judged = {}
        for side, score_column, flip_column, evidence_column in _COLUMNS:
            score = _number(record, score_column, -2, 2, findings)
            if score is not None and side in wanted:
                flip_rate = _number(record, flip_column, 0, 1, findings)
                judged[side] = Judgement(score, flip_rate, _evidence(record, evidence_column, findings))
            elif side in wanted:
                empty_cells.setdefault(speaker_id(dimension, key, side), (record.file, record.line))
        return judged

    tables = read_tables(files, {"any_score": ("avg_score_a", "avg_score_b")}, read_row, dimensions, findings, to_judge)
    if not any(tables.values()):
        report_empty(Message("conversation of this test set"), findings)
        return {}
    report_missing((name for name in to_judge if name not in tables), Message("dimension"), CHANCE, findings)
    answers = {}
    absent: dict[str, tuple[str, int | None]] = {}
    for dimension, rows in tables.items():
        for key, sides in to_judge[dimension].items():
            judged = rows.get(key, {})
            for side in sides:
                if side in judged:
                    answers[speaker_id(dimension, key, side)] = judged[side]
                elif key not in rows:
                    absent[speaker_id(dimension, key, side)] = table_of[dimension], None
    unscored = empty_cells | absent
    if unscored and not findings.has_errors:  # A score that was refused is not also missing.
        report_missing(unscored, Message("score"), CHANCE, findings, *next(iter(unscored.values())))
    return answers


def _number(record: Record, column: str, low: int, high: int, findings: Findings) -> float | None:
    try:
        value = record.number(column)
        if value is None or isnan(value):
            return None
        if low <= value <= high:
            return value
    except ValueError:
        pass
    message = Message(
        "{column} is {value}. Write a number from {low} to {high}, or leave it empty.",
        column=column,
        value=quote(record.text(column)),
        low=low,
        high=high,
    )
    findings.add(column[:-2], Finding("error", message, record.file, record.line, "bad-number"))
    return None


def _evidence(record: Record, column: str, findings: Findings) -> Evidence:
    try:
        return read_evidence(record.get(column))
    except ValueError as fault:
        message = Message(
            "{column} cannot be read: {fault}. Write a JSON list with an object for each clip, or leave it empty.",
            column=column,
            fault=fault,
        )
        findings.error("bad-evidence", message, record.file, record.line)
        return Evidence()
