"""The labelled tables."""

import re
from collections.abc import Sequence
from functools import cache

from speechboard_scoring.files import File, Record, report_unused
from speechboard_scoring.findings import Findings, quote
from speechboard_scoring.items import report_empty
from speechboard_scoring.messages import Message
from speechboard_scoring.stance.labels import LABEL_COLUMNS, Label, Labeller
from speechboard_scoring.stance.options import StanceOptions
from speechboard_scoring.stance.tables import KEY_SEPARATOR, distinct_tables, read_tables

# By dimension, conversation and side.
Labels = dict[str, dict[str, dict[str, Label]]]

_PUBLIC_PROMPT_ID = re.compile(r"P\d{3,}_v\d[\w.-]*_[A-Z]{4}_")


def read_labels(files: Sequence[File], options: StanceOptions, findings: Findings) -> Labels:
    labeller = cache(lambda name: Labeller(name, options, findings))

    def read_row(record: Record, dimension: str, key: str) -> dict[str, Label]:
        return labeller(dimension).labels(record)

    tables = read_tables(files, LABEL_COLUMNS, read_row, options.all_dimensions, findings)
    report_unused(files, distinct_tables(files), findings)
    if not tables:
        report_empty(Message("conversation"), findings)
    for name, rows in tables.items():
        present = {label.is_positive for sides in rows.values() for label in sides.values()}
        for pole in (True, False):
            if pole not in present:
                title = options.all_dimensions[name].pole_title(pole)
                message = Message(
                    "No speaker of {name} is labelled {title}. Each dimension needs both poles.", name=name, title=title
                )
                findings.error("one-pole", message, example=name)
    # Sorted, since teams are given the keys, and the order of the file may follow the labels.
    return {name: dict(sorted(rows.items())) for name, rows in tables.items()}


def report_public_ids(labels: Labels, findings: Findings) -> None:
    for name, rows in labels.items():
        if key := next(filter(_PUBLIC_PROMPT_ID.match, rows), None):
            message = Message(
                "Ids such as {example} give the labels away: they spell a stance code, and StanceBench's "
                "metadata is public. For a hidden test set, give each conversation fresh, opaque ids, as "
                "`speechboard stance blind` does.",
                example=quote(key.split(KEY_SEPARATOR)[0]),
            )
            findings.warning("public-ids", message, example=name)
