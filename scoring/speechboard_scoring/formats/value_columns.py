"""Which column of a table of labels or numbers holds the ids, and which hold the values.

docs/tasks/tables.md states these rules. Where they leave a choice, the file is refused, so nothing is guessed.
"""

import re
from collections.abc import Container, Sequence

from speechboard_scoring.files.columns import Headers, Table
from speechboard_scoring.files.record import field_name
from speechboard_scoring.formats.group_columns import GROUP_COLUMNS, SYSTEM
from speechboard_scoring.formats.value_cells import Cells, NewClasses
from speechboard_scoring.messages import Message, joined
from speechboard_scoring.messages.findings import Findings, Unreadable, quote

GROUP_HEADERS = {SYSTEM: (SYSTEM, "system_id", "system_name"), **GROUP_COLUMNS}
UNNAMED = "value"  # The one value column of a table with no header is called this.

_ID_STEMS = ("utt", "utterance", "file", "wav", "audio", "clip", "recording", "segment", "sample", "item", "trial")
_IDS = (
    *("id", "filename", "file_name", "uttid"),
    *(stem + ending for ending in ("_id", "_name", "", "_path", "_file") for stem in _ID_STEMS),
    *("audio_filepath", "filepath", "path", "name"),
)
_LABELS = ("label", "class", "target", "key")  # A header may end in one of these, as cm-label and EmoClass do.
_PREDICTIONS = ("prediction", "predictions", "predicted", "pred", "hyp", "hypothesis", "output", "y_pred")
_VALUES = ("cm_score", "score", "llr", "label", "class", "answer", UNNAMED)
# These describe a recording, or say how sure a value is. They are values only where the option `targets` says so.
_ASIDES = (
    *("", "index", "unnamed:_0", "duration", "seconds", "length", "start", "end", "offset", "sample_rate"),
    *("std", "confidence", "probability", "votes", "num_ratings", "split", "split_set", "fold"),
    *("note", "notes", "comment", "comments", "remarks", "text", "transcript"),
    *(header for headers in GROUP_HEADERS.values() for header in headers),
)
_NAMES_SHOWN = 12
_OF_AN_ID = re.compile(r"[\d./]")


def headers_for(cells: Cells, known_ids: Container[str] = ()) -> Headers:
    def starts_with_data(rows: Sequence[list[str]]) -> bool:
        item, value, *_ = rows[0]
        if not item or field_name(item.lstrip("#")) in _IDS:
            return False
        if isinstance(cells, NewClasses):  # Any text may be a class, but no header comes again below itself.
            return bool(_OF_AN_ID.search(item)) or any(row[1:2] == [value] for row in rows[1:])
        return cells.fit([value]) or item in known_ids

    return Headers(_IDS, starts_with_data)


def id_column(table: Table) -> int:
    if not table.header and len(table.head[0]) > 2:
        message = Message(
            "The table has {count} columns and no header. Name the columns in a first row, "
            "and write decimals with a point.",
            count=len(table.head[0]),
        )
        raise Unreadable(message, table.file.name, table.line, code="no-header")
    if len(table.header) == 1:
        message = Message(
            "The table has one column, which begins {row}. Write an id and its value in each row.",
            row=quote(table.header[0]),
        )
        raise Unreadable(message, table.file.name, table.line, code="missing-column")
    if (place := _place(table, _IDS)) is not None:
        return place
    # pandas and R number the rows in a first column that has no name.
    numbers = [[str(first + row) for row in range(len(table.head))] for first in (0, 1)]
    return int(len(table.header) > 2 and not table.header[0] and table.first_cells(0) in numbers)


def group_columns(table: Table, taken: Container[int]) -> dict[str, int]:
    places = {name: _place(table, headers) for name, headers in GROUP_HEADERS.items()}
    return {name: place for name, place in places.items() if place is not None and place not in taken}


