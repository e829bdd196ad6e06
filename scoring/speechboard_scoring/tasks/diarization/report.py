"""Sessions worst first, and one session's speakers and errors on a timeline."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from speechboard_scoring.measures.der import ERRORS
from speechboard_scoring.measures.speech import TICKS_PER_SECOND, Speech, Ticks, ticks
from speechboard_scoring.messages import Message
from speechboard_scoring.reporting import TIMELINE_WIDTH, Report, clock_ticks, sessions_worst_first, timeline_path
from speechboard_scoring.statistics.metrics import Floats
from speechboard_scoring.tasks.diarization.reading import Talk
from speechboard_scoring.tasks.diarization.statistics import Comparison

TITLES = {"missed": Message("Missed"), "false_alarm": Message("False alarm"), "confusion": Message("Confusion")}


def encode_talk(talk: Talk, regions: Floats | None = None) -> bytes:
    return json.dumps([talk.speakers, talk.seconds.tolist(), None if regions is None else regions.tolist()]).encode()


def decode_talk(content: bytes) -> tuple[Talk, Floats | None]:
    speakers, seconds, regions = json.loads(content)
    return Talk(speakers, np.reshape(seconds, (-1, 2))), None if regions is None else np.array(regions)


def sessions_report(table: pd.DataFrame) -> Report:
    errors = table[[f"der_{kind}" for kind in ERRORS]]
    counted = np.sign(table["hypothesis_speakers"] - table["speakers"]).value_counts()
    data = {
        "kinds": _kinds(errors.sum().to_dict()),
        "too_few": int(counted.get(-1, 0)),
        "too_many": int(counted.get(1, 0)),
    }
    return sessions_worst_first(table, errors.sum(axis=1) / table["der_scored"], data)


def session_report(row: Mapping[str, Any], compared: Comparison) -> dict[str, Any]:
    end = float(compared.regions.max()) or 1
    cuts, counts, pairs = compared.stretches

    def path(spans: Ticks) -> str:
        return timeline_path(spans.tolist(), TIMELINE_WIDTH / end / TICKS_PER_SECOND)

    def lane(speech: Speech, speaker: int | None) -> dict[str, str] | None:
        return None if speaker is None else {"name": speech.names[speaker], "path": path(speech.of(speaker))}

    partners = dict(pairs)
    speakers: list[tuple[int | None, int | None]] = [
        (each, partners.get(each)) for each in range(len(compared.reference.names))
    ]
    speakers += [(None, each) for each in sorted(set(range(len(compared.hypothesis.names))) - set(partners.values()))]
    spans, edges = np.column_stack([cuts[:-1], cuts[1:]]), np.concatenate([[0], ticks(compared.regions).ravel()])
    gaps = edges[:-1].reshape(-1, 2)
    return {
        "kinds": [kind | {"path": path(spans[own > 0])} for kind, own in zip(_kinds(row), counts[1:], strict=True)],
        "unscored": path(gaps[gaps[:, 0] < gaps[:, 1]]),
        "ticks": clock_ticks(end),
        "rows": [(lane(compared.reference, one), lane(compared.hypothesis, other)) for one, other in speakers],
    }


def _kinds(seconds: Mapping[Any, Any]) -> list[dict[str, Any]]:
    total = sum(seconds[f"der_{kind}"] for kind in ERRORS) or 1
    return [
        {
            "name": kind,
            "title": title,
            "seconds": seconds[f"der_{kind}"],
            "share": round(100 * seconds[f"der_{kind}"] / total, 2),
        }
        for kind, title in TITLES.items()
    ]
