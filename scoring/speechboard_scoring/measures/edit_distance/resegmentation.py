"""Cutting one long hypothesis into the segments of its reference, for the fewest word errors.

Many cuts are equally good, and the choice among them moves BLEU. So ties are broken as mweralign breaks them.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from speechboard_scoring.measures.edit_distance.plain import align

_WORD = re.compile(r"\S+", re.ASCII)
_CHARACTER = re.compile(r"[A-Za-z0-9]+|\S")  # Latin words and numbers stay whole.
# A longer text is aligned in windows, each of which ends in a run of right words if it can.
_WINDOW, _ANCHOR = 3000, 5


def resegment(hypothesis: str, references: Sequence[str], *, by_character: bool) -> list[str]:
    """Returns a piece of the hypothesis for each reference. The case of ASCII letters is ignored in finding the cuts.

    >>> resegment("Good day. How are we?", ["Good morning.", "how are you?"], by_character=False)
    ['Good day.', 'How are we?']
    """
    token = _CHARACTER if by_character else _WORD
    segments = [token.findall(_lowered(reference)) for reference in references]
    found = list(token.finditer(_lowered(hypothesis)))
    wanted, given = [word for words in segments for word in words], [each[0] for each in found]

    places: list[int] = []
    for (top, left), (bottom, right) in pairwise(_corners(wanted, given)):
        places += [left + place for place in _places(wanted[top:bottom], given[left:right])]
    places.append(len(given))
    cuts = [0, *(places[count] for count in accumulate(map(len, segments[:-1]))), len(given)]
    starts = [each.start() for each in found] + [len(hypothesis)]
    return [hypothesis[starts[first] : starts[last]].strip() for first, last in pairwise(cuts)]


def _lowered(text: str) -> str:
    """mweralign lowers bytes, which leaves all but ASCII as it is."""
    return text.encode().lower().decode()


def _corners(wanted: Sequence[str], given: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yields the corners of the windows, which lie on an alignment with the fewest errors."""
    yield 0, 0
    if max(len(wanted), len(given)) > 2 * _WINDOW:
        row = column = steps = right = 0
        for step in align(wanted, given):
            row, column = row + (step.kind != "insertion"), column + (step.kind != "deletion")
            steps, right = steps + 1, right + 1 if step.kind == "correct" else 0
            if steps > _WINDOW and (right >= _ANCHOR or steps > 2 * _WINDOW):
                yield row, column
                steps = 0
    yield len(wanted), len(given)


def _places(wanted: Sequence[str], given: Sequence[str]) -> list[int]:
    """Returns, for each word of the reference, how many of the hypothesis come before it.

    This is Myers' bit-parallel edit distance, with a bit for each word of the reference. RapidFuzz has it too, but
    does not let a caller choose among ties. Going back, a deletion is preferred, and then an insertion.
    """
    masks: dict[str, int] = {}
    for row, word in enumerate(wanted):
        masks[word] = masks.get(word, 0) | 1 << row
    ones = (1 << len(wanted)) - 1
    # Each column has the cells that cost one more than the cell above, and those that cost one more than the left.
    deletions, insertions, falls = [ones], [0], 0
    for word in given:
        rises, reached = deletions[-1], masks.get(word, 0) | falls
        free = (((reached & rises) + rises) ^ rises | reached) & ones
        insertions.append(falls | ones ^ (free | rises))
        more, less = (insertions[-1] << 1 | 1) & ones, (free & rises) << 1 & ones
        deletions.append(less | ones ^ (free | more))
        falls = more & free

    places, column = [0] * len(wanted), len(given)
    for row in reversed(range(len(wanted))):
        while not deletions[column] >> row & 1:
            is_paired = not insertions[column] >> row & 1
            column -= 1
            if is_paired:
                break
        places[row] = column
    return places
