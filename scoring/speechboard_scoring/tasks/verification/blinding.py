"""A key under opaque ids, with the table that leads back to the old ones."""

import csv
import secrets
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import pandas as pd

from speechboard_scoring.evaluation import load_reference
from speechboard_scoring.files.folders import is_in_use
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.findings import Finding
from speechboard_scoring.options import UsageError
from speechboard_scoring.statistics.slicing import ATTRIBUTE, attribute_names
from speechboard_scoring.tasks.verification.giveaways import how_ids_tell
from speechboard_scoring.tasks.verification.reading import Key
from speechboard_scoring.tasks.verification.task import Verification

REFERENCE, TRIALS, RENAMING = "reference", "trials.txt", "renaming.tsv"
ATTEMPTS = 5  # In a very short key, random ids can follow the labels by chance.


class Outcome(NamedTuple):
    trials: int
    recordings: int
    groups: int
    noun: str
    warnings: list[Finding]


def blind(reference: Path, folder: Path) -> Outcome:
    """No new id, and no order in any file, follows from an old id, a label or a place in the key."""
    if is_in_use(folder):
        raise UsageError(
            Message('"{folder}" is in use. Ids are drawn anew each time, so name a new or empty folder.', folder=folder)
        )
    task = Verification()
    with load_reference(task, reference, task.parse_options({})) as (loaded, warnings):
        table, noun = loaded.score_in_groups({}, Hooks())
    new_ids, key = _renamed(loaded.content)
    table = table.assign(item=key.trials).sort_values("item")

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
        draft = Path(scratch)
        _write_reference(table, task.utterance_ids(table), draft / REFERENCE)
        _write_lines(draft / TRIALS, table["item"].tolist())
        _write_lines(draft / RENAMING, sorted(f"{new}\t{old}" for old, new in new_ids.items()))
        for name in (RENAMING, REFERENCE, TRIALS):
            (draft / name).replace(folder / name)
    return Outcome(len(table), len(new_ids), table["group"].nunique(), noun, warnings)


def _renamed(key: Key) -> tuple[dict[str, str], Key]:
    recordings = {recording for trial in key.trials for recording in trial.split(" ")}
    for _ in range(ATTEMPTS):
        new_ids = _fresh_ids(recordings)
        renamed = Key([" ".join(map(new_ids.__getitem__, trial.split(" "))) for trial in key.trials], key.is_target)
        if not (how := how_ids_tell(renamed)):
            return new_ids, renamed
    fault = Message("New ids cannot hide these labels. Look for trials that pair a recording with itself.")
    raise UsageError(sentences(fault, how))


def _fresh_ids(recordings: set[str]) -> dict[str, str]:
    """A suffix stays only if all recordings have it. The letter keeps a spreadsheet from reading an id as a number."""
    suffixes = {PurePosixPath(recording).suffix for recording in recordings}
    suffix = suffixes.pop() if len(suffixes) == 1 else ""
    numbers = secrets.SystemRandom().sample(range(16**12), len(recordings))
    return {old: f"r{number:012x}{suffix}" for old, number in zip(recordings, numbers, strict=True)}


def _write_reference(table: pd.DataFrame, enrolments: Sequence[str], folder: Path) -> None:
    """The ids no longer name the speakers, so `utt2spk` does."""
    folder.mkdir()
    labels, trials = table["target"].tolist(), table["item"].tolist()
    _write_lines(folder / TRIALS, (f"{label} {trial}" for label, trial in zip(labels, trials, strict=True)))
    speakers = dict.fromkeys(zip(enrolments, table["group"].tolist(), strict=True))
    # An attribute may part the trials of one enrolment, or have spaces in its values. Then it still makes the groups.
    has_utt2spk = len(speakers) == len(set(enrolments)) and all(group.split() == [group] for _, group in speakers)
    if has_utt2spk:
        _write_lines(folder / "utt2spk", map(" ".join, speakers))
    if columns := {ATTRIBUTE + name: name for name in attribute_names(table)}:
        _write_attributes(table, columns, has_utt2spk, folder / "attributes.csv")


def _write_attributes(table: pd.DataFrame, columns: Mapping[str, str], has_utt2spk: bool, path: Path) -> None:
    """Writes a row for each speaker where that says it all, as a million rows are slow to read."""
    rows = table[["group", *columns]].drop_duplicates()
    if not (has_utt2spk and rows["group"].is_unique):
        rows = table[["item", *columns]]
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([[rows.columns[0], *columns.values()], *rows.itertuples(index=False)])


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(f"{line}\n" for line in lines)
