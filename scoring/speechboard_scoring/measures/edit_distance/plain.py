"""Word and character errors between two texts, with no speakers or times."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Literal, NamedTuple

from rapidfuzz.distance import Editops, Levenshtein

from speechboard_scoring.measures.edit_distance.edits import Edits

LONG = 2000  # Only from this many tokens on is it worth preparing a comparison.
_MAX_BAND_SHARE = 0.25


class Step(NamedTuple):
    kind: Literal["correct", "substitution", "deletion", "insertion"]
    reference: str  # It is empty for an insertion.
    hypothesis: str  # It is empty for a deletion.


def word_edits(reference: Sequence[str], hypothesis: Sequence[str]) -> Edits:
    """
    >>> word_edits("a b c".split(), "x b c d".split())
    Edits(insertions=1, deletions=0, substitutions=1)
    """
    kinds = [step[0] for step in _editops(reference, hypothesis).as_list()]
    return Edits(kinds.count("insert"), kinds.count("delete"), kinds.count("replace"))


def character_errors(reference: str, hypothesis: str, word_error_rate: float) -> int:
    hint = _hint(word_error_rate, len(reference)) if len(reference) > LONG else None
    return Levenshtein.distance(reference, hypothesis, score_hint=hint)


def align(reference: Sequence[str], hypothesis: Sequence[str]) -> Iterator[Step]:
    """Yields the alignment whose errors `word_edits` counts."""
    for block in _editops(reference, hypothesis).as_opcodes():
        wanted, given = reference[block.src_start : block.src_end], hypothesis[block.dest_start : block.dest_end]
        if block.tag == "delete":
            yield from (Step("deletion", word, "") for word in wanted)
        elif block.tag == "insert":
            yield from (Step("insertion", "", word) for word in given)
        else:
            for one, other in zip(wanted, given, strict=True):
                yield Step("correct" if block.tag == "equal" else "substitution", one, other)


def _editops(reference: Sequence[str], hypothesis: Sequence[str]) -> Editops:
    if len(reference) <= LONG:
        return Levenshtein.editops(reference, hypothesis)
    # RapidFuzz is quickest with codes below 256, so the commonest words get those.
    codes = {word: code for code, (word, _) in enumerate(Counter(chain(reference, hypothesis)).most_common())}
    wanted, given = ([codes[word] for word in side] for side in (reference, hypothesis))
    # The share of runs of three words that are lost tells the error rate roughly.
    triples = set(pairwise(pairwise(wanted)))
    lost = len(triples.difference(pairwise(pairwise(given)))) / len(triples)
    return Levenshtein.editops(wanted, given, score_hint=_hint(1 - (1 - lost) ** (1 / 3), len(reference)))


def _hint(error_rate: float, length: int) -> int | None:
    """With a hint, only a band of the table is filled, and widened as needed. For unrelated texts that costs more."""
    return int(error_rate * length) if error_rate < _MAX_BAND_SHARE else None
