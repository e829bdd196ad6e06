"""Which column of a table of labels or numbers holds the ids, and which hold the values.

docs/tasks/tables.md states these rules. Where they leave a choice, the file is refused, so nothing is guessed.
"""

import re
from collections.abc import Container, Sequence

from speechboard_scoring.files.columns import Headers, Table
from speechboard_scoring.files.file import File
from speechboard_scoring.files.record import field_name
from speechboard_scoring.files.tables import repeated_column
from speechboard_scoring.formats.group_columns import GROUP_COLUMNS, SYSTEM
from speechboard_scoring.formats.value_cells import Cells, NewClasses
from speechboard_scoring.messages import Message, joined
from speechboard_scoring.messages.findings import Findings, Unreadable, quote

GROUP_HEADERS = {SYSTEM: (SYSTEM, "system_id", "system_name"), **GROUP_COLUMNS}
GROUP_HEADERS["speaker"] += ("spk", "spk_id", "spkr_id")
UNNAMED = "value"  # The one value column of a table with no header is called this.

_ID_STEMS = ("utt", "utterance", "file", "wav", "audio", "clip", "recording", "segment", "sample", "item", "trial")
_IDS = (
    *("id", "filename", "file_name", "uttid"),
    *(stem + ending for ending in ("_id", "_name", "", "_path", "_file") for stem in _ID_STEMS),
    *("audio_filepath", "filepath", "path", "name"),
)
_LABELS = ("label", "class", "target", "key")  # A header may end in one of these, as cm-label and EmoClass do.
_PREDICTIONS = ("prediction", "predictions", "predicted", "pred", "hyp", "hypothesis", "output", "hat")
_VALUES = ("cm_score", "score", "llr", "label", "class", "answer", UNNAMED)
# These describe a recording, or say how sure a value is. They are values only where the option `targets` says so.
_ASIDES = (
    *("index", "duration", "seconds", "length", "start", "end", "offset", "sample_rate"),
    *("std", "confidence", "probability", "votes", "num_ratings", "split", "split_set", "fold"),
    *("note", "notes", "comment", "comments", "remarks", "text", "transcript"),
    *(header for headers in GROUP_HEADERS.values() for header in headers),
)
_NAMES_SHOWN = 12
_DIGITS, _LETTERS, _DECIMAL = re.compile(r"\d+"), re.compile(r"[^\W\d_]+"), re.compile(r"-?\d+[.,]\d+")


def headers_for(file: File, cells: Cells, known_ids: Container[str] = ()) -> Headers:
    def starts_with_data(rows: Sequence[list[str]]) -> bool:
        item, *values = rows[0]
        if not item or _is_default_header(rows):
            return False
        if isinstance(cells, NewClasses):
            return _starts_with_a_class(file, rows)
        return any(cells.fit([value]) for value in values) or item in known_ids

    return Headers(_IDS, starts_with_data)


def _is_default_header(rows: Sequence[list[str]]) -> bool:
    """R and pandas number the columns of a table that has no names. Among ids that are numbers, 0,1 is data."""
    return rows[0] == ["V1", "V2"] or (rows[0] == ["0", "1"] and not all(row[0].isdigit() for row in rows))


def _starts_with_a_class(file: File, rows: Sequence[list[str]]) -> bool:
    """Any text may be a class. But a header's cells do not come again below it, nor do they look like the ids."""
    first, rest = rows[0], [row for row in rows[1:] if row != rows[0]]
    if any(cell and cell == other for row in rest for cell, other in zip(first[1:], row[1:], strict=False)):
        return True
    shape, *others = (_DIGITS.sub("0", _LETTERS.sub("a", row[0])) for row in (first, *rest))
    if "0" in shape and shape in others:
        return True
    names = set(map(field_name, first))
    is_header = not names.isdisjoint(_IDS) or any(map(_names_labels, names))
    if is_header or ("0" not in shape and all("0" in other for other in others)):
        return False
    message = Message(
        'It is not plain whether the first row, {row}, is a header. Begin the table with the header "id,label".',
        row=_quoted(first),
    )
    raise Unreadable(message, file.name, code="unclear-header")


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
    # pandas and R number the rows in a first column that has no name. The ids then follow, and are no decimals.
    first = next((place for place, name in enumerate(table.names) if not _is_unnamed(name)), 0)
    if not 0 < first < len(table.header) - 1 or not all(map(str.isdigit, table.first_cells(0))):
        return 0
    following = table.first_cells(first)
    return first if len(set(following)) == len(following) and not any(map(_DECIMAL.fullmatch, following)) else 0


