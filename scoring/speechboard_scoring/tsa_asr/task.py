"""The task as the platform sees it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, Field

from speechboard_scoring.files import File
from speechboard_scoring.files.seglst import SEGLST_KEYS
from speechboard_scoring.files.times import MAX_SECONDS
from speechboard_scoring.findings import Findings
from speechboard_scoring.libraries import installed_versions
from speechboard_scoring.measures.turns import Sessions, Turn
from speechboard_scoring.metrics import Metric
from speechboard_scoring.parallel import forked_map
from speechboard_scoring.reporting import Report
from speechboard_scoring.task import Example, Hooks, Options, Task
from speechboard_scoring.tsa_asr import reading
from speechboard_scoring.tsa_asr.report import encode_turns, session_report, sessions_report
from speechboard_scoring.tsa_asr.statistics import METRICS, session_row

if TYPE_CHECKING:
    import pandas as pd

Collar = Annotated[float, Field(ge=0, le=MAX_SECONDS)]

TURNS_WORTH_FORKING = 5000

_EXAMPLE_TURNS = (("speaker1", "0.00", "1.20", "你 好"), ("speaker2", "1.40", "3.00", "你 好 请 坐"))


class TsaAsrOptions(Options):
    collar: Collar = 5.0
    der_collar: Collar = 0.25
    normalize: Literal["none", "characters"] = "none"
    engine: Literal["fast", "meeteval"] = "fast"


class TsaAsrInputs(BaseModel):
    sessions: list[str]


class TsaAsr(Task[TsaAsrOptions, Sessions, TsaAsrInputs, list[Turn]]):
    name = "tsa-asr"
    title = "Time-stamped speaker-attributed ASR"
    version = 1
    file_help = (
        "An STM file with a line a turn: `session channel speaker begin end words`. Times are seconds. "
        "Drop punctuation, and put spaces between any Chinese characters. "
        "A zip of several STM files, or SegLST JSON, also works."
    )
    options_type = TsaAsrOptions
    inputs_type = TsaAsrInputs
    ranking_metric = "tcpwer"
    signed_options = ("collar", "der_collar", "normalize", "engine")
    slices = ("session", "speakers", "overlap")

    def metrics(self, options: TsaAsrOptions) -> Sequence[Metric]:
        return METRICS

    def cross_check(self, options: TsaAsrOptions) -> TsaAsrOptions:
        return options.model_copy(update={"engine": "meeteval"})

    def library_versions(self, options: TsaAsrOptions) -> dict[str, str]:
        engine = "meeteval" if options.engine == "meeteval" else "rapidfuzz"
        return super().library_versions(options) | installed_versions(engine, "scipy")

    def warm_up(self) -> None:
        import_module("pandas")
        import_module("scipy.optimize")

    def read_reference(self, files: Sequence[File], options: TsaAsrOptions, findings: Findings) -> Sessions:
        return reading.read_reference(files, findings, normalize=options.normalize == "characters")

    def inputs(self, reference: Sessions) -> TsaAsrInputs:
        return TsaAsrInputs(sessions=list(reference))

    def item_ids(self, inputs: TsaAsrInputs) -> Iterable[str]:
        return inputs.sessions

    def example(self, inputs: TsaAsrInputs) -> Example:
        rows = [(session, *turn) for session in inputs.sessions for turn in _EXAMPLE_TURNS]
        if all(session.split() == [session] and session[0] != ";" for session in inputs.sessions):
            lines = [f"{session} 1 {' '.join(turn)}\n" for session, *turn in rows]
            return Example("example.stm", "".join([";; session channel speaker begin end words\n", *lines]).encode())
        # A SegLST reference can have ids that STM cannot spell.
        segments = [dict(zip(SEGLST_KEYS, row, strict=True)) for row in rows]
        return Example("example.json", json.dumps(segments, ensure_ascii=False, indent=1).encode())

    def check(
        self, files: Sequence[File], inputs: TsaAsrInputs, options: TsaAsrOptions, findings: Findings
    ) -> Sessions:
        return reading.read_submission(files, inputs.sessions, findings, normalize=options.normalize == "characters")

    def score(
        self, reference: Sessions, answers: Mapping[str, list[Turn]], options: TsaAsrOptions, hooks: Hooks
    ) -> pd.DataFrame:
        # Through text, so that a collar of 0.1 is exactly a tenth.
        collar, der_collar = Decimal(str(options.collar)), Decimal(str(options.der_collar))

        def score_session(session: str) -> dict[str, object]:
            hypothesis = answers.get(session, [])
            return session_row(
                session, reference[session], hypothesis, engine=options.engine, collar=collar, der_collar=der_collar
            )

        is_large = sum(map(len, answers.values())) > TURNS_WORTH_FORKING
        rows = []
        with forked_map(score_session, list(reference), is_large=is_large) as scored:
            import pandas as pd  # a sixth of a run, unless it loads while the other processes score

            for row in scored:
                rows.append(row)
                hooks.progress("Scoring sessions", len(rows), len(reference))
        return pd.DataFrame(rows)

    def report(self, statistics: pd.DataFrame, options: TsaAsrOptions) -> Report:
        return sessions_report(statistics)

    def reference_details(self, reference: Sessions) -> Iterable[bytes]:
        return map(encode_turns, reference.values())

    def answer_details(self, reference: Sessions, answers: Mapping[str, list[Turn]]) -> Iterable[bytes]:
        return (encode_turns(answers.get(session, [])) for session in reference)

    def item_report(
        self, row: Mapping[str, Any], reference: bytes, answer: bytes, options: TsaAsrOptions
    ) -> dict[str, Any]:
        return session_report(row, reference, answer, Decimal(str(options.collar)))
