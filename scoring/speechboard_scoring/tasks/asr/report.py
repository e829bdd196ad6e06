"""The commonest confusions, and utterances worst first with their words aligned."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd

from speechboard_scoring.measures.edit_distance.compounds import align_compounds
from speechboard_scoring.measures.edit_distance.plain import Step, align
from speechboard_scoring.reporting import ERROR_TITLES, Report, error_kinds, worst_first

TOP_ERRORS = 10
MAX_TOKENS_COUNTED = 400_000  # Someone waits for the page while these are counted.
LINE_TOKENS = 100

Aligner = Callable[[str, str], Iterator[Step]]


class _Lines(Mapping[int, list[list[Step]]]):
    """Maps a row's index to its alignment in lines. Only the rows of the page that is shown are ever aligned."""

    def __init__(self, table: pd.DataFrame, aligner: Aligner) -> None:
        self._table, self._aligner = table, aligner

    def __getitem__(self, index: int) -> list[list[Step]]:
        return _lines(self._table["reference"][index], self._table["hypothesis"][index], self._aligner)

    def __iter__(self) -> Iterator[int]:
        return iter(self._table.index)

    def __len__(self) -> int:
        return len(self._table)


def utterances_report(table: pd.DataFrame, by_character: bool, merge_compounds: bool) -> Report:
    size, errors = ("characters", "character_errors") if by_character else ("words", "word_errors")
    wrong = table[table[errors] > 0]
    stride = int(wrong[size].sum() + wrong[errors].sum()) // MAX_TOKENS_COUNTED + 1
    aligner = _aligner(by_character, merge_compounds)
    data = {
        **error_kinds({kind: int(table[kind].sum()) for kind in ERROR_TITLES}, int(table["words"].sum())),
        "label": "WER",
        "by_character": by_character,
        "commonest": _commonest(wrong.iloc[::stride], aligner),
        "titles": ERROR_TITLES,
        "stride": stride,
        "lines": _Lines(table, aligner),
    }
    return Report(worst_first(wrong, wrong[errors] / wrong[size]), data=data)


def utterance_report(row: Mapping[str, Any], by_character: bool, merge_compounds: bool) -> dict[str, Any]:
    return {"rows": _lines(row["reference"], row["hypothesis"], _aligner(by_character, merge_compounds))}


def _commonest(rows: pd.DataFrame, aligner: Aligner) -> dict[str, list[tuple[Step, int]]]:
    pairs = zip(rows["reference"], rows["hypothesis"], strict=True)
    counts = Counter(step for one, other in pairs for step in aligner(one, other)).most_common()
    return {kind: [each for each in counts if f"{each[0].kind}s" == kind][:TOP_ERRORS] for kind in ERROR_TITLES}


def _lines(reference: str, hypothesis: str, aligner: Aligner) -> list[list[Step]]:
    steps = list(aligner(reference, hypothesis))
    return [steps[first : first + LINE_TOKENS] for first in range(0, len(steps), LINE_TOKENS)]


def _aligner(by_character: bool, merge_compounds: bool) -> Aligner:
    if by_character:
        return lambda reference, hypothesis: align(list(reference.replace(" ", "")), list(hypothesis.replace(" ", "")))
    align_words = align_compounds if merge_compounds else align
    return lambda reference, hypothesis: align_words(reference.split(), hypothesis.split())
