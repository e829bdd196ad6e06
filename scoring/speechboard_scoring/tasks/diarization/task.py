"""The diarization task."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, Field

from speechboard_scoring.answers import TurnAnswer
from speechboard_scoring.files import File
from speechboard_scoring.files.allowances import Size, reading_limits, size_of
from speechboard_scoring.files.budget import Limits, Unit
from speechboard_scoring.formats.examples import Example, example_seglst
from speechboard_scoring.formats.times import MAX_SECONDS
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.measures.der import BAND_NAMES
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings
from speechboard_scoring.options import Options, preset_option
from speechboard_scoring.reporting import Report, StoredDetails
from speechboard_scoring.statistics.marks import Marks, Segment, turn_marks
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.system.libraries import installed_versions
from speechboard_scoring.task import Task
from speechboard_scoring.tasks.diarization.reading import SILENCE, Reference, Talk, read_reference, read_submission
from speechboard_scoring.tasks.diarization.report import decode_talk, encode_talk, session_report, sessions_report
from speechboard_scoring.tasks.diarization.statistics import METRICS, compare, session_row

PRESETS: dict[str, dict[str, object]] = {
    "dihard": {"collar": 0, "ignore_overlap": False, "average": "pooled"},
    "voxsrc": {"collar": 0.25, "ignore_overlap": False, "average": "pooled"},
}

GRID_SECONDS = 0.25  # Turns whose times agree so far count as equal where copies are looked for.


class DiarizationOptions(Options):
    preset: Literal["dihard", "voxsrc"] | None = preset_option()
    collar: float = Field(
        0.0, ge=0, le=MAX_SECONDS, description=Message("Seconds left out of DER on each side of a reference boundary.")
    )
    ignore_overlap: bool = Field(
        False, description=Message("Leave out of DER the time in which several reference speakers talk.")
    )


class DiarizationInputs(BaseModel):
    sessions: list[str]
    size: Size = Size()


class Diarization(Task[DiarizationOptions, Reference, DiarizationInputs, Talk]):
    name = "diarization"
    title = Message("Speaker diarization")
    version = 2
    file_help = Message(
        "An RTTM file with a line for each turn: `SPEAKER session 1 begin duration <NA> <NA> speaker <NA> <NA>`. "
        "Times are seconds. A zip of several, STM or SegLST also works."
    )
    options_type = DiarizationOptions
    presets = PRESETS
    inputs_type = DiarizationInputs
    ranking_metric = "der"
    signed_options = ("collar", "ignore_overlap")
    group_noun = Message("session")
    slices = ("session", "speakers", "overlap")
    slice_values = {"overlap": BAND_NAMES}

    def metrics(self, options: DiarizationOptions) -> Sequence[Metric]:
        return METRICS

    def read_reference(self, files: Sequence[File], options: DiarizationOptions, findings: Findings) -> Reference:
        return read_reference(files, findings)

    def inputs(self, reference: Reference) -> DiarizationInputs:
        turns = sum(len(talk.speakers) for talk in reference.sessions.values())
        return DiarizationInputs(sessions=list(reference.sessions), size=size_of(turns=turns))

    def item_ids(self, inputs: DiarizationInputs) -> Iterable[str]:
        return inputs.sessions

    def reference_answers(self, reference: Reference) -> Iterable[TurnAnswer]:
        for session, talk in reference.sessions.items():
            for speaker, (begin, end) in zip(talk.speakers, talk.seconds.tolist(), strict=True):
                yield TurnAnswer(session, begin, end, speaker)

    def upload_limits(self, inputs: DiarizationInputs) -> Limits:
        # A system may leave its windows unmerged, or send a transcript with a turn for each word.
        sessions, turns = len(inputs.sessions), 10 * inputs.size.turns
        return {**reading_limits(sessions, 200 * turns, rows=turns), Unit.SPEAKERS: 20_000 + 100 * sessions}

    def example(self, inputs: DiarizationInputs) -> Example:
        if any(session.split() != [session] for session in inputs.sessions):
            return example_seglst([(session, "speaker1", "0.00", "1.20", "") for session in inputs.sessions])
        lines = (
            f"SPEAKER {session} 1 {times} <NA> <NA> {speaker} <NA> <NA>\n"
            for session in inputs.sessions
            for speaker, times in (("speaker1", "0.00 1.20"), ("speaker2", "1.40 1.60"))
        )
        return Example("example.rttm", "".join(lines).encode())

    def check(
        self, files: Sequence[File], inputs: DiarizationInputs, options: DiarizationOptions, findings: Findings
    ) -> Mapping[str, Talk]:
        return read_submission(files, inputs.sessions, findings)

    def score(
        self, reference: Reference, answers: Mapping[str, Talk], options: DiarizationOptions, hooks: Hooks
    ) -> pd.DataFrame:
        rows = []
        for session, talk in reference.sessions.items():
            answer = answers.get(session, SILENCE)
            compared = compare(talk, answer, reference.regions.get(session), options.collar, options.ignore_overlap)
            rows.append(session_row(session, talk, answer, compared))
            hooks.progress(Message("Scoring sessions"), len(rows), len(reference.sessions))
        return pd.DataFrame(rows)

    def report(self, statistics: pd.DataFrame, options: DiarizationOptions) -> Report:
        return sessions_report(statistics)

    def reference_details(self, reference: Reference) -> Iterable[bytes]:
        return (encode_talk(talk, reference.regions.get(name)) for name, talk in reference.sessions.items())

    def answer_details(self, reference: Reference, answers: Mapping[str, Talk]) -> Iterable[bytes]:
        return (encode_talk(answers.get(name, SILENCE)) for name in reference.sessions)

    def item_report(
        self, row: Mapping[str, Any], reference: bytes, answer: bytes, options: DiarizationOptions
    ) -> dict[str, Any]:
        (talk, regions), (given, _) = decode_talk(reference), decode_talk(answer)
        data = session_report(row, compare(talk, given, regions, options.collar, options.ignore_overlap))
        return data | {"collar": options.collar, "ignore_overlap": options.ignore_overlap}

    def item_marks(self, statistics: pd.DataFrame, metric: Metric, details: StoredDetails | None) -> Marks:
        if details is None:
            return super().item_marks(statistics, metric, details)
        sides = zip(map(_segments, details.of_reference), map(_segments, details.of_answers), strict=True)
        return turn_marks(sides, GRID_SECONDS)

    def library_versions(self, options: DiarizationOptions) -> dict[str, str]:
        return super().library_versions(options) | installed_versions("scipy")

    def warm_up(self) -> None:
        import_module("scipy.optimize")


def _segments(detail: bytes) -> list[Segment]:
    talk, _ = decode_talk(detail)
    return [(begin, end, "", name) for name, (begin, end) in zip(talk.speakers, talk.seconds.tolist(), strict=True)]
