"""Finding short answers, which tell something only beside their ids or in the order of the test set.

No format is assumed. A column is a place such as "the first letter after each id", whatever else stands between.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, partial
from itertools import compress, count, groupby

import numpy as np

from speechboard_scoring.answers import LabelAnswer
from speechboard_scoring.screening.agreement import Agreement, Numbers
from speechboard_scoring.screening.blocks import Block

TAIL_CELLS = 200  # These are read again with the next block, in which their row may end.
FEW_ROWS = 200  # Files with no more rows than this are also judged together.

Column = tuple[str, int]  # A column is the name of a code, and a place.
Codes = dict[str, dict[str, int]]


class LabelSearch:
    def __init__(self, labels: Mapping[int, LabelAnswer]) -> None:
        self._answers = list(labels)
        true = np.array([each.label for each in labels.values()], np.int64)
        words_of, spelled = cache(_id_words), cache(_spelling)
        self._ids: set[str] = set()
        self._by_key: dict[tuple[str, ...], tuple[int, ...]] = {}
        self._codes: list[Codes] = []
        shared: dict[int, Codes] = {}  # A million trials have the same codes.
        self._spellings: dict[str, set[str]] = defaultdict(set)
        for number, (ids, _, codes) in enumerate(labels.values()):
            # The key is sorted, as a copy may have its columns in any order.
            key = tuple(sorted([word for part in ids for word in words_of(part)]))
            self._ids.update(key)
            self._by_key[key] = (*self._by_key.get(key, ()), number)
            if id(codes) not in shared:
                shared[id(codes)] = {name: {spelled(text): at for text, at in codes[name].items()} for name in codes}
                for name, classes in shared[id(codes)].items():
                    self._spellings[name].update(classes)
            self._codes.append(shared[id(codes)])
        self._key_lengths = sorted({len(key) for key in self._by_key if key}, reverse=True)
        self._any_spelling = set().union(*self._spellings.values())
        self._possible = Counter(name for codes in self._codes for name in codes)
        self._new_column = partial(Agreement, true)
        self._of_file: dict[Column, Agreement] = defaultdict(self._new_column)
        self._of_all: dict[Column, Agreement] = defaultdict(self._new_column)
        self._in_order: dict[str, list[str]] = defaultdict(list)
        self._tail: list[str] = []

    def read(self, block: Block) -> None:
        if not self._answers:
            return
        spelled = list(filter(self._any_spelling.__contains__, block.joined_cells))
        for name, spellings in self._spellings.items():
            if len(self._in_order[name]) <= self._possible[name]:
                self._in_order[name] += filter(spellings.__contains__, spelled)
        has_ids = not self._ids.isdisjoint(block.cell_words)
        cells = self._tail + (list(self._split_cells(block)) if has_ids else block.joined_cells[:TAIL_CELLS])
        self._tail = (cells if has_ids else block.joined_cells)[-TAIL_CELLS:]
        if rows := list(self._rows(cells)):
            self._compare(cells, rows)

    def end_file(self) -> set[int]:
        for name, cells in self._in_order.items():
            if len(cells) == self._possible[name]:
                numbers = np.flatnonzero([name in codes for codes in self._codes])
                self._of_file[name, -1].add(*self._stated(name, numbers, cells))
        columns, self._of_file, self._tail = self._of_file, defaultdict(self._new_column), []
        self._in_order.clear()
        return self._revealed(columns)

    def across_files(self) -> set[int]:
        """With a file for each item, no one file tells more than chance."""
        return self._revealed(self._of_all)

    def _revealed(self, columns: Mapping[Column, Agreement]) -> set[int]:
        revealed = (agreement.revealed(self._possible[name]) for (name, _), agreement in columns.items())
        return {self._answers[number] for numbers in revealed for number in numbers}

    def _split_cells(self, block: Block) -> Iterator[str]:
        """Spaces split only a cell that holds an id. Elsewhere the word "a" would be taken for a letter."""
        for words, joined in zip(block.cells, block.joined_cells, strict=True):
            if len(words) == 1 or self._ids.isdisjoint(words):
                yield joined
                continue
            for is_id, group in groupby(words, self._ids.__contains__):
                run = list(group)
                yield from ["".join(run)] if not is_id and "".join(run) in self._any_spelling else run

    def _rows(self, cells: list[str]) -> Iterator[tuple[int, tuple[int, ...]]]:
        """Yields the place of each item, and its answers.

        That is the place of its middle id. An outer one may be the next row's, if neighbours have it in common.
        """
        places = list(compress(count(), map(self._ids.__contains__, cells)))
        ids, at = [cells[place] for place in places], 0
        while at < len(ids):
            for length in self._key_lengths:
                if at + length <= len(ids) and (numbers := self._by_key.get(tuple(sorted(ids[at : at + length])))):
                    yield places[at + length // 2], numbers
                    at += length - 1
                    break
            at += 1

    def _compare(self, cells: list[str], rows: list[tuple[int, tuple[int, ...]]]) -> None:
        anchors, repeats = [place for place, _ in rows], [len(own) for _, own in rows]
        numbers = np.array([number for _, own in rows for number in own])
        for name, spellings in self._spellings.items():
            places = np.flatnonzero(list(map(spellings.__contains__, cells)))
            if not len(places):
                continue
            before, after = places.searchsorted(anchors) - 1, places.searchsorted(anchors, "right")
            # A row's last label is the one before the next item, however many options come before it.
            row_end, row_start = np.append(before[1:], len(places) - 1), np.append(0, after[:-1])
            nearest = (after, after + 1, before, before - 1, row_end, row_end - 1, row_start, row_start + 1)
            for place, of_rows in enumerate(nearest):
                at = np.repeat(of_rows, repeats)
                exists = (at >= 0) & (at < len(places))
                stated = self._stated(name, numbers[exists], [cells[each] for each in places[at[exists]].tolist()])
                self._of_file[name, place].add(*stated)
                if len(rows) <= FEW_ROWS:
                    self._of_all[name, place].add(*stated)

    def _stated(self, name: str, numbers: Numbers, cells: list[str]) -> tuple[Numbers, Numbers]:
        """Returns the answers whose cell spells one of their own classes, and that class."""
        codes = map(self._codes.__getitem__, numbers.tolist())
        stated = np.array([own.get(name, {}).get(cell, -1) for own, cell in zip(codes, cells, strict=True)], np.int64)
        return numbers[stated >= 0], stated[stated >= 0]


def _id_words(text: str) -> list[str]:
    return [word for cell in Block(text).cells for word in cell]


def _spelling(text: str) -> str:
    """A comma cuts a text into cells, and the longest then stands for it."""
    return max(Block(text).joined_cells, key=len, default="")
