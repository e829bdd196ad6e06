"""The table of conversations: whom to cut for which dimension, and StanceBench's way of sampling them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from speechboard_scoring.files import File, Record, read_records
from speechboard_scoring.formats.items import Items, report_empty
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote
from speechboard_scoring.tasks.stance.labels import LABEL_COLUMNS, SIDES, Label, Labeller
from speechboard_scoring.tasks.stance.options import StanceOptions
from speechboard_scoring.tasks.stance.tables import KEY_COLUMNS, key_of, spellings_of

SEED = 666
MIN_PER_ROLE = 10


class Speaker(NamedTuple):
    """The partner is a part of it, as one id may stand for a person who has several recordings."""

    id: str
    partner_id: str


@dataclass(frozen=True)
class Conversation:
    ids: tuple[str, str, str]  # They are in the order of `KEY_COLUMNS`.
    labels: dict[str, dict[str, Label]] = field(default_factory=dict)  # The keys are a dimension and then a side.

    @property
    def speakers(self) -> dict[str, Speaker]:
        _, a, b = self.ids
        return {"a": Speaker(a, b), "b": Speaker(b, a)}


def read_conversations(
    path: Path, dimensions: Sequence[str], options: StanceOptions, findings: Findings, portion: float, seed: int
) -> list[Conversation]:
    """Returns those with a labelled speaker, in order. With no `dimensions`, all that the table has count."""
    labellers = {name: Labeller(name, options, findings) for name in dimensions or options.all_dimensions}
    rows = {
        name: Items[dict[str, Label]](Message("{dimension} conversation", dimension=name), findings)
        for name in labellers
    }
    spellings, conversations = spellings_of(options.all_dimensions), dict[str, Conversation]()
    columns = {name: (name,) for name in KEY_COLUMNS} | LABEL_COLUMNS
    for record in read_records(File(path.name, path), columns, findings):
        for name in _dimensions_of(record, spellings, list(labellers), findings):
            if (labels := labellers[name].labels(record)) and rows[name].add(
                key_of(record), labels, record.file, record.line
            ):
                prompt, a, b = map(record.text, KEY_COLUMNS)
                conversations.setdefault(key_of(record), Conversation((prompt, a, b)))
    for name, items in rows.items():
        if name in dimensions and not items.answers and not findings.has_errors:
            message = Message("No speaker has a category or a role of {name}.", name=name)
            findings.error("no-speaker", message, path.name, example=name)
        for key in sample(items.answers, portion, seed):
            conversations[key].labels[name] = items.answers[key]
    if not conversations:
        report_empty(Message("conversation with a labelled speaker"), findings)
    return [each for each in conversations.values() if each.labels]


def _dimensions_of(record: Record, spellings: dict[str, str], wanted: list[str], findings: Findings) -> list[str]:
    """A row is tried in every dimension, unless it names one."""
    named = record.text("dimension")
    if named and named.upper() not in spellings:
        message = Message(
            "There is no dimension {named}. Correct it, or define it in the option dimensions.", named=quote(named)
        )
        findings.error("unknown-dimension", message, record.file, record.line)
    return [name for name in wanted if not named or name == spellings.get(named.upper())]


def sample(rows: dict[str, dict[str, Label]], portion: float, seed: int) -> list[str]:
    """Returns the keys of a share of each role's conversations. They are those that pandas draws for StanceBench."""
    by_role: dict[str, list[str]] = {}
    for key, labels in rows.items():
        for role in {labels[side].role or labels[side].category for side in SIDES if side in labels}:
            by_role.setdefault(role, []).append(key)
    drawn = set()
    for keys in by_role.values():
        count = max(round(len(keys) * portion), MIN_PER_ROLE)
        drawn |= {keys[place] for place in np.random.RandomState(seed).permutation(len(keys))[:count]}
    return [key for key in rows if key in drawn]
