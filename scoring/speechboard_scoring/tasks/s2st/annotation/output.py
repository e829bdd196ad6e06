"""The folder that a run writes, which is a reference as it stands."""

import csv
import json
import shutil
from pathlib import Path

from speechboard_scoring.files.folders import is_in_use
from speechboard_scoring.options import UsageError
from speechboard_scoring.tasks.s2st.annotation.items import Outcome

ROWS, AUDIO, DROPPED = "benchmark.jsonl", "audio", "dropped.csv"
# These are hidden, so that they are no part of the reference.
CACHE, CANDIDATES = ".cache.sqlite", ".candidates"


def prepare_folder(folder: Path, recordings: Path) -> None:
    """A run replaces what an earlier one wrote, so the folder must hold nothing else."""
    if folder.resolve().is_relative_to(recordings.resolve()) or recordings.resolve().is_relative_to(folder.resolve()):
        raise UsageError("The output and the recordings must be apart, and not one inside the other.")
    if is_in_use(folder) and not (folder / CACHE).exists():
        raise UsageError(f'"{folder}" is in use. Name a new or empty folder.')
    rows, dropped = folder / ROWS, folder / DROPPED  # A run writes them in this order.
    if rows.exists() and dropped.exists() and rows.stat().st_mtime > dropped.stat().st_mtime:
        raise UsageError(f'"{rows}" was edited, and a run would overwrite it. Move it out of the folder first.')
    shutil.rmtree(folder / CANDIDATES, ignore_errors=True)
    (folder / CANDIDATES).mkdir(parents=True)


def write_reference(folder: Path, outcome: Outcome, models: dict[str, str]) -> None:
    (folder / DROPPED).unlink(missing_ok=True)
    shutil.rmtree(folder / AUDIO, ignore_errors=True)
    (folder / AUDIO).mkdir()
    with (folder / ROWS).open("w", encoding="utf-8") as rows:
        for each in outcome.kept:
            path = f"{AUDIO}/{each.clip.path.name}"
            each.clip.path.rename(folder / path)
            origin = {
                "recording": each.recording,
                "start": round(each.start, 2),
                "seconds": round(each.clip.seconds, 2),
            }
            row = {
                "id": each.id,
                **each.labels,
                "wav_path": path,
                **origin,
                "labels": "model-labelled",
                "models": models,
            }
            print(json.dumps(row, ensure_ascii=False), file=rows)
    with (folder / DROPPED).open("w", encoding="utf-8-sig", newline="") as table:
        writer = csv.writer(table)
        writer.writerow(["recording", "start", "end", "reason", "details"])
        for gone in sorted(outcome.dropped, key=lambda gone: (gone.recording, gone.start or 0)):
            times = ["" if time is None else f"{time:.2f}" for time in (gone.start, gone.end)]
            # The name has its folder, so that no spreadsheet takes one such as "=1.wav" for a formula.
            writer.writerow([f"./{gone.recording}", *times, gone.reason, gone.details])
    shutil.rmtree(folder / CANDIDATES)
