"""The task as the platform sees it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, Field

from speechboard_scoring.answers import TurnAnswer
from speechboard_scoring.files import File
from speechboard_scoring.files.allowances import MARGIN, Size, reading_limits, size_of
from speechboard_scoring.files.budget import Limits, Unit
from speechboard_scoring.formats.examples import Example, example_seglst
from speechboard_scoring.formats.times import MAX_SECONDS
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.measures.der import BAND_NAMES
from speechboard_scoring.measures.edit_distance.orc import MAX_STREAMS, orc_steps
from speechboard_scoring.measures.normalizers.rules import Rule, normalizer_versions
from speechboard_scoring.measures.normalizers.scripts import is_simplified
from speechboard_scoring.measures.normalizers.style import Style, is_composed
from speechboard_scoring.measures.turns import Sessions, Turn, turns_in_regions
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.findings import Finding, Findings
from speechboard_scoring.options import Options, UsageError, preset_option
from speechboard_scoring.reporting import Report, StoredDetails
from speechboard_scoring.statistics.marks import Marks, Segment, turn_marks
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.system.libraries import installed_versions
from speechboard_scoring.system.parallel import forked_map
from speechboard_scoring.task import Task
from speechboard_scoring.tasks.tsa_asr.reading import Reference, read_reference, read_submission
from speechboard_scoring.tasks.tsa_asr.report import decode_turns, encode_turns, session_report, sessions_report
from speechboard_scoring.tasks.tsa_asr.statistics import metrics_by, session_row

if TYPE_CHECKING:
    import pandas as pd

Collar = Annotated[float, Field(ge=0, le=MAX_SECONDS)]

TURNS_WORTH_FORKING = 5000
MAX_CHUNKS = 32  # Each chunk of sessions costs a round trip to a child.
MAX_ORC_STEPS = 4e10  # This is for all sessions, and takes about five minutes of one core.

_EXAMPLE_TURNS = (("speaker1", "0.00", "1.20", "你 好"), ("speaker2", "1.40", "3.00", "你 好 请 坐"))

_INSTALL = Message(
    "Run `pip install meeteval` in Speechboard's environment. That takes a C++ compiler and Python's headers."
)
_NO_ENGINE = sentences(Message("MeetEval's engine is not installed."), _INSTALL)
_NO_ORC = sentences(Message("tcORC-WER needs MeetEval, which is not installed."), _INSTALL)

PRESETS: dict[str, dict[str, object]] = {
    "smartglasses": {"collar": 5, "der_collar": 0.25, "normalize": "smartglasses", "average": "pooled"},
    "chime8": {"collar": 5, "normalize": "chime8", "average": "scenario"},
    "notsofar": {"collar": 5, "normalize": "chime8", "average": "groups"},
    "mlc-slm": {"collar": 5, "normalize": "mlc-slm", "average": "pooled"},
}


class TsaAsrOptions(Options):
    preset: Literal["smartglasses", "chime8", "notsofar", "mlc-slm"] | None = preset_option()
    collar: Collar = Field(5.0, description=Message("Seconds of tolerance in tcpWER."))
    der_collar: Collar = Field(
        0.25, description=Message("Seconds left out of DER on each side of a reference boundary.")
    )
    normalize: Rule = Field(
        "none", description=Message("A rule that rewrites the reference and the submission before they are compared.")
    )
    engine: Literal["fast", "meeteval"] = Field(
        "fast", description=Message("What computes cpWER and tcpWER. Both give the same totals.")
    )
    orc: bool = Field(False, description=Message("Also compute tcORC-WER."))
    unit: Literal["word", "character"] = Field(
        "word", description=Message("With character, the labels are tcpCER and cpCER. It moves no score.")
    )


class TsaAsrInputs(BaseModel):
    sessions: list[str]
    style: Style = Style()  # Only its script and Unicode form count. The official rule decides the rest.
    size: Size = Size()


class TsaAsr(Task[TsaAsrOptions, Reference, TsaAsrInputs, list[Turn]]):
    name = "tsa-asr"
    title = Message("Time-stamped speaker-attributed ASR")
    version = 3
    file_help = Message(
        "An STM file with a line a turn: `session channel speaker begin end words`. Times are seconds. "
        "Drop punctuation, and put spaces between any Chinese characters. "
        "A zip of several STM files, SegLST JSON, or VibeVoice-ASR's JSON for each session also works."
    )
    options_type = TsaAsrOptions
    presets = PRESETS
    inputs_type = TsaAsrInputs
    ranking_metric = "tcpwer"
    signed_options = ("collar", "der_collar", "normalize", "engine")
    group_noun = Message("session")
    slices = ("session", "speakers", "overlap")
    slice_values = {"overlap": BAND_NAMES}

    def file_help_under(self, options: TsaAsrOptions) -> str:
        if options.normalize == "none":
            return self.file_help
        return Message(
            "An STM file with a line a turn: `session channel speaker begin end words`. Times are seconds. "
            "The words go through the normalizer `{rule}`, as the reference's do. "
            "A zip of several STM files, SegLST JSON, or VibeVoice-ASR's JSON for each session also works.",
            rule=options.normalize,
        )

    def metrics(self, options: TsaAsrOptions) -> Sequence[Metric]:
        return metrics_by(options.unit)

    def signature_parts(self, options: TsaAsrOptions) -> dict[str, object]:
        return {name: value for name, value in super().signature_parts(options).items() if name != "unit"}

    def cross_check(self, options: TsaAsrOptions) -> TsaAsrOptions:
        return options.model_copy(update={"engine": "meeteval"})

    def library_versions(self, options: TsaAsrOptions) -> dict[str, str]:
        engine = "meeteval" if options.engine == "meeteval" else "rapidfuzz"
        used = installed_versions(engine, "scipy", *(["meeteval"] if options.orc else []))
        return super().library_versions(options) | used | normalizer_versions(options.normalize)

    def missing_package(self, options: TsaAsrOptions) -> str | None:
        if _has_meeteval():
            return None
        return _NO_ENGINE if options.engine == "meeteval" else _NO_ORC if options.orc else None

    def warm_up(self) -> None:
        import_module("pandas")
        import_module("scipy.optimize")

    def read_reference(self, files: Sequence[File], options: TsaAsrOptions, findings: Findings) -> Reference:
        return read_reference(files, options.normalize, findings)

    def inputs(self, reference: Reference) -> TsaAsrInputs:
        texts = [turn.text for turns in reference.sessions.values() for turn in turns]
        style = Style(is_simplified(texts), is_composed(texts))
        return TsaAsrInputs(sessions=list(reference.sessions), style=style, size=size_of(texts, len(texts)))

    def item_ids(self, inputs: TsaAsrInputs) -> Iterable[str]:
        return inputs.sessions

    def reference_answers(self, reference: Reference) -> Iterable[TurnAnswer]:
        for session, turns in reference.sessions.items():
            yield from (TurnAnswer(session, float(turn.begin), float(turn.end), turn.text) for turn in turns)

    def upload_limits(self, inputs: TsaAsrInputs) -> Limits:
        size = inputs.size
        # Some systems write a turn for each word, which takes 200 bytes as indented JSON.
        of_files = reading_limits(len(inputs.sessions), 200 * size.words, rows=size.words + size.turns)
        # Words have a lower limit than characters, since each may be aligned with every word of its session.
        return {**of_files, Unit.WORDS: 2 * size.words, Unit.CHARACTERS: MARGIN * size.characters}

    def example(self, inputs: TsaAsrInputs) -> Example:
        rows = [(session, *turn) for session in inputs.sessions for turn in _EXAMPLE_TURNS]
        if all(session.split() == [session] and session[0] != ";" for session in inputs.sessions):
            lines = [f"{session} 1 {' '.join(turn)}\n" for session, *turn in rows]
            return Example("example.stm", "".join([";; session channel speaker begin end words\n", *lines]).encode())
        return example_seglst(rows)

    def check(
        self, files: Sequence[File], inputs: TsaAsrInputs, options: TsaAsrOptions, findings: Findings
    ) -> Sessions:
        return read_submission(files, inputs.sessions, options.normalize, inputs.style, findings)

    def score(
        self, reference: Reference, answers: Mapping[str, list[Turn]], options: TsaAsrOptions, hooks: Hooks
    ) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.score_rows(reference, answers, options, hooks))

    def score_rows(
        self, reference: Reference, answers: Mapping[str, list[Turn]], options: TsaAsrOptions, hooks: Hooks
    ) -> list[dict[str, object]]:
        if options.engine == "meeteval" and not _has_meeteval():
            raise UsageError(_NO_ENGINE)
        # The collars go through text, so that 0.1 is exactly a tenth.
        collar, der_collar = Decimal(str(options.collar)), Decimal(str(options.der_collar))
        has_orc = options.orc and _has_meeteval() and _orc_can_finish(reference, answers, collar)

        def score_session(session: str) -> dict[str, object]:
            return session_row(
                session,
                reference.sessions[session],
                answers.get(session, []),
                engine=options.engine,
                collar=collar,
                der_collar=der_collar,
                regions=reference.regions.get(session),
                orc=has_orc,
            )

        rows, chunk_size = [], len(reference.sessions) // MAX_CHUNKS + 1
        is_large = sum(map(len, answers.values())) > TURNS_WORTH_FORKING
        with forked_map(score_session, list(reference.sessions), chunk_size, in_parallel=is_large) as results:
            for row in results:
                rows.append(row)
                hooks.progress(Message("Scoring sessions"), len(rows), len(reference.sessions))
        return [row | {"tcorcwer_errors": None} for row in rows] if options.orc and not has_orc else rows

    def score_findings(self, statistics: pd.DataFrame) -> list[Finding]:
        if "tcorcwer_errors" not in statistics or statistics["tcorcwer_errors"].notna().all():
            return []
        if not _has_meeteval():
            return [Finding("warning", _NO_ORC, code="orc-not-computed")]
        message = Message(
            "tcORC-WER was not computed, as it could not finish: a session has over {limit} speakers, or too "
            "many of them have words within the collar of one another. The other metrics are complete.",
            limit=MAX_STREAMS,
        )
        return [Finding("warning", message, code="orc-not-computed")]

    def report(self, statistics: pd.DataFrame, options: TsaAsrOptions) -> Report:
        report = sessions_report(statistics)
        return replace(report, data={**report.data, **_naming(options)})

    def reference_details(self, reference: Reference) -> Iterable[bytes]:
        return self.answer_details(reference, reference.sessions)

    def answer_details(self, reference: Reference, answers: Mapping[str, list[Turn]]) -> Iterable[bytes]:
        return map(encode_turns, _in_regions(answers, reference))

    def item_marks(self, statistics: pd.DataFrame, metric: Metric, details: StoredDetails | None) -> Marks:
        if details is None:
            return super().item_marks(statistics, metric, details)
        sides = zip(map(_segments, details.of_reference), map(_segments, details.of_answers), strict=True)
        return turn_marks(sides, grid_seconds=None)

    def item_report(
        self, row: Mapping[str, Any], reference: bytes, answer: bytes, options: TsaAsrOptions
    ) -> dict[str, Any]:
        return session_report(row, reference, answer, Decimal(str(options.collar))) | _naming(options)


def _segments(detail: bytes) -> list[Segment]:
    return [(float(turn.begin), float(turn.end), turn.text, turn.speaker) for turn in decode_turns(detail)]


def _has_meeteval() -> bool:
    return find_spec("meeteval") is not None


def _orc_can_finish(reference: Reference, answers: Mapping[str, list[Turn]], collar: Decimal) -> bool:
    """Goes by size and not by the clock, so that every machine gives the same answer."""
    sides = zip(_in_regions(reference.sessions, reference), _in_regions(answers, reference), strict=True)
    return sum(orc_steps(wanted, given, collar) for wanted, given in sides) <= MAX_ORC_STEPS


def _in_regions(side: Mapping[str, list[Turn]], reference: Reference) -> Iterable[Sequence[Turn]]:
    return (turns_in_regions(side.get(name, []), reference.regions.get(name)) for name in reference.sessions)


def _naming(options: TsaAsrOptions) -> dict[str, str]:
    return {"unit": options.unit, "label": metrics_by(options.unit)[0].label, "rule": options.normalize}
