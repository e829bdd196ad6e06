"""A folder of clips, as `stance clips` writes it and `stance blind` and `stance judge` read it."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, Literal, Self

import yaml
from pydantic import BaseModel, Field, ValidationError, model_validator

from speechboard_scoring.files import File, open_files, read_json_records
from speechboard_scoring.messages import Message, joined
from speechboard_scoring.messages.findings import Findings, quote
from speechboard_scoring.options import UsageError, validation_reason
from speechboard_scoring.tasks.stance.labels import SIDES, Label
from speechboard_scoring.tasks.stance.options import StanceOptions
from speechboard_scoring.tasks.stance.reference import Labels, read_labels
from speechboard_scoring.tasks.stance.tables import KEY_COLUMNS, KEY_SEPARATOR
from speechboard_scoring.tasks.stance.task import Stance

MANIFEST, REFERENCE, OPTIONS = "clips.jsonl", "reference.csv", "options.yaml"


class Item(BaseModel):
    """A line of the manifest. Paths are relative to it, and times are in ms."""

    dimension: str
    prompt_id_unique: str = Field(min_length=1)
    a_id: str = Field(min_length=1)
    b_id: str = Field(min_length=1)
    speaker: Literal["a", "b"]
    audio: str
    ipus: list[tuple[int, int]] | None = None
    transcript: str | None = None
    context_audio: str | None = None
    context_ipus: list[tuple[int, int]] | None = None
    context_transcript: str | None = None
    target_position: int | None = Field(None, ge=1, le=2)

    @model_validator(mode="after")
    def _context_has_a_place(self) -> Self:
        if (self.context_audio is None) != (self.target_position is None):
            raise ValueError(Message("context_audio and target_position go together"))
        return self

    @property
    def key(self) -> str:
        return KEY_SEPARATOR.join((self.prompt_id_unique, self.a_id, self.b_id))

    @property
    def paths(self) -> list[str]:
        return [self.audio] if self.context_audio is None else [self.audio, self.context_audio]

    def to_line(self) -> str:
        return self.model_dump_json(exclude_none=True) + "\n"


@dataclass(frozen=True)
class ClipFolder:
    items: list[Item]
    audio: Mapping[str, Path]  # The keys are the paths in the items.
    options: StanceOptions
    labels: Labels | None  # It is None in a blind pack.
    label_findings: Findings  # These stop no judge, as clips of one pole can still be judged.


@contextmanager
def open_clips(path: Path) -> Iterator[ClipFolder]:
    """Opens a folder, or a zip of one. Raises UsageError."""
    if path.is_dir():  # `open_files` would apply the limits of an upload.
        root = path.resolve()
        files = (each for each in root.rglob("*") if each.resolve().is_relative_to(root))
        yield _read(path, {each.relative_to(root).as_posix(): each for each in files})
    else:
        with open_files(path) as members:
            yield _read(path, {file.name: file.path for file in members})


def _read(path: Path, files: dict[str, Path]) -> ClipFolder:
    manifests = [PurePosixPath(name) for name in files if PurePosixPath(name).name == MANIFEST]
    if len(manifests) != 1:
        raise UsageError(f'"{path}" must hold one {MANIFEST}. Name what `stance clips` or `stance blind` wrote.')
    prefix = manifests[0].as_posix().removesuffix(MANIFEST)
    files = {name.removeprefix(prefix): file for name, file in files.items() if name.startswith(prefix)}
    options, findings = read_options(files.get(OPTIONS)), Findings()
    items = list(_read_items(files, options, findings))
    if not items and not findings.has_errors:
        findings.error("no-items", Message("It lists no clip."), MANIFEST)
    findings.raise_errors(Message('"{path}" cannot be used.', path=path))
    findings = Findings()
    labels = read_labels([File(REFERENCE, files[REFERENCE])], options, findings) if REFERENCE in files else None
    return ClipFolder(items, files, options, labels, findings)


def read_options(path: Path | None) -> StanceOptions:
    try:
        values = yaml.safe_load(path.read_bytes()) if path else {}
    except yaml.YAMLError as error:
        raise UsageError(f"{OPTIONS} is not valid YAML: {error}") from None
    if not isinstance(values, dict):
        raise UsageError(f"{OPTIONS} must have an option on each line.")
    return Stance().parse_options(values)


def _read_items(files: Mapping[str, Path], options: StanceOptions, findings: Findings) -> Iterator[Item]:
    dimensions = options.all_dimensions
    for record in read_json_records(File(MANIFEST, files[MANIFEST]), findings):
        try:
            item = Item.model_validate(record.fields)
        except ValidationError as error:
            problem = error.errors()[0]
            message = joined([*problem["loc"][:1], validation_reason(problem)], Message("{first}: {second}"))
            findings.error("bad-clip", message, MANIFEST, record.line)
            continue
        if item.dimension not in dimensions:
            message = Message(
                "There is no dimension {dimension}. Define it in {file}.", dimension=quote(item.dimension), file=OPTIONS
            )
            findings.error("unknown-dimension", message, MANIFEST, record.line)
        for name in item.paths:
            if name not in files:
                message = Message("The folder has no file {name}.", name=quote(name))
                findings.error("no-audio", message, MANIFEST, record.line)
        yield item


def chosen_dimensions(asked: Sequence[str], known: Iterable[str]) -> list[str]:
    """Ignores letter case. Returns all of them if none is asked for."""
    spellings = {name.upper(): name for name in known}
    for name in asked:
        if name.upper() not in spellings:
            raise UsageError(f"There is no dimension {quote(name)} here. Choose from: {', '.join(spellings.values())}.")
    return [name for key, name in spellings.items() if not asked or key in map(str.upper, asked)]


def options_text(options: StanceOptions) -> str:
    values = options.model_dump(mode="json", exclude_defaults=True) | {"speakers": options.speakers}
    return yaml.safe_dump(values, allow_unicode=True, sort_keys=False)


def label_rows(labels: Labels) -> list[dict[str, Any]]:
    """Returns a row for each conversation of each dimension. A partner who is not labelled has empty cells."""
    has_roles = all(label.role for rows in labels.values() for sides in rows.values() for label in sides.values())
    unlabelled, table = Label(False, "", ""), []
    for dimension, rows in labels.items():
        for key, sides in rows.items():
            row = key_cells(dimension, key) | {
                f"category_{side}": sides.get(side, unlabelled).category for side in SIDES
            }
            table.append(row | {f"role_{side}": sides.get(side, unlabelled).role for side in SIDES if has_roles})
    return table


def key_cells(dimension: str, key: str) -> dict[str, Any]:
    return {"dimension": dimension} | dict(zip(KEY_COLUMNS, key.split(KEY_SEPARATOR, 2), strict=True))


def write_table(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """Escapes no formula, since programs must get the ids back as they were."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
