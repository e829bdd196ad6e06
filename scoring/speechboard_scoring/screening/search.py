"""Searching the texts of a data file for the answers of references."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from speechboard_scoring.answers import ClipAnswer, LabelAnswer, ReferenceAnswer, TextAnswer, TurnAnswer
from speechboard_scoring.files import File
from speechboard_scoring.screening.blocks import Block
from speechboard_scoring.screening.contents import NAMES_KEPT, Coverage, read_contents
from speechboard_scoring.screening.labels import LabelSearch
from speechboard_scoring.screening.sentences import SentenceSearch, Words, is_sentence
from speechboard_scoring.screening.turns import TurnSearch

# Training data shares some sentences with any test set, and more with a large one.
MIN_FOUND, MIN_SHARE, SHARE_OF_SMALL = 10, 0.01, 1 / 3
MAX_REPEATS = 2  # A text that more items have, such as a command, is a label.
RUN_WORDS = 12


@dataclass(frozen=True)
class Match:
    """Counts the answers of one reference that a data file holds."""

    found: int = 0
    total: int = 0
    places: Sequence[str] = ()  # These files hold the most.
    is_whole: bool = False
    is_times_alone: bool = False  # Most of the turns that were found lack their words or speakers.

    @property
    def is_notable(self) -> bool:
        enough = min(max(MIN_FOUND, MIN_SHARE * self.total), SHARE_OF_SMALL * self.total)
        return self.found > 0 and self.found >= enough


def search(
    path: Path, name: str, references: Mapping[str, Sequence[Sequence[ReferenceAnswer]]], scratch: Path
) -> tuple[dict[str, Match], Coverage]:
    """A reference comes as one or more readings of its answers, and its match is the closest of theirs."""
    searches = {key: [_Search(answers) for answers in readings] for key, readings in references.items()}
    every = [each for own in searches.values() for each in own]

    def read(name: str, texts: Iterable[str]) -> None:
        try:
            for block in map(Block, texts):
                for each in every:
                    each.read(block)
        finally:  # What was found before a fault still counts.
            for each in every:
                each.end_file(name)

    def read_media(name: str, chunks: Iterable[bytes]) -> None:
        digest = hashlib.sha256()
        for chunk in chunks:
            digest.update(chunk)
        for each in every:
            each.read_clip(name, digest.hexdigest())

    # Hashing takes a second for each gigabyte, which only a reference of clips is worth.
    has_clips = any(each.clips for each in every)
    coverage = read_contents(File(name, path), read, scratch, read_media if has_clips else None)
    matches = {key: [each.match(name) for each in own] for key, own in searches.items()}
    return {key: max(own, key=_closeness, default=Match()) for key, own in matches.items()}, coverage


def _closeness(match: Match) -> tuple[bool, bool, int]:
    return match.is_whole, match.is_notable, match.found


class _Search:
    """Each answer has a number, and goes to the searches that suit it."""

    def __init__(self, answers: Sequence[ReferenceAnswer]) -> None:
        texts = {number: each for number, each in enumerate(answers) if isinstance(each, TextAnswer | TurnAnswer)}
        words = {number: tuple(Block(each.text).words) for number, each in texts.items()}
        repeats = Counter(words.values())
        sentences = {number: own for number, own in words.items() if is_sentence(own) and repeats[own] <= MAX_REPEATS}
        turns = {number: each for number, each in texts.items() if isinstance(each, TurnAnswer)}
        short = {
            number: each
            for number, each in texts.items()
            if isinstance(each, TextAnswer) and words[number] and number not in sentences
        }
        labels = {number: each for number, each in enumerate(answers) if isinstance(each, LabelAnswer)}
        labels |= _as_labels(short, words)
        self.clips = {each.sha256: number for number, each in enumerate(answers) if isinstance(each, ClipAnswer)}
        self._total = len(labels) + len(sentences.keys() | turns.keys()) + len(self.clips)
        self._sentence_numbers = set(sentences)
        self._sentences = SentenceSearch(_runs_of_short_turns(turns, words) | sentences)
        self._labels, self._turns = LabelSearch(labels), TurnSearch(turns)
        self._revealed: set[int] = set()
        self._found: set[int] = set()  # This also has the turns of which only the times were found.
        self._places: Counter[str] = Counter()

    def read(self, block: Block) -> None:
        for each in (self._sentences, self._labels, self._turns):
            each.read(block)

    def read_clip(self, name: str, sha256: str) -> None:
        if sha256 in self.clips:
            self._revealed.add(self.clips[sha256])
            self._places[name] += 1

    def end_file(self, name: str) -> None:
        revealed = self._sentences.end_file() | self._labels.end_file()
        self._revealed |= revealed
        if new := (revealed | self._turns.end_file()) - self._found:
            self._found |= new
            self._places[name] += len(new)

    def match(self, name: str) -> Match:
        revealed = self._revealed | self._labels.across_files() | self._turns.with_text
        found = len(revealed | self._found)
        # Plain lines have no ids, so the "yes" and "no" among their sentences cannot be found.
        are_most = len(self._sentence_numbers) >= max(MIN_FOUND, self._total / 2)
        has_sentences = are_most and self._sentence_numbers <= revealed
        has_clips = bool(self.clips) and revealed.issuperset(self.clips.values())
        return Match(
            found,
            self._total,
            [place for place, _ in self._places.most_common(NAMES_KEPT)] or [name] * bool(found),
            is_whole=found > 0 and (len(revealed) == self._total or has_sentences or has_clips),
            is_times_alone=2 * len(revealed) < found,
        )


def _runs_of_short_turns(turns: Iterable[int], words: Mapping[int, Words]) -> dict[int, Words]:
    """A transcript may have a turn for each word. Turns that follow each other are then found together."""
    runs: dict[int, Words] = {}
    run: list[int] = []
    for number in turns:
        run = [] if is_sentence(words[number]) or not words[number] else [*run, number]
        joined = tuple(word for each in run for word in words[each])
        if len(joined) >= RUN_WORDS:
            # Speakers' names, and a "yes" that is said again and again, have few distinct words.
            runs |= dict.fromkeys(run, joined) if 2 * len(set(joined)) > len(joined) else {}
            run = []
    return runs


def _as_labels(texts: Mapping[int, TextAnswer], words: Mapping[int, Words]) -> dict[int, LabelAnswer]:
    """Each distinct text of a field is one of its classes."""
    classes: dict[Words, int] = {}
    spellings: dict[str, dict[str, int]] = defaultdict(dict)
    for number, answer in texts.items():
        spellings[answer.field][answer.text] = classes.setdefault(words[number], len(classes))
    codes = {field: {field: own} for field, own in spellings.items()}
    return {
        number: LabelAnswer((answer.item,), classes[words[number]], codes[answer.field])
        for number, answer in texts.items()
    }
