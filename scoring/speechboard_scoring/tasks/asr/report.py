"""The commonest confusions, and utterances worst first with their words aligned."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd

from speechboard_scoring.measures.edit_distance.plain import Step, align
from speechboard_scoring.reporting import ERROR_TITLES, Report, error_kinds, worst_first

TOP_ERRORS = 10
MAX_TOKENS_COUNTED = 400_000  # Someone waits for the page while these are counted.
LINE_TOKENS = 100

Split = Callable[[str], list[str]]


class _Lines(Mapping[int, list[list[Step]]]):
    """Maps a row's index to its alignment in lines. Only the rows of the page that is shown are ever aligned."""

    def __init__(self, table: pd.DataFrame, split: Split) -> None:
        self._table, self._split = table, split

    def __getitem__(self, index: int) -> list[list[Step]]:
        return _lines(self._table["reference"][index], self._table["hypothesis"][index], self._split)

    def __iter__(self) -> Iterator[int]:
        return iter(self._table.index)

    def __len__(self) -> int:
        return len(self._table)


def utterances_report(table: pd.DataFrame, by_character: bool) -> Report:
    size, errors = ("characters", "character_errors") if by_character else ("words", "word_errors")
    wrong = table[table[errors] > 0]
    stride = int(wrong[size].sum() + wrong[errors].sum()) // MAX_TOKENS_COUNTED + 1
    split = _characters if by_character else str.split
    data = {
        **error_kinds({kind: int(table[kind].sum()) for kind in ERROR_TITLES}, int(table["words"].sum())),
        "label": "WER",
        "by_character": by_character,
        "commonest": _commonest(wrong.iloc[::stride], split),
        "titles": ERROR_TITLES,
        "stride": stride,
        "lines": _Lines(table, split),
    }
    return Report(worst_first(wrong, wrong[errors] / wrong[size]), data=data)


def utterance_report(row: Mapping[str, Any], by_character: bool) -> dict[str, Any]:
    return {"rows": _lines(row["reference"], row["hypothesis"], _characters if by_character else str.split)}


def _commonest(rows: pd.DataFrame, split: Split) -> dict[str, list[tuple[Step, int]]]:
    pairs = zip(rows["reference"], rows["hypothesis"], strict=True)
    counts = Counter(step for one, other in pairs for step in align(split(one), split(other))).most_common()
    return {kind: [each for each in counts if f"{each[0].kind}s" == kind][:TOP_ERRORS] for kind in ERROR_TITLES}


def _lines(reference: str, hypothesis: str, split: Split) -> list[list[Step]]:
    steps = list(align(split(reference), split(hypothesis)))
    return [steps[first : first + LINE_TOKENS] for first in range(0, len(steps), LINE_TOKENS)]


def _characters(text: str) -> list[str]:
    return list(text.replace(" ", ""))
