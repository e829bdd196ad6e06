"""A row of speaker times for each session, and the metrics that sum them."""

from typing import NamedTuple

import numpy as np

from speechboard_scoring.measures.der import Stretches, der_metric, overlap_band, share_of_time, stretches
from speechboard_scoring.measures.jer import in_frames, jaccard_errors
from speechboard_scoring.measures.speech import Speech, speech_from, ticks
from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.metrics import Floats, Metric, ratio
from speechboard_scoring.tasks.diarization.reading import Talk


class Comparison(NamedTuple):
    """Both sides as they are scored: cut to the regions, with each speaker's overlapping turns merged."""

    regions: Floats
    reference: Speech
    hypothesis: Speech
    stretches: Stretches


def compare(
    reference: Talk, hypothesis: Talk, regions: Floats | None, collar: float, ignore_overlap: bool
) -> Comparison:
    if regions is None:
        regions = np.array([[0, np.concatenate([reference.seconds, hypothesis.seconds]).max()]])
    wanted, given = (_as_dscore_writes(side, regions) for side in (reference, hypothesis))
    scored = ticks(_in_milliseconds(regions))
    return Comparison(regions, wanted, given, stretches(wanted, given, collar, scored, ignore_overlap=ignore_overlap))


def _as_dscore_writes(talk: Talk, regions: Floats) -> Speech:
    """dscore cuts and merges turns in floats, and then gives md-eval each begin and duration in milliseconds.

    The ranks of the times stand in for them, since a float's last bit decides whether two turns overlap.
    """
    times, ranks = np.unique(np.concatenate([regions, talk.seconds]), return_inverse=True)
    edges, spans = np.split(ranks.reshape(-1, 2), [len(regions)])
    # Regions that touch are one, so no turn is cut between them.
    edge, count = np.unique(edges, return_counts=True)
    scored = edge[count % 2 == 1].reshape(-1, 2)
    speech = speech_from(talk.speakers, spans).merged().cut_to(scored)
    begins, ends = times[speech.spans].T
    return speech._replace(spans=ticks(_in_milliseconds(np.column_stack([begins, ends - begins]))).cumsum(axis=1))


def _in_milliseconds(seconds: Floats) -> Floats:
    """NumPy's own rounding differs from that of printing, at times that end in 5."""
    return np.reshape([round(time, 3) for time in seconds.ravel().tolist()], seconds.shape)


def session_row(session: str, reference: Talk, hypothesis: Talk, compared: Comparison) -> dict[str, object]:
    wanted, given = (in_frames(*side, compared.regions) for side in (reference, hypothesis))
    speakers = len(compared.reference.names)
    return {
        "item": session,
        "group": session,
        "session": session,
        "speakers": speakers,
        "hypothesis_speakers": len(compared.hypothesis.names),
        "overlap": overlap_band(compared.reference),
        # A speaker too brief for any frame has no partner.
        "jer_errors": jaccard_errors(wanted, given) + speakers - len(wanted.names),
        **{f"der_{kind}": seconds for kind, seconds in compared.stretches.time._asdict().items()},
    }


def _part(key: str, label: str, description: str) -> Metric:
    # A system that says nothing has no false alarm, so a part cannot rank.
    return Metric(key, label, description, share_of_time(key), "lower", percent=True, can_rank=False)


METRICS = (
    der_metric(),
    Metric(
        "jer",
        "JER",
        Message("The share of their time that a reference speaker and its partner do not have in common, averaged."),
        ratio("jer_errors", "speakers"),
        "lower",
        percent=True,
    ),
    _part(
        "missed",
        Message("Missed"),
        Message("The part of DER that is speech for which the system has too few speakers."),
    ),
    _part(
        "false_alarm",
        Message("False alarm"),
        Message("The part of DER that is time in which the system has too many speakers."),
    ),
    _part("confusion", Message("Confusion"), Message("The part of DER that is speech given to the wrong speaker.")),
)
