"""A speaker's evidence cell: the clips that the judge heard, each in two prompt orders."""

from math import isnan, nan
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import from_json

from speechboard_scoring.files import parse_json
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import quote

UNSTABLE_SHARE = 0.2

_SIGNS = {"P": 1, "N": -1}
_KEYS = [(f"choice_{v}", f"prob_{v}", f"probablity_{v}", f"score_{v}_mapped") for v in ("v0", "v1")]


class Evidence(NamedTuple):
    disagreement: float | None = None  # This is the share of clips whose two choices differ.
    signed_probability: float | None = None
    stable: bool = False  # It passes the filters of the paper's notebook.


def read_evidence(cell: Any) -> Evidence:
    """Raises ValueError, in words for the user."""
    clips = _parse(cell) if isinstance(cell, str) else cell
    if clips is None or clips == []:
        return Evidence()
    if not isinstance(clips, list):
        raise ValueError(Message("it is not a list"))
    differing, first_total, second_total, signed = 0, 0.0, 0.0, []
    for clip in clips:
        if not isinstance(clip, dict):
            raise ValueError(Message("a clip is not an object"))
        first_sign, first, first_mapped = _order(clip, *_KEYS[0])
        second_sign, second, second_mapped = _order(clip, *_KEYS[1])
        differing += first_sign != second_sign
        first_total += first_mapped
        second_total += second_mapped
        if not isnan(first):
            signed.append(first if isnan(second) else (first + second) / 2)
        elif not isnan(second):
            signed.append(second)
    share = differing / len(clips)
    return Evidence(share, _mean(signed), share < UNSTABLE_SHARE and not first_total * second_total < 0)


def mapped_score(sign: int, probability: float) -> int:
    if probability >= 0.75:
        return 2 * sign
    return sign if probability >= 0.45 else 0


def _parse(cell: str) -> Any:
    """These cells are most of a file, so a parser three times as fast as ours tries first. Ours explains a fault."""
    try:
        clips = from_json(cell)
    except ValueError:
        clips = None
    if isinstance(clips, list):
        return clips
    return None if cell.lower() in ("", "nan", "na") else parse_json(cell)


def _order(clip: dict[str, Any], choice: str, name: str, old_name: str, mapped_name: str) -> tuple[int, float, float]:
    """Returns the sign of the choice, the signed probability (NaN if absent), and the mapped score."""
    try:
        sign = _SIGNS.get(clip[choice]) or _SIGNS[clip[choice].strip().upper()]
    except (KeyError, TypeError, AttributeError):
        value = quote(clip[choice]) if choice in clip else Message('"absent"')
        raise ValueError(Message('{choice} is {value}, and not "P" or "N"', choice=choice, value=value)) from None
    stated, given = clip.get(name), clip.get(mapped_name)
    if stated is None or stated == "":
        stated = clip.get(old_name)
    try:
        probability = nan if stated is None or stated == "" else float(stated)
        mapped = nan if given is None or given == "" else float(given)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(
            Message("{name} or {mapped_name} is not a number", name=name, mapped_name=mapped_name)
        ) from None
    if probability > 1:
        probability /= 100
    if probability < 0 or probability > 1:
        message = Message(
            "{name} is {stated}, which is neither a probability nor a percentage", name=name, stated=quote(stated)
        )
        raise ValueError(message)
    if isnan(mapped):
        mapped = mapped_score(sign, probability)
    return sign, sign * probability, mapped


def _mean(values: list[float]) -> float | None:
    """Equals `numpy.mean` in every bit, which decides ties. NumPy adds fewer than eight values in order."""
    if len(values) >= 8:
        return float(np.mean(values))
    total = 0.0
    for value in values:  # `sum` corrects its rounding from Python 3.12 on.
        total += value
    return total / len(values) if values else None
