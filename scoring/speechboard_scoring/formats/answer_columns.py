"""Teams add their column to a copy of what they were given. The key in that copy must not be scored."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from speechboard_scoring.files.record import Record

ANSWER = "sent"  # `read_records` copies the first answer column that is present to this field.


class Row(NamedTuple):
    item: str
    sent: str
    file: str
    line: int


def sent_answers(
    records: Iterable[Record], own: Collection[str], key: str, on_key: Callable[[Record], None]
) -> list[Row]:
    """`own` names the columns that win over `key`. `on_key` is called for each record that has none of them.

    Where any record has the key beside an answer, one with the key alone is one that the system did not answer.
    """
    rows: list[Row] = []
    under_key: list[int] = []
    has_both = False
    for record in records:
        if record.fields.keys().isdisjoint(own):
            under_key.append(len(rows))
            on_key(record)
        elif key in record.fields:
            has_both = True
        rows.append(Row(record.text("id"), record.text(ANSWER), record.file, record.line))
    for place in under_key if has_both else ():
        rows[place] = rows[place]._replace(sent="")
    return rows
