"""BLEU from n-gram counts by item, so that any weighting of the items can be scored."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from speechboard_scoring.measures.languages import is_chinese, is_unspaced
from speechboard_scoring.measures.ngrams import Counts, ngram_counts, words
from speechboard_scoring.measures.normalizers.steb import normalize
from speechboard_scoring.statistics.metrics import Aggregation, Floats, undefined

ORDERS = 4

_COUNTS = ("reference_length", *(f"{kind}_{n}" for kind in ("matched", "ngrams") for n in range(1, ORDERS + 1)))


def bleu_columns(
    name: str, texts: Sequence[str | None], translations: Sequence[str | None], language: str
) -> dict[str, list[float | None]]:
    """Returns sentence BLEU under `name`, and its counts. An item with no reference translation has neither."""
    from sacrebleu.metrics import BLEU

    metric = BLEU(tokenize=tokenizer_for(language), effective_order=True)
    rows: list[Sequence[float | None]] = []
    for text, translation in zip(texts, translations, strict=True):
        if wanted := normalize(translation or "", language, for_bleu=True):
            result = metric.sentence_score(normalize(text or "", language, for_bleu=True), [wanted])
            rows.append([result.score, result.ref_len, *result.counts, *result.totals])
        else:
            rows.append([None, *[0] * len(_COUNTS)])
    return {column: [row[index] for row in rows] for index, column in enumerate([name, *count_columns(name)])}


def plain_bleu_columns(references: Sequence[str], hypotheses: Sequence[str], tokenizer: str) -> dict[str, Counts]:
    """Returns the counts for `corpus_bleu("bleu")`, of the texts as they stand."""
    from sacrebleu.metrics import BLEU

    tokenize = BLEU(tokenize=tokenizer).tokenizer
    wanted, given, matched = ngram_counts(
        references, hypotheses, lambda texts: words([tokenize(text.rstrip()) for text in texts]), ORDERS
    )
    return dict(zip(count_columns("bleu"), np.hstack([wanted[:, :1], matched, given]).T, strict=True))


def tokenizer_for(language: str) -> str:
    if is_chinese(language):
        return "zh"
    return "char" if is_unspaced(language) else "13a"


def count_columns(name: str) -> list[str]:
    return [f"{name}_{count}" for count in _COUNTS]


def corpus_bleu(name: str) -> Aggregation:
    """Returns sacrebleu's corpus score with its default smoothing, for all weightings at once."""

    def aggregate(table: pd.DataFrame, weights: Floats) -> Floats:
        if count_columns(name)[0] not in table:
            return undefined(weights)
        sums = weights @ table[count_columns(name)].to_numpy(float)
        wanted, matched, ngrams = sums[:, 0], sums[:, 1 : 1 + ORDERS], sums[:, 1 + ORDERS :]
        # The first order without a match counts half a match, the next a quarter, and so on.
        smoothed = np.where(matched > 0, matched, 0.5 ** np.cumsum(matched == 0, axis=1))
        with np.errstate(all="ignore"):
            brevity = np.minimum(0, 1 - wanted / ngrams[:, 0])
            score = 100 * np.exp(brevity + np.log(smoothed / ngrams).mean(axis=1))
        score = np.where(matched.any(axis=1) & ngrams.all(axis=1), score, 0.0)
        return np.where(wanted > 0, score, np.nan)

    return aggregate
