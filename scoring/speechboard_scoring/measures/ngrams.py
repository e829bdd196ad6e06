"""How many n-grams each hypothesis has in common with its reference, for BLEU and chrF."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Counts = NDArray[np.int64]
# This gives a number for each symbol of some texts in a row, and how many symbols each text has.
Symbols = Callable[[Sequence[str]], tuple[Counts, Counts]]

SEGMENTS_AT_ONCE = 256  # A batch of this size stays in the processor's cache.


def characters(texts: Sequence[str]) -> tuple[Counts, Counts]:
    texts = ["".join(text.split()) for text in texts]
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
    return codes.astype(np.int64), np.array(list(map(len, texts)), np.int64)


def words(texts: Sequence[str]) -> tuple[Counts, Counts]:
    numbers: dict[str, int] = {}
    split = [text.split() for text in texts]
    codes = [numbers.setdefault(word, len(numbers)) for text in split for word in text]
    return np.array(codes, np.int64), np.array(list(map(len, split)), np.int64)


def ngram_counts(
    references: Sequence[str], hypotheses: Sequence[str], symbols: Symbols, orders: int
) -> tuple[Counts, Counts, Counts]:
    """Counts the n-grams of the reference, the hypothesis and both, in a row a segment and a column an order.

    >>> [each.tolist() for each in ngram_counts(["a b a b"], ["a b a"], words, 2)]
    [[[4, 3]], [[3, 2]], [[3, 2]]]
    """
    batches = []
    for first in range(0, len(references), SEGMENTS_AT_ONCE):
        own = slice(first, first + SEGMENTS_AT_ONCE)
        batches.append(_count(*symbols([*references[own], *hypotheses[own]]), orders))
    wanted, given, matched = np.concatenate(batches, axis=1)
    return wanted, given, matched


def _count(codes: Counts, lengths: Counts, orders: int) -> Counts:
    """`lengths` has those of the references, and then those of their hypotheses."""
    segments, base = len(lengths) // 2, codes.max(initial=0) + 1
    texts = np.arange(len(lengths)).repeat(lengths)
    places, ends = np.arange(len(codes)), lengths.cumsum()[texts]
    # An n-gram's number comes from that of its first n - 1 symbols. The first comes from its segment.
    grams = texts % segments
    matched = np.zeros((segments, orders), np.int64)
    for order in range(orders):
        fits = places + order < ends[places]
        places = places[fits]
        grams, distinct = pd.factorize(grams[fits] * base + codes[places + order])
        owners = texts[places]
        wanted = np.bincount(grams[owners < segments], minlength=len(distinct))
        given = np.bincount(grams[owners >= segments], minlength=len(distinct))
        segment_of = np.zeros(len(distinct), np.int64)
        segment_of[grams] = owners % segments
        matched[:, order] = np.bincount(segment_of, np.minimum(wanted, given), segments)
    totals = np.maximum(lengths[:, None] - np.arange(orders), 0)
    return np.array([totals[:segments], totals[segments:], matched])
