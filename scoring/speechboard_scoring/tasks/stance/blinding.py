"""A blind test set: clips under fresh ids for the teams, and their labels for the organizer."""

import secrets
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from speechboard_scoring.files import File
from speechboard_scoring.files.folders import is_in_use
from speechboard_scoring.files.packing import write_zip
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings
from speechboard_scoring.options import UsageError
from speechboard_scoring.tasks.stance.clip_folder import (
    MANIFEST,
    OPTIONS,
    REFERENCE,
    ClipFolder,
    Item,
    key_cells,
    label_rows,
    options_text,
    write_table,
)
from speechboard_scoring.tasks.stance.labels import PARTNER, SIDES, Label
from speechboard_scoring.tasks.stance.options import StanceOptions
from speechboard_scoring.tasks.stance.reference import Labels, read_labels
from speechboard_scoring.tasks.stance.tables import KEY_COLUMNS, KEY_SEPARATOR

PACK, KEY = "pack.zip", "key.csv"


@dataclass(frozen=True)
class Outcome:
    clips: int
    speakers: int
    without_clips: int  # These labelled speakers were left out, as no team could judge them.
    unlabelled: int  # These clips were left out, as nothing could score them.


def blind(clips: ClipFolder, folder: Path, *, with_transcripts: bool) -> Outcome:
    """Nothing in the pack follows from an old id, a label or a place in the table. All is drawn by the system."""
    if clips.labels is None:
        raise UsageError(f"These clips have no {REFERENCE}. Name the folder that `stance clips` wrote.")
    clips.label_findings.raise_errors(Message("{file} cannot be used.", file=REFERENCE))
    if is_in_use(folder):
        raise UsageError(f'"{folder}" is in use. Ids are drawn anew each time, so name a new or empty folder.')
    by_conversation: dict[tuple[str, str], list[Item]] = defaultdict(list)
    for item in clips.items:
        if item.speaker in clips.labels.get(item.dimension, {}).get(item.key, {}):
            by_conversation[item.dimension, item.key].append(item)
    if not by_conversation:
        raise UsageError(f"{REFERENCE} labels none of the speakers of these clips.")

    test_set = _TestSet()
    # Each dimension gets new ids too, since the dimension of a partner's role hints at a speaker's own.
    for (dimension, key), items in by_conversation.items():
        test_set.add(items, clips.labels[dimension][key], clips.audio, with_transcripts)
    _write(test_set, clips.options, folder)
    speakers = _count(test_set.labels)
    return Outcome(
        len(test_set.items), speakers, _count(clips.labels) - speakers, len(clips.items) - len(test_set.items)
    )


@dataclass
class _TestSet:
    labels: Labels = field(default_factory=dict)
    items: list[Item] = field(default_factory=list)
    audio: dict[str, File] = field(default_factory=dict)
    origins: list[dict[str, Any]] = field(default_factory=list)

    def add(
        self, items: list[Item], labels: dict[str, Label], audio: Mapping[str, Path], with_transcripts: bool
    ) -> None:
        dimension, key = items[0].dimension, KEY_SEPARATOR.join(map(_fresh_id, "cpp"))
        is_swapped = secrets.choice([False, True])
        side_of = PARTNER if is_swapped else {side: side for side in SIDES}
        self.labels.setdefault(dimension, {})[key] = {side_of[item.speaker]: labels[item.speaker] for item in items}
        old_ids = {f"old_{name}": getattr(items[0], name) for name in KEY_COLUMNS}
        self.origins.append(key_cells(dimension, key) | old_ids | {"sides_swapped": is_swapped})
        for item in items:
            # Only what is named here is passed on, so a key that the manifest gains later cannot leak.
            fields = key_cells(dimension, key) | {
                "speaker": side_of[item.speaker],
                "target_position": item.target_position,
            }
            if with_transcripts:
                fields |= {"transcript": item.transcript, "context_transcript": item.context_transcript}
            for name, path in zip(("audio", "context_audio"), item.paths, strict=False):
                fields[name] = new_path = f"{dimension}/{_fresh_id('x')}{Path(path).suffix}"
                self.audio[new_path] = File(new_path, audio[path])
            self.items.append(Item.model_validate(fields))


def _write(test_set: _TestSet, options: StanceOptions, folder: Path) -> None:
    """The files are moved into place when all are whole, and the pack last."""
    items = sorted(test_set.items, key=lambda item: (item.dimension, item.key, item.speaker, item.audio))
    labels = {name: dict(sorted(rows.items())) for name, rows in sorted(test_set.labels.items())}
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
        draft, manifest, findings = Path(scratch), Path(scratch, MANIFEST), Findings()
        write_table(draft / REFERENCE, label_rows(labels))
        read_labels([File(REFERENCE, draft / REFERENCE)], options, findings)
        findings.raise_errors(Message("The speakers that have clips do not make a test set."))
        write_table(draft / KEY, test_set.origins)
        (draft / OPTIONS).write_text(options_text(options), encoding="utf-8")
        manifest.write_text("".join(item.to_line() for item in items), encoding="utf-8")
        with (draft / PACK).open("wb") as pack:
            write_zip(
                test_set.audio | {MANIFEST: File(MANIFEST, manifest), OPTIONS: File(OPTIONS, draft / OPTIONS)}, pack
            )
        for name in (KEY, REFERENCE, OPTIONS, PACK):
            (draft / name).replace(folder / name)


def _fresh_id(letter: str) -> str:
    """The letter keeps a spreadsheet from reading it as a number."""
    return letter + secrets.token_hex(8)


def _count(labels: Labels) -> int:
    return sum(len(sides) for rows in labels.values() for sides in rows.values())
