"""Cutting one long hypothesis into the segments of its reference, for the fewest word errors."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from rapidfuzz.distance import Levenshtein

from speechboard_scoring.measures.edit_distance.plain import align

_WORD = re.compile(r"\S+")
_CHARACTER = re.compile(r"[A-Za-z0-9]+|\S")  # Latin words and numbers stay whole.
_REACH = 8  # words
_SENTENCE_ENDS = tuple(".?!。？！")


def resegment(hypothesis: str, references: Sequence[str], *, by_character: bool) -> list[str]:
    """Returns a piece of the hypothesis for each reference. Letter case is ignored in finding the cuts.

    >>> resegment("Good day. Well, how are you?", ["Good morning.", "How are you?"], by_character=False)
    ['Good day.', 'Well, how are you?']
    """
    token = _CHARACTER if by_character else _WORD
    wanted = [[word.lower() for word in token.findall(reference)] for reference in references]
    spans = [found.span() for found in token.finditer(hypothesis)]
    given = [hypothesis[start:end].lower() for start, end in spans]

    # The place in the hypothesis of each word of the reference, and of its end.
    places, place = [], 0
    for step in align([word for words in wanted for word in words], given):
        if step.kind != "insertion":
            places.append(place)
        place += step.kind != "deletion"
    places.append(place)
    cuts = [0, *(places[count] for count in accumulate(map(len, wanted[:-1]))), len(given)]
    for index in range(1, len(wanted)):
        first, cut, last = cuts[index - 1 : index + 2]
        cuts[index] = first + _better_cut(given[first:last], cut - first, wanted[index - 1], wanted[index])
    starts = [start for start, _ in spans] + [len(hypothesis)]
    return [hypothesis[starts[first] : starts[last]].strip() for first, last in pairwise(cuts)]


def _better_cut(words: Sequence[str], cut: int, before: Sequence[str], after: Sequence[str]) -> int:
    """Among wrong words many cuts are equally good. The nearest of them that ends a sentence is taken."""

    def errors(place: int) -> int:
        return Levenshtein.distance(before, words[:place]) + Levenshtein.distance(after, words[place:])

    near = range(max(1, cut - _REACH), min(len(words), cut + _REACH) + 1)
    ends = sorted(
        (place for place in near if words[place - 1].endswith(_SENTENCE_ENDS)), key=lambda place: abs(place - cut)
    )
    return next((place for place in ends if place == cut or errors(place) == errors(cut)), cut)
