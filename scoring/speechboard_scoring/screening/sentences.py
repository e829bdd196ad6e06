"""Finding texts that are too long to occur by chance, wherever they stand."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress, count

from speechboard_scoring.screening.blocks import Block

MIN_WORDS = 4
MIN_BYTES = 20  # In UTF-8 this is about five English words or seven Chinese characters.
PASSAGE_WORDS = 24  # A longer text is cut into passages, so that one corrected word does not hide it.

Words = tuple[str, ...]


def is_sentence(words: Words) -> bool:
    return len(words) >= MIN_WORDS and len("".join(words).encode()) >= MIN_BYTES


class SentenceSearch:
    """Words that no answer has are passed over, such as the keys, times and tags between those of a copy."""

    def __init__(self, sentences: Mapping[int, Words]) -> None:
        self._passages: dict[Words, list[int]] = {}  # A passage maps to its answers until it is found.
        self._lengths: dict[Words, set[int]] = {}  # The first words of passages map to their lengths.
        self._lacking: Counter[int] = Counter()
        for answer, words in sentences.items():
            passages = _passages(words)
            self._lacking[answer] = len(passages) // 2 + 1
            for passage in passages:
                self._passages.setdefault(passage, []).append(answer)
                self._lengths.setdefault(passage[:MIN_WORDS], set()).add(len(passage))
        self._vocabulary = set().union(*sentences.values())
        self._tail: Words = ()
        self._found: set[int] = set()

    def read(self, block: Block) -> None:
        if not self._passages:
            return
        words = (*self._tail, *filter(self._vocabulary.__contains__, block.words))
        starts = zip(*(words[shift:] for shift in range(MIN_WORDS)), strict=False)
        for at in compress(count(), map(self._lengths.__contains__, starts)):
            for length in self._lengths[words[at : at + MIN_WORDS]]:
                for answer in self._passages.pop(words[at : at + length], ()):
                    self._lacking[answer] -= 1
                    if not self._lacking[answer]:
                        self._found.add(answer)
        self._tail = words[-PASSAGE_WORDS:]

    def end_file(self) -> set[int]:
        found, self._found, self._tail = self._found, set(), ()
        return found


def _passages(words: Words) -> Sequence[Words]:
    parts = -(-len(words) // PASSAGE_WORDS)
    return [words[part * len(words) // parts : (part + 1) * len(words) // parts] for part in range(parts)]
