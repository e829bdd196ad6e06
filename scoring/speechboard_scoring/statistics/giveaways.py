"""Whether the ids that teams are given, or their order, tell the answers.

A clue is a number that anyone can compute from the ids. It tells if some threshold on it parts one label from the rest.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.findings import quote

SAMPLE = 2000  # So many items of each label are tested, which bounds the time.
MIN_GAP = 0.2  # The shares of the two labels that pass a threshold must differ by this.
# By the Kolmogorov-Smirnov bound, chance gives this much evidence to about one clue in 100,000.
MIN_EVIDENCE = 6
WORDS_TRIED = 50
CLASSES_TRIED = 20

_WORD = re.compile(r"\d+|[^\W\d_]+")


class Clue(NamedTuple):
    how: str  # This is a sentence for the organizer.
    ours: Sequence[float]  # These are the values for the items of one label.
    others: Sequence[float]

    @property
    def tells(self) -> bool:
        ours, others = np.sort(self.ours), np.sort(self.others)
        if not (len(ours) and len(others)):
            return False
        steps = np.union1d(ours, others)
        gaps = ours.searchsorted(steps, "right") / len(ours) - others.searchsorted(steps, "right") / len(others)
        gap, size = np.abs(gaps).max(), len(ours) * len(others) / (len(ours) + len(others))
        return bool(gap >= MIN_GAP and size * gap**2 >= MIN_EVIDENCE)


def words_of(text: str) -> list[str]:
    """
    >>> words_of("enrol/ID01-a.wav")
    ['enrol', 'id', '01', 'a', 'wav']
    """
    return _WORD.findall(text.casefold())


def sample_of(places: Sequence[int]) -> list[int]:
    """One reference always gives the same sample. Every nth item would not do, as it could follow the labels."""
    return np.random.default_rng(0).permutation(places)[:SAMPLE].tolist()


def ranks_of(ids: Sequence[str]) -> dict[str, int]:
    """Orders ids as a person would, with t9 before t10."""

    def padded(text: str) -> str:
        return re.sub(r"\d+", lambda number: number[0].zfill(20), text)

    return {each: rank for rank, each in enumerate(sorted(set(ids), key=lambda each: (padded(each), each)))}


def clues_in_ids(ours: Sequence[str], others: Sequence[str]) -> Iterator[Clue]:
    """Yields clues from the words and the order of the ids of two labels. No id may stand twice on one side."""
    words = [[set(words_of(each)) for each in side] for side in (ours, others)]
    counts = Counter(word for side in words for each in side for word in sorted(each))
    for word, _ in counts.most_common(WORDS_TRIED):
        how = Message("Whether an id holds {word} goes with the answer.", word=quote(word))
        yield Clue(how, *([word in each for each in side] for side in words))
    ranks = ranks_of([*ours, *others])
    how = Message("The ids are numbered or named in the order of the answers.")
    yield Clue(how, *([ranks[each] for each in side] for side in (ours, others)))


def how_ids_tell_labels(ids: Sequence[str], labels: Sequence[Hashable], tried: Sequence[Hashable] = ()) -> str | None:
    """The items have one of a few labels each, and are in the order in which teams see them."""
    for label in tried or dict.fromkeys(labels):
        ours = sample_of([place for place, each in enumerate(labels) if each == label])
        others = sample_of([place for place, each in enumerate(labels) if each != label])
        clues = [
            *clues_in_ids([ids[place] for place in ours], [ids[place] for place in others]),
            Clue(Message("The example file lists the items in the order of the answers."), ours, others),
        ]
        if clue := next((clue for clue in clues if clue.tells), None):
            return clue.how
    return None


def how_ids_tell_classes(ids: Sequence[str], labels: NDArray[Any]) -> str | None:
    """Teams see the ids sorted. Of many classes, only the commonest have enough items to tell."""
    order = sorted(range(len(ids)), key=ids.__getitem__)
    in_order = labels[order].tolist()
    commonest = [label for label, _ in Counter(in_order).most_common(CLASSES_TRIED)]
    return how_ids_tell_labels([ids[place] for place in order], in_order, commonest)


def how_ids_spell_texts(ids: Sequence[str], texts: Sequence[str]) -> str | None:
    """Ids do so in collections of spoken commands, whose files lie in a folder for each word."""
    places = sample_of(range(len(ids)))
    spelled = [place for place in places if set() < set(words_of(texts[place])) <= set(words_of(ids[place]))]
    if len(spelled) < max(MIN_EVIDENCE, MIN_GAP * len(places)):
        return None
    return Message("Ids such as {example} hold the words of their transcript.", example=quote(ids[min(spelled)]))


def with_advice(how_ids_tell: str | None) -> str | None:
    return how_ids_tell and sentences(how_ids_tell, Message("Give the recordings random ids."))
