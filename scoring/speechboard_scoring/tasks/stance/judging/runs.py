"""The folder of one judge's run in one dimension, with the files that StanceBench's own runs have."""

import hashlib
import json
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

from speechboard_scoring.tasks.stance.clip_folder import Item, key_cells, label_rows, write_table
from speechboard_scoring.tasks.stance.dimensions import Dimension
from speechboard_scoring.tasks.stance.judging.judges import Judge
from speechboard_scoring.tasks.stance.judging.questions import question_record
from speechboard_scoring.tasks.stance.judging.replies import Judgement, judgement
from speechboard_scoring.tasks.stance.labels import SIDES, Label

Speaker = tuple[str, str]  # A speaker has a conversation's key and a side.

_TABLES = ("scores.csv", "legacy_filtered_subset.csv")  # StanceBench's notebook reads the second.
_NO_CLIP = Judgement([], [{"error": "No clip could be cut for this speaker."}])


@dataclass(frozen=True)
class Run:
    judge_name: str
    judge: Judge
    name: str  # This is the dimension's id.
    dimension: Dimension
    judgements: Mapping[Speaker, Judgement]
    labels: dict[str, dict[str, Label]] | None  # The keys are a conversation and a side. A blind pack has None.


def judgements_of(
    items: Sequence[Item], replies: Sequence[Sequence[str | None]], labels: Mapping[str, Mapping[str, Label]] | None
) -> dict[Speaker, Judgement]:
    answered: dict[Speaker, list[tuple[Item, Sequence[str | None]]]] = {}
    for item, own in zip(items, replies, strict=True):
        answered.setdefault((item.key, item.speaker), []).append((item, own))
    unheard = {(key, side): _NO_CLIP for key, sides in (labels or {}).items() for side in sides}
    return unheard | {speaker: judgement(clips) for speaker, clips in answered.items()}


def write_run(run: Run, output: Path) -> Path:
    """The folder is named by what it holds. So the same run is written once, and another never replaces it."""
    rows, question, config = _rows(run), question_record(run.name, run.dimension), _config(run)
    digest = hashlib.sha256(json.dumps([rows, question, config]).encode()).hexdigest()[:8]
    folder = output / run.judge_name / run.name / f"run-{digest}"
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        draft = Path(scratch, "run")
        draft.mkdir()
        for name in _TABLES:
            write_table(draft / name, rows)
        for name, record in (("question.json", question), ("metrics.json", _metrics(run))):
            (draft / name).write_text(json.dumps(record, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")
        config["speechboard"] = version("speechboard")
        (draft / "config.resolved.yaml").write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
        draft.replace(folder)
    return folder


def _rows(run: Run) -> list[dict[str, Any]]:
    labels = {key: (run.labels or {}).get(key, {}) for key, _ in run.judgements}
    rows = label_rows({run.name: labels}) if run.labels else [key_cells(run.name, key) for key in labels]
    for row, key in zip(rows, labels, strict=True):
        for side in SIDES:
            judged = run.judgements.get((key, side))
            row |= judged.cells(side) if judged else dict.fromkeys(_NO_CLIP.cells(side))
    return rows


def _config(run: Run) -> dict[str, Any]:
    judge = run.judge
    config = {
        "model": run.judge_name,
        "dimension": run.name,
        "input_mode": run.dimension.clips,
        "roles_of_interest": [*run.dimension.positive_roles, *run.dimension.negative_roles],
        "model_id": judge.model,
        "hears": judge.hears,
        "max_tokens": judge.max_tokens,
        "temperature": 0,
        "schema": judge.takes_schema,
        "joins_audio": judge.joins_audio,
        "request_fields": judge.extra,
    }
    recognizer = {"asr": judge.asr, "asr_backend": judge.asr_backend, "language": judge.language}
    return config | recognizer if judge.hears == "asr" else config


def _metrics(run: Run) -> dict[str, float | None]:
    """The keys are those that StanceBench uses."""
    scored = {speaker: each for speaker, each in run.judgements.items() if each.clips}
    agreements = [
        (each.score > 0) == label.is_positive
        for (key, side), each in scored.items()
        if each.score and (label := (run.labels or {}).get(key, {}).get(side))
    ]
    return {
        "attempts": len(run.judgements),
        "evaluated": len(scored),
        "failure_rate": 1 - len(scored) / len(run.judgements),
        "categorical_pole_consistency": _mean(agreements),
        "mean_flip_rate": _mean([each.flip_rate or 0 for each in scored.values()]),
    }


def _mean(values: Sequence[float]) -> float | None:
    return sum(values) / len(values) if values else None
