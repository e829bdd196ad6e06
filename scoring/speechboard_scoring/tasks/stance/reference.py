"""The labelled tables."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from speechboard_scoring.files import File, Record, report_unused
from speechboard_scoring.formats.items import report_empty
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.findings import Findings, quote
from speechboard_scoring.statistics.giveaways import how_ids_tell_labels
from speechboard_scoring.tasks.stance.labels import LABEL_COLUMNS, Label, Labeller
from speechboard_scoring.tasks.stance.options import StanceOptions
from speechboard_scoring.tasks.stance.tables import KEY_SEPARATOR, distinct_tables, read_tables

# The keys are a dimension, a conversation and a side.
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
    # The rows are sorted, since teams are given the keys, and the order of the file may follow the labels.
    return {name: dict(sorted(rows.items())) for name, rows in tables.items()}


def report_public_ids(labels: Labels, findings: Findings) -> None:
    for name, rows in labels.items():
        if message := _public_ids(rows):
            findings.warning("public-ids", message, example=name)


def how_ids_tell(labels: Labels) -> str | None:
    for rows in labels.values():
        if message := _public_ids(rows):
            return message
        # Two speakers of one pole count once, since they share their ids.
        speakers = {
            (key, label.is_positive): f"{key} {side}" for key, sides in rows.items() for side, label in sides.items()
        }
        if how := how_ids_tell_labels(list(speakers.values()), [pole for _, pole in speakers]):
            return sentences(how, Message("`speechboard stance blind` gives each conversation opaque ids."))
    return None


def _public_ids(keys: Iterable[str]) -> str | None:
    key = next(filter(_PUBLIC_PROMPT_ID.match, keys), None)
    return key and Message(
        "Ids such as {example} give the labels away: they spell a stance code, and StanceBench's "
        "metadata is public. For a hidden test set, give each conversation fresh, opaque ids, as "
        "`speechboard stance blind` does.",
        example=quote(key.split(KEY_SEPARATOR)[0]),
    )
