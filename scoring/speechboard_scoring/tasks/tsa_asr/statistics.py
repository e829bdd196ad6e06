"""A row of counts for each session, and the metrics that sum them."""

from collections.abc import Sequence
from decimal import Decimal

from speechboard_scoring.formats.times import Span
from speechboard_scoring.measures.der import der_metric, overlap_band, stretches
from speechboard_scoring.measures.edit_distance import engine_fast, engine_meeteval
from speechboard_scoring.measures.edit_distance.edits import Edits, WordErrors
from speechboard_scoring.measures.speech import speech_of, ticks
from speechboard_scoring.measures.turns import Turn, count_words, turns_in_regions
from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.metrics import Metric, ratio

_DESCRIPTIONS = {
    "word": {
        "tcpwer": Message(
            "Word errors per reference word; a word counts only with the right speaker and at the right time."
        ),
        "cpwer": Message("Word errors per reference word; a word counts only with the right speaker, at any time."),
        "tcorcwer": Message(
            "Word errors per reference word; a word counts at the right time, whoever is said to have spoken it."
        ),
    },
    "character": {
        "tcpwer": Message(
            "Character errors per reference character; a character counts only with the right speaker and at the "
            "right time."
        ),
        "cpwer": Message(
            "Character errors per reference character; a character counts only with the right speaker, at any time."
        ),
        "tcorcwer": Message(
            "Character errors per reference character; a character counts at the right time, whoever is said to have "
            "spoken it."
        ),
    },
}


def session_row(
    session: str,
    reference: Sequence[Turn],
    hypothesis: Sequence[Turn],
    *,
    engine: str,
    collar: Decimal,
    der_collar: Decimal,
    regions: Sequence[Span] | None = None,
    orc: bool = False,
) -> dict[str, object]:
    speech, scored = speech_of(reference), None if regions is None else ticks(regions)
    time = stretches(speech, speech_of(hypothesis), float(der_collar), scored).time
    if scored is not None:
        speech = speech.cut_to(scored)

    reference, hypothesis = turns_in_regions(reference, regions), turns_in_regions(hypothesis, regions)
    words, hypothesis_words = count_words(reference), count_words(hypothesis)
    if words and hypothesis_words:
        errors = (engine_meeteval if engine == "meeteval" else engine_fast).word_errors(reference, hypothesis, collar)
    else:
        unaligned = Edits(insertions=hypothesis_words, deletions=words, substitutions=0)
        errors = WordErrors(tcp=unaligned, cp=unaligned)

    row: dict[str, object] = {
        "item": session,
        "group": session,
        "session": session,
        "speakers": len(speech.names),
        "overlap": overlap_band(speech),
        "words": words,
    }
    for metric, edits in (("tcpwer", errors.tcp), ("cpwer", errors.cp)):
        row[f"{metric}_errors"] = sum(edits)
        row |= {f"{metric}_{kind}": count for kind, count in edits._asdict().items()}
    if orc:
        row["tcorcwer_errors"] = (
            engine_meeteval.orc_errors(reference, hypothesis, collar) if words and hypothesis_words else sum(errors.tcp)
        )
    return row | {f"der_{kind}": seconds for kind, seconds in time._asdict().items()}


def metrics_by(unit: str) -> tuple[Metric, ...]:
    rate = f"{unit[0].upper()}ER"

    def error_rate(key: str, label: str) -> Metric:
        description = _DESCRIPTIONS[unit][key]
        return Metric(key, label + rate, description, ratio(f"{key}_errors", "words"), "lower", percent=True)

    return error_rate("tcpwer", "tcp"), error_rate("cpwer", "cp"), der_metric(), error_rate("tcorcwer", "tcORC-")
