"""Word and character errors between two texts, with no speakers or times."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from rapidfuzz.distance import Levenshtein

from speechboard_scoring.measures.edit_distance.edits import Edits


class Step(NamedTuple):
    kind: Literal["correct", "substitution", "deletion", "insertion"]
    reference: str  # empty for an insertion
    hypothesis: str  # empty for a deletion


def word_edits(reference: Sequence[str], hypothesis: Sequence[str]) -> Edits:
    """
    >>> word_edits("a b c".split(), "x b c d".split())
    Edits(insertions=1, deletions=0, substitutions=1)
    """
    kinds = [step[0] for step in Levenshtein.editops(reference, hypothesis).as_list()]
    return Edits(kinds.count("insert"), kinds.count("delete"), kinds.count("replace"))


def align(reference: Sequence[str], hypothesis: Sequence[str]) -> Iterator[Step]:
    """Yields the alignment whose errors `word_edits` counts."""
    for block in Levenshtein.editops(reference, hypothesis).as_opcodes():
        wanted, given = reference[block.src_start : block.src_end], hypothesis[block.dest_start : block.dest_end]
        if block.tag == "delete":
            yield from (Step("deletion", word, "") for word in wanted)
        elif block.tag == "insert":
            yield from (Step("insertion", "", word) for word in given)
        else:
            for one, other in zip(wanted, given, strict=True):
                yield Step("correct" if block.tag == "equal" else "substitution", one, other)
