"""A submission's model work, cut into runs of utterances that can be done anywhere."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from speechboard_scoring.hooks import Hooks, Part
from speechboard_scoring.inference.parts import pack_clip, split_by_duration, unpack_clip
from speechboard_scoring.tasks.s2st.options import S2stOptions
from speechboard_scoring.tasks.s2st.pipeline import model_columns
from speechboard_scoring.tasks.s2st.utterances import Hypothesis, Languages, Utterance


def split_into_parts(
    utterances: Sequence[Utterance],
    hypotheses: Sequence[Hypothesis],
    languages: Languages,
    options: S2stOptions,
    seconds: float,
) -> Iterator[Part]:
    for rows in split_by_duration(zip(utterances, hypotheses, strict=True), lambda row: row[1].clip, seconds):
        files: dict[str, Path] = {}
        data = {
            "languages": asdict(languages),
            "split": options.split,
            # Only the speaker's model hears the source.
            "utterances": [
                vars(each) | {"clip": pack_clip(each.clip if options.speaker else None, files)} for each, _ in rows
            ],
            "hypotheses": [{"text": each.text, "clip": pack_clip(each.clip, files)} for _, each in rows],
        }
        yield Part(len(rows), data, files)


def run_part(part: Part, options: S2stOptions, hooks: Hooks) -> None:
    def unpacked(row: dict[str, Any]) -> dict[str, Any]:
        return row | {"clip": unpack_clip(row["clip"], part.files)}

    utterances = [Utterance(**unpacked(row)) for row in part.data["utterances"]]
    hypotheses = [Hypothesis(**unpacked(row)) for row in part.data["hypotheses"]]
    resolved = options.model_copy(update={"split": part.data["split"]})
    model_columns(utterances, hypotheses, Languages(**part.data["languages"]), resolved, hooks)
