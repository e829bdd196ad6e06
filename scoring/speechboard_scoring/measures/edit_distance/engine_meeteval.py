"""cpWER, tcpWER and tcORC-WER from MeetEval, as the official commands compute them. MeetEval is an extra."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from speechboard_scoring.measures.edit_distance.edits import Edits, WordErrors
from speechboard_scoring.measures.turns import Turn, with_words


def word_errors(reference: Sequence[Turn], hypothesis: Sequence[Turn], collar: Decimal) -> WordErrors:
    from meeteval.wer import cp_word_error_rate, time_constrained_minimum_permutation_word_error_rate

    reference_segments, hypothesis_segments = segments(reference), segments(hypothesis)
    with quiet():
        tcp = time_constrained_minimum_permutation_word_error_rate(
            reference_segments, hypothesis_segments, collar=collar
        )
        cp = cp_word_error_rate(reference_segments, hypothesis_segments)
    return WordErrors(*(Edits(rate.insertions, rate.deletions, rate.substitutions) for rate in (tcp, cp)))


def orc_errors(reference: Sequence[Turn], hypothesis: Sequence[Turn], collar: Decimal) -> int:
    """Each side must have a word."""
    from meeteval.wer.wer.time_constrained_orc import time_constrained_orc_wer

    with quiet():
        return time_constrained_orc_wer(
            segments(with_words(reference)), segments(with_words(hypothesis)), collar=collar
        ).errors


def segments(turns: Sequence[Turn]) -> Any:
    from meeteval.io import SegLST

    return SegLST(
        [
            {"speaker": turn.speaker, "start_time": turn.begin, "end_time": turn.end, "words": turn.text}
            for turn in turns
        ]
    )


@contextmanager
def quiet() -> Iterator[None]:
    """MeetEval logs advice about valid input, and makes an unconfigured root logger print to the terminal."""
    adviser, root, sink = logging.getLogger("preprocess"), logging.getLogger(), logging.NullHandler()
    was_disabled, adviser.disabled = adviser.disabled, True
    root.addHandler(sink)
    try:
        yield
    finally:
        root.removeHandler(sink)
        adviser.disabled = was_disabled