def _is_unnamed(name: str) -> bool:
    return not name or name.startswith("unnamed:")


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
        named = [place for place in places if _names_labels(table.names[place])]
        places = named if len(named) == 1 else places
    if not places or (len(places) > 1 and not several):
        message = Message(
            "It is not plain which column is to be scored. Name it with the option targets. The columns are {names}.",
            names=_quoted(table.header),
        )
        raise Unreadable(message, table.file.name, table.line, code="unclear-column")
    return {table.header[place]: _required(table, "", [table.names[place]]) for place in places}


def submission_columns(
    table: Table, cells: Cells, targets: Sequence[str], preferred: Sequence[str], findings: Findings
) -> list[int]:
    """Teams add their columns to a copy of a key, so one that is named as a prediction wins over the key's own.

    A task's `preferred` headers win over both.
    """
    if not table.header and len(targets) == 1:
        return [1]
    others, names, own = _candidates(table, cells), table.names, list(map(field_name, targets))
    if len(targets) > 1:
        places = [_of_target(table, target) for target in targets]
    else:
        places = [_of_one_target(table, others, own[0], preferred)]
    is_key = any(names[place] in own or _names_labels(names[place]) for place in places) and not preferred
    rivals = [
        table.header[place]
        for place in others
        if place not in places and names[place] not in own and (is_key or not _names_labels(names[place]))
    ]
    if rivals:
        message = Message(
            'The column {name} is scored, and not {others}. If that is the wrong one, name the right one "prediction".',
            name=_quoted([table.header[place] for place in places]),
            others=_quoted(rivals),
        )
        if len(targets) > 1:
            message = Message(
                "The columns {others} are not scored, as no target has their names.", others=_quoted(rivals)
            )
        findings.warning("column-passed-over", message, table.file.name, table.line)
    return places


def _of_one_target(table: Table, candidates: Sequence[int], target: str, preferred: Sequence[str]) -> int:
    if (place := _place(table, [*preferred, *_PREDICTIONS])) is not None:
        return place
    predicted = [place for place in candidates if _without_prediction(table.names[place]) != table.names[place]]
    named = [
        place for name in (target, *_VALUES) if (place := _place(table, [name])) is not None and place in candidates
    ]
    if len(places := predicted or named[:1] or candidates) != 1:
        message = Message(
            'It is not plain which column is to be scored. Name it "prediction". The columns are {names}.',
            names=_quoted(table.header),
        )
        raise Unreadable(message, table.file.name, table.line, code="unclear-column")
    return places[0]


def _of_target(table: Table, target: str) -> int:
    own = field_name(target)
    return _required(table, target, [*(name for name in table.names if own == _without_prediction(name) != name), own])


def _without_prediction(name: str) -> str:
    return "_".join(word for word in name.split("_") if word not in _PREDICTIONS)


def _names_labels(name: str) -> bool:
    return name.rpartition("_")[2] in _LABELS


def _candidates(table: Table, cells: Cells) -> list[int]:
    """Returns the columns that hold such cells. If none does, any may be meant, and its faults are then reported."""
    ids, names = id_column(table), table.names
    rest = [place for place, name in enumerate(names) if place != ids and not _is_unnamed(name)]
    others = [place for place in rest if names[place] not in _ASIDES and names[place] not in _IDS]
    fitting = [place for place in others if cells.fit(table.first_cells(place), table.decimal_comma)]
    return fitting or next((places for places in (others, rest) if len(places) == 1), [])


def _place(table: Table, headers: Sequence[str]) -> int | None:
    names = table.names
    name = next(filter(names.__contains__, headers), None)
    if name is not None and names.count(name) > 1:
        raise repeated_column(table.file, table.line, name)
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