def reference_columns(table: Table, cells: Cells, targets: Sequence[str], *, several: bool) -> dict[str, int]:
    """Returns the place of each value column, by its header as written."""
    if not table.header:
        if len(targets) > 1:
            raise _lacking(table, targets[1])
        return {targets[0] if targets else UNNAMED: 1}
    if targets:
        places = [_required(table, target, [field_name(target)]) for target in targets]
    elif len(places := _candidates(table, cells)) > 1 and not several:
        named = [place for place in places if _names_labels(table, place)]
        places = named if len(named) == 1 else places
    if not places or (len(places) > 1 and not several):
        message = Message(
            "It is not plain which column is to be scored. Name it with the option targets. The columns are {names}.",
            names=_quoted(table.header),
        )
        raise Unreadable(message, table.file.name, table.line, code="unclear-column")
    return {table.header[place]: _required(table, "", [table.names[place]]) for place in places}


def submission_columns(table: Table, cells: Cells, targets: Sequence[str], findings: Findings) -> list[int]:
    """Teams add their column to a copy of a key, so one that is named as a prediction wins over the key's own."""
    if len(targets) > 1:
        return [_required(table, target, _headers_of(target)) for target in targets]
    if not table.header:
        return [1]
    others, (*predictions, own) = _candidates(table, cells), _headers_of(targets[0])
    if (place := _place(table, [*predictions, *_PREDICTIONS])) is not None:
        return [place]
    named = (_place(table, [name]) for name in (own, *_VALUES))
    if (place := next((each for each in named if each in others), None)) is None:
        if len(others) != 1:
            message = Message(
                'It is not plain which column is to be scored. Name it "prediction". The columns are {names}.',
                names=_quoted(table.header),
            )
            raise Unreadable(message, table.file.name, table.line, code="unclear-column")
        return others
    if rivals := [table.header[other] for other in others if other != place and not _names_labels(table, other)]:
        message = Message(
            'The column {name} is scored, and not {others}. If that is the wrong one, name the right one "prediction".',
            name=quote(table.header[place]),
            others=_quoted(rivals),
        )
        findings.warning("column-passed-over", message, table.file.name, table.line)
    return [place]


def _names_labels(table: Table, place: int) -> bool:
    return table.names[place].rpartition("_")[2] in _LABELS


def _headers_of(target: str) -> list[str]:
    name = field_name(target)
    return [*(header for word in _PREDICTIONS for header in (f"{word}_{name}", f"{name}_{word}")), name]


def _candidates(table: Table, cells: Cells) -> list[int]:
    """Returns the columns that hold such cells. If none does, any may be meant, and its faults are then reported."""
    ids, names = id_column(table), table.names
    rest = [place for place, name in enumerate(names) if place != ids and name]
    others = [place for place in rest if names[place] not in _ASIDES and names[place] not in _IDS]
    fitting = [place for place in others if cells.fit(table.first_cells(place), table.decimal_comma)]
    return fitting or next((places for places in (others, rest) if len(places) == 1), [])


def _place(table: Table, headers: Sequence[str]) -> int | None:
    names = table.names
    name = next(filter(names.__contains__, headers), None)
    if name is not None and names.count(name) > 1:
        message = Message("The header has two columns named {name}. Keep one.", name=quote(name))
        raise Unreadable(message, table.file.name, table.line, code="repeated-column")
    return None if name is None else names.index(name)


def _required(table: Table, target: str, headers: Sequence[str]) -> int:
    if (place := _place(table, headers)) is None:
        raise _lacking(table, target)
    return place


def _lacking(table: Table, target: str) -> Unreadable:
    message = Message(
        "The table has no column named {name}. Its first row reads {row}. Name the columns in that row.",
        name=quote(target),
        row=_quoted(table.header or table.head[0]),
    )
    return Unreadable(message, table.file.name, table.line, code="missing-column")


def _quoted(names: Sequence[str]) -> str:
    return joined([*map(quote, names[:_NAMES_SHOWN]), "…" if len(names) > _NAMES_SHOWN else ""])
