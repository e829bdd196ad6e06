"""The table of statistics, with a row an utterance."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from speechboard_scoring.hooks import Hooks
from speechboard_scoring.measures.bleu import bleu_columns
from speechboard_scoring.tasks.s2st.metrics import slc_key
from speechboard_scoring.tasks.s2st.options import S2stOptions
from speechboard_scoring.tasks.s2st.pipeline import model_columns
from speechboard_scoring.tasks.s2st.reference import Reference
from speechboard_scoring.tasks.s2st.submission import Answer
from speechboard_scoring.tasks.s2st.utterances import Hypothesis, Utterance


def rows_of(reference: Reference, answers: Mapping[str, Answer]) -> list[Answer]:
    """Returns an answer for each utterance, in the reference's order."""
    has_text = all(answer.text is not None for answer in answers.values())
    missing = Answer("" if has_text else None, None, error="missing")
    return [answers.get(utterance.id, missing) for utterance in reference.utterances]


def statistics(reference: Reference, answers: Mapping[str, Answer], options: S2stOptions, hooks: Hooks) -> pd.DataFrame:
    utterances, languages, rows = reference.utterances, reference.languages, rows_of(reference, answers)
    from_models = model_columns(utterances, rows, languages, reference.resolve(options), hooks)
    for place, is_untranslated in enumerate(from_models.get("untranslated", [])):
        if is_untranslated:
            rows[place] = replace(rows[place], clip=None, clip_name=None)

    ids, texts = [utterance.id for utterance in utterances], [row.text for row in rows]
    translations = [utterance.apart_from_events.translation for utterance in utterances]
    columns: dict[str, Sequence[Any]] = {
        "item": ids,
        "group": ids,
        "source_language": [languages.source] * len(ids),
        "target_language": [languages.target] * len(ids),
        "source_text": [utterance.text for utterance in utterances],
        "reference_text": [utterance.translation for utterance in utterances],
        "text": texts,
        "clip": [row.clip_name for row in rows],
        "error": [row.error for row in rows],
        "model_name": [row.model_name for row in rows],
        **_duration_columns(utterances, rows, options.slc_thresholds),
    }
    if utterances[0].split:
        columns["split"] = [utterance.split for utterance in utterances]
    if None not in texts:
        columns |= bleu_columns("bleu", texts, translations, languages.target)
    columns |= from_models
    if "asr_text" in columns:
        columns |= bleu_columns("asr_bleu", columns["asr_text"], translations, languages.target)
    return pd.DataFrame({name: _series(cells) for name, cells in columns.items()})


def _duration_columns(
    utterances: Sequence[Utterance], rows: Sequence[Hypothesis], thresholds: Sequence[float]
) -> dict[str, Sequence[float | None]]:
    sources = [utterance.clip.seconds if utterance.clip else None for utterance in utterances]
    lengths = [row.clip.seconds if row.clip else None for row in rows]
    ratios = [
        (length or 0) / source if source and utterance.split != "event" else None
        for utterance, length, source in zip(utterances, lengths, sources, strict=True)
    ]
    # The gaps are rounded, since a ratio of exactly 1.2 is outside SLC 0.2 whichever way the division erred.
    gaps = [None if ratio is None else round(abs(ratio - 1), 10) for ratio in ratios]
    passes = {slc_key(limit): [None if gap is None else int(gap < limit) for gap in gaps] for limit in thresholds}
    return {"source_seconds": sources, "seconds": lengths, "duration_ratio": ratios, **passes}


def _series(cells: Sequence[Any]) -> pd.Series:
    # Texts stay objects, since pandas' own text type would turn None into NaN.
    return pd.Series(cells, dtype=object if any(isinstance(cell, str) for cell in cells) else None)
