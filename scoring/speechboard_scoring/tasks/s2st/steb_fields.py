"""Results under the field names that STEB's own scripts write."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from speechboard_scoring.measures.bleu import count_columns
from speechboard_scoring.statistics.metrics import Metric, mean
from speechboard_scoring.task import plain_cells

# Any other column has the same name there, or none.
_NAMES = {
    "item": "id",
    "source_language": "src_lang",
    "target_language": "tgt_lang",
    "text": "hyp_translation",
    "clip": "hyp_wav_path",
    "asr_text": "hyp_asr_text",
    "heard_with_events": "hyp_asr_text_with_event",
    "heard_caption": "hyp_caption",
    "heard_emotion": "hyp_emotion",
    "heard_style": "hyp_style",
    "asr_bleu": "bleu_asr",
    "comet": "comet_ref",
    "asr_comet": "comet_ref_asr",
    "asr_comet_qe": "comet_qe_asr",
    "xcomet": "xcomet_ref",
    "asr_xcomet": "xcomet_ref_asr",
    "asr_xcomet_qe": "xcomet_qe_asr",
    "emotion": "emotion_score",
    "style": "style_score",
    "nv": "event_score",
    "nv_reason": "event_reason",
}
_LEFT_OUT = ["group", "source_text", "reference_text", *count_columns("bleu"), *count_columns("asr_bleu")]


def item_records(statistics: pd.DataFrame) -> list[dict[str, Any]]:
    table = statistics.drop(columns=_LEFT_OUT, errors="ignore").assign(has_audio=statistics["clip"].notna())
    for column in table.columns[table.columns.str.startswith("slc_")]:
        table[column] = table[column].map(bool, na_action="ignore")
    return plain_cells(table.rename(columns=_NAMES)).to_dict("records")  # type: ignore[return-value]


def summary_record(statistics: pd.DataFrame, metrics: Sequence[Metric]) -> dict[str, Any]:
    with_audio = int(statistics["clip"].notna().sum())
    summary = {
        "model_name": next(iter(statistics["model_name"].dropna()), None),
        "src_lang": statistics["source_language"].iloc[0],
        "tgt_lang": statistics["target_language"].iloc[0],
        "n_total": len(statistics),
        "n_audio": with_audio,
        "n_text_only": len(statistics) - with_audio,
        "n_errors": int(statistics["error"].notna().sum()),
    }
    for metric in metrics:
        name = _NAMES.get(metric.key, metric.key)
        if metric.key.endswith("bleu"):
            summary[f"{name}_corpus"] = metric.of(statistics)
            metric = replace(metric, aggregate=mean(metric.key))  # This is the mean of the sentences' scores.
        summary[f"{name}_pass_rate" if name.startswith("slc_") else f"{name}_mean"] = metric.of(statistics)
    return summary
