"""A row of counts for each session, and the metrics that sum them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from speechboard_scoring.measures.der import TICKS_PER_SECOND, overlap_share, speaker_time
from speechboard_scoring.measures.edit_distance.edits import Edits, WordErrors
from speechboard_scoring.measures.turns import Turn
from speechboard_scoring.metrics import Floats, Metric, divide, ratio

if TYPE_CHECKING:
    import pandas as pd

# An engine is the function `word_errors` of a module `engine_<name>`. It takes a session's reference
# turns, its hypothesis turns and the collar. Each side has at least one word.
Engine = Callable[[Sequence[Turn], Sequence[Turn], Decimal], WordErrors]

OVERLAP_BANDS = ("under 10%", "10 to 30%", "over 30%")


def session_row(
    session: str,
    reference: Sequence[Turn],
    hypothesis: Sequence[Turn],
    *,
    engine: str,
    collar: Decimal,
    der_collar: Decimal,
) -> dict[str, object]:
    words, hypothesis_words = (sum(turn.word_count for turn in side) for side in (reference, hypothesis))
    if words and hypothesis_words:
        errors = _load(engine)(reference, hypothesis, collar)
    else:
        unaligned = Edits(insertions=hypothesis_words, deletions=words, substitutions=0)
        errors = WordErrors(tcp=unaligned, cp=unaligned)

    row: dict[str, object] = {
        "item": session,
        "group": session,
        "session": session,
        "speakers": len({turn.speaker for turn in reference}),
        "overlap": _overlap_band(overlap_share(reference)),
        "words": words,
    }
    for metric, edits in (("tcpwer", errors.tcp), ("cpwer", errors.cp)):
        row[f"{metric}_errors"] = sum(edits)
        row |= {f"{metric}_{kind}": count for kind, count in edits._asdict().items()}
    time = speaker_time(reference, hypothesis, der_collar)
    return row | {f"der_{kind}": seconds for kind, seconds in time._asdict().items()}


def _load(engine: str) -> Engine:
    return import_module(f"speechboard_scoring.measures.edit_distance.engine_{engine}").word_errors


def _overlap_band(share: float | None) -> str | None:
    if share is None:
        return None
    return OVERLAP_BANDS[0 if share < 0.1 else 1 if share <= 0.3 else 2]


def _der(table: pd.DataFrame, weights: Floats) -> Floats:
    # Sums of whole microseconds are exact, so systems with equal error time tie on the board.
    columns = ["der_scored", "der_missed", "der_false_alarm", "der_confusion"]
    sums = weights @ np.rint(table[columns].to_numpy(float) * TICKS_PER_SECOND)
    return divide(sums[:, 1:].sum(axis=1), sums[:, 0])


METRICS = (
    Metric(
        "tcpwer",
        "tcpWER",
        "Word errors per reference word; a word counts only with the right speaker and at the right time.",
        ratio("tcpwer_errors", "words"),
        better="lower",
        percent=True,
    ),
    Metric(
        "cpwer",
        "cpWER",
        "Word errors per reference word; a word counts only with the right speaker, at any time.",
        ratio("cpwer_errors", "words"),
        better="lower",
        percent=True,
    ),
    Metric(
        "der",
        "DER",
        "Missed, falsely detected and confused speaker time, over the reference's speaker time.",
        _der,
        better="lower",
        percent=True,
    ),
)
