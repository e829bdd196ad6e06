"""A submission's model work, cut into runs of utterances that can be done anywhere."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks, Part
from speechboard_scoring.tasks.s2st.options import S2stOptions
from speechboard_scoring.tasks.s2st.pipeline import model_columns
from speechboard_scoring.tasks.s2st.utterances import Hypothesis, Languages, Utterance

LEAST_SECONDS = 3  # what an utterance counts for even without a clip, since its text may go to COMET

Rows = list[tuple[Utterance, Hypothesis]]


def split_into_parts(
    utterances: Sequence[Utterance],
    hypotheses: Sequence[Hypothesis],
    languages: Languages,
    options: S2stOptions,
    seconds: float,
) -> Iterator[Part]:
    rows: Rows = []
    total = 0.0
    for utterance, hypothesis in zip(utterances, hypotheses, strict=True):
        rows.append((utterance, hypothesis))
        total += max(LEAST_SECONDS, hypothesis.clip.seconds if hypothesis.clip else 0)
        if total >= seconds:
            yield _part(rows, languages, options)
            rows, total = [], 0
    if rows:
        yield _part(rows, languages, options)


def _part(rows: Rows, languages: Languages, options: S2stOptions) -> Part:
    files: dict[str, Path] = {}

    def packed(clip: Clip | None) -> dict[str, Any] | None:
        if clip is None:
            return None
        files[clip.sha256] = clip.path
        return {"sha256": clip.sha256, "seconds": clip.seconds}

    data = {
        "languages": asdict(languages),
        "split": options.split,
        # Only the speaker's model hears the source.
        "utterances": [vars(each) | {"clip": packed(each.clip) if options.speaker else None} for each, _ in rows],
        "hypotheses": [{"text": each.text, "clip": packed(each.clip)} for _, each in rows],
    }
    return Part(len(rows), data, files)


def run_part(part: Part, options: S2stOptions, hooks: Hooks) -> None:
    def unpacked(row: dict[str, Any]) -> dict[str, Any]:
        return row | {"clip": row["clip"] and Clip(part.files[row["clip"]["sha256"]], **row["clip"])}

    utterances = [Utterance(**unpacked(row)) for row in part.data["utterances"]]
    hypotheses = [Hypothesis(**unpacked(row)) for row in part.data["hypotheses"]]
    resolved = options.model_copy(update={"split": part.data["split"]})
    model_columns(utterances, hypotheses, Languages(**part.data["languages"]), resolved, hooks)
