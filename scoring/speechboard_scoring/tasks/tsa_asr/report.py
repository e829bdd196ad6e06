"""Sessions worst first, and one session's timeline and aligned words."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from speechboard_scoring.measures.edit_distance.alignment import Pairing, Step, align
from speechboard_scoring.measures.turns import Turn
from speechboard_scoring.reporting import (
    ERROR_TITLES,
    TIMELINE_WIDTH,
    Report,
    clock,
    clock_ticks,
    error_kinds,
    sessions_worst_first,
    timeline_path,
)

if TYPE_CHECKING:
    import pandas as pd

LINE_WORDS = 100


@dataclass(frozen=True)
class Line:
    """About a turn's worth of aligned words."""

    pairing: Pairing
    steps: list[Step]

    @property
    def seconds(self) -> float:
        first = self.steps[0].word
        return float(first.turn.begin) if first.turn.word_count <= LINE_WORDS else first.time

    @property
    def clock(self) -> str:
        return clock(self.seconds)


def encode_turns(turns: Sequence[Turn]) -> bytes:
    return json.dumps(turns, default=str, ensure_ascii=False, check_circular=False).encode(errors="surrogatepass")


def decode_turns(content: bytes) -> list[Turn]:
    rows = json.loads(content.decode(errors="replace"))
    return [Turn(speaker, Decimal(begin), Decimal(end), text) for speaker, begin, end, text in rows]


def sessions_report(table: pd.DataFrame) -> Report:
    counts = {kind: int(table[f"tcpwer_{kind}"].sum()) for kind in ERROR_TITLES}
    data = error_kinds(counts, int(table["words"].sum()))
    return sessions_worst_first(table, table["tcpwer_errors"] / table["words"], data)


def session_report(row: Mapping[str, Any], reference: bytes, answer: bytes, collar: Decimal) -> dict[str, Any]:
    # Aligning happens while someone waits, so its cost must follow the reference and not the upload.
    if row["tcpwer_insertions"] > 2 * row["words"] + 5000:
        return {"too_long": True}
    pairings = align(decode_turns(reference), decode_turns(answer), collar)
    found = Counter(f"{step.kind}s" for pairing in pairings for step in pairing.steps)
    end = max((float(turn.end) for each in pairings for turn in each.reference + each.hypothesis), default=0) or 1
    return {
        **error_kinds({kind: found[kind] for kind in ERROR_TITLES}, row["words"]),
        "collar": float(collar),
        "lanes": [_lanes(pairing, TIMELINE_WIDTH / end) for pairing in pairings],
        "ticks": clock_ticks(end),
        "rows": sorted((line for each in pairings for line in _lines(each)), key=lambda line: line.seconds),
    }


def _lanes(pairing: Pairing, scale: float) -> dict[str, Any]:
    wrong = [step.word.time for step in pairing.steps if step.kind != "correct"]
    return {
        "pairing": pairing,
        "errors": len(wrong),
        "reference_path": timeline_path(((turn.begin, turn.end) for turn in pairing.reference), scale),
        "hypothesis_path": timeline_path(((turn.begin, turn.end) for turn in pairing.hypothesis), scale),
        "errors_path": "".join(f"M{x} 0v1" for x in sorted({round(time * scale) for time in wrong})),
    }


def _lines(pairing: Pairing) -> Iterator[Line]:
    """A line holds one reference turn, and the insertions of the hypothesis turns that reach into it."""
    steps: list[Step] = []
    reference_turn: Turn | None = None
    hypothesis_turn: Turn | None = None
    for step in pairing.steps:
        if step.reference and reference_turn:
            belongs = step.reference.turn is reference_turn
        else:
            belongs = step.hypothesis is not None and step.hypothesis.turn is hypothesis_turn
        if steps and (not belongs or len(steps) == LINE_WORDS):
            yield Line(pairing, steps)
            steps, reference_turn, hypothesis_turn = [], None, None
        steps.append(step)
        if step.reference:
            reference_turn = step.reference.turn
        if step.hypothesis:
            hypothesis_turn = step.hypothesis.turn
    yield Line(pairing, steps)
