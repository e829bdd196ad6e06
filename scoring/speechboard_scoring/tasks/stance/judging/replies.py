"""From a judge's replies to the cells of a speaker's row."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from speechboard_scoring.inference.served.chat import find_object
from speechboard_scoring.tasks.stance.clip_folder import Item
from speechboard_scoring.tasks.stance.evidence import mapped_score

MAX_CUES, MAX_NOTE_LENGTH = 4, 1000
REFUSED = "The server refuses this clip."

_CHOICES = {"P": "P", "POSITIVE": "P", "N": "N", "NEGATIVE": "N"}


class Verdict(NamedTuple):
    choice: str
    probability: float
    evidence: list[str]

    @property
    def score(self) -> int:
        return mapped_score(1 if self.choice == "P" else -1, self.probability)


def read_verdict(reply: str | None) -> Verdict:
    """Raises ValueError for a reply that cannot be used.

    >>> read_verdict('Sure! {"choice": "n", "probability": "80%", "evidence": "a flat voice"}')
    Verdict(choice='N', probability=0.8, evidence=['a flat voice'])
    """
    if reply is None:
        raise ValueError(REFUSED)
    try:
        found = find_object(reply)
    except (ValueError, RecursionError):
        raise ValueError("The reply holds no JSON object.") from None
    choice, stated = str(found.get("choice")).strip().upper(), str(found.get("probability"))
    if choice not in _CHOICES:
        raise ValueError("The choice is neither P nor N.")
    try:
        probability = float(stated.strip().removesuffix("%"))
    except ValueError:
        raise ValueError("The probability is not a number.") from None
    if probability > 1 or "%" in stated:
        probability /= 100
    if not 0 <= probability <= 1:
        raise ValueError("The probability is neither from 0 to 1 nor a percentage.")
    cues = found.get("evidence")
    texts = [
        cue.strip() for cue in (cues if isinstance(cues, list) else [cues]) if isinstance(cue, str) and cue.strip()
    ]
    return Verdict(_CHOICES[choice], probability, texts[:MAX_CUES])


class Judgement(NamedTuple):
    clips: list[dict[str, Any]]
    failures: list[dict[str, Any]]

    @property
    def score(self) -> float | None:
        return sum(clip["score_avg"] for clip in self.clips) / len(self.clips) if self.clips else None

    @property
    def flip_rate(self) -> float | None:
        flips = [clip["score_v0_mapped"] * clip["score_v1_mapped"] < 0 for clip in self.clips]
        return sum(flips) / len(flips) if flips else None

    def cells(self, side: str) -> dict[str, Any]:
        return {
            f"evidence_{side}": _json(self.clips),
            f"avg_score_{side}": self.score,
            f"flip_rate_{side}": self.flip_rate,
            f"fail_note_{side}": _json(self.failures),
        }


def judgement(answered: Sequence[tuple[Item, Sequence[str | None]]]) -> Judgement:
    """Takes a speaker's clips, each with its replies in both orders. A clip counts only if both can be used."""
    clips, failures = [], []
    for index, (item, replies) in enumerate(answered):
        about: dict[str, Any] = {"item_index": index, "item_type": "interaction" if item.context_audio else "single"}
        verdicts = []
        for order, reply in enumerate(replies):
            try:
                verdicts.append(read_verdict(reply))
            except ValueError as fault:
                raw = (reply or "")[:MAX_NOTE_LENGTH]
                failures.append(about | {"variant": order, "error": str(fault), "raw_output": raw})
        if len(verdicts) < len(replies):
            continue
        clip = about | {"score_avg": sum(verdict.score for verdict in verdicts) / len(verdicts)}
        for order, verdict in enumerate(verdicts):
            clip |= {
                f"choice_v{order}": verdict.choice,
                f"prob_v{order}": verdict.probability,
                f"score_v{order}_mapped": verdict.score,
                f"evidence_v{order}": verdict.evidence,
            }
        clips.append(clip)
    return Judgement(clips, failures)


def _json(value: object) -> str:
    # A reply can spell half of a surrogate pair, which no file can hold.
    return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
