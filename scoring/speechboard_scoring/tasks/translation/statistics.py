"""A row of n-gram counts for each segment, and the metrics that sum them."""

from collections.abc import Mapping, Sequence

import pandas as pd

from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.isolated import comet
from speechboard_scoring.measures.bleu import corpus_bleu, plain_bleu_columns
from speechboard_scoring.measures.chrf import chrf_columns, corpus_chrf
from speechboard_scoring.measures.edit_distance.resegmentation import resegment
from speechboard_scoring.messages import Message
from speechboard_scoring.reporting import truncated_hypothesis
from speechboard_scoring.statistics.metrics import Metric, Staged, mean
from speechboard_scoring.system.parallel import forked_map
from speechboard_scoring.tasks.translation.options import TranslationOptions
from speechboard_scoring.tasks.translation.reading import ALL_TALKS, Reference, Segment

CHARACTERS_WORTH_FORKING = 100_000

METRICS = (
    Metric(
        "chrf", "chrF", Message("The F-score of character n-grams, with case and punctuation."), Staged(corpus_chrf)
    ),
    Metric("bleu", "BLEU", Message("Corpus BLEU, with case and punctuation."), corpus_bleu("bleu")),
    *(
        Metric(
            key,
            key.upper().replace("_", "-"),
            Message("A model's mean score, given the source text and the reference.")
            if with_reference
            else Message("A model's mean score, given the source text alone."),
            mean(key),
            decimals=3,
        )
        for key, _, with_reference in comet.METRICS
    ),
)


def statistics(
    reference: Reference, answers: Mapping[str, str], options: TranslationOptions, hooks: Hooks
) -> pd.DataFrame:
    if reference.by_talk:
        answers = _by_segment(reference.segments, answers, options)
    ids, segments = list(reference.segments), list(reference.segments.values())
    texts, hypotheses = [segment.text for segment in segments], [answers.get(item, "") for item in ids]
    wording = {
        "item": ids,
        "group": [segment.talk or item for item, segment in zip(ids, segments, strict=True)],
        "talk": [segment.talk for segment in segments],
        "source": [segment.source for segment in segments],
        "reference": texts,
        "hypothesis": list(map(truncated_hypothesis, hypotheses, texts)),
    }
    counts = chrf_columns(texts, hypotheses) | plain_bleu_columns(texts, hypotheses, options.bleu_tokenizer)
    scores = {
        key: _comet_scores(segments, hypotheses, options.models[role], key, with_reference, hooks)
        for key, role, with_reference in comet.METRICS
        if role in options.models
    }
    return pd.DataFrame(wording, dtype=object).join(pd.DataFrame(counts)).assign(**scores)


def _by_segment(
    segments: Mapping[str, Segment], talks: Mapping[str, str], options: TranslationOptions
) -> dict[str, str]:
    ids_of: dict[str | None, list[str]] = {ALL_TALKS: list(segments)}
    for item, segment in segments.items():
        ids_of.setdefault(segment.talk, []).append(item)

    def cut(talk: str) -> dict[str, str]:
        references = [segments[item].text for item in ids_of[talk]]
        pieces = resegment(talks[talk], references, by_character=options.cuts_by_character)
        return dict(zip(ids_of[talk], pieces, strict=True))

    # A worker that has models loaded must not fork.
    is_large = sum(map(len, talks.values())) > CHARACTERS_WORTH_FORKING and not options.models
    with forked_map(cut, list(talks), in_parallel=is_large) as cuts:
        return {item: piece for pieces in cuts for item, piece in pieces.items()}


def _comet_scores(
    segments: Sequence[Segment], hypotheses: Sequence[str], model: str, key: str, with_reference: bool, hooks: Hooks
) -> list[float]:
    """An empty translation gets 0, where a model might give it more than a poor one."""
    samples = [
        {"src": segment.source or "", "mt": text} | ({"ref": segment.text} if with_reference else {})
        for segment, text in zip(segments, hypotheses, strict=True)
        if text
    ]
    scores = iter(comet.score(samples, model, key, hooks))
    return [next(scores) if text else 0.0 for text in hypotheses]
