"""What a run is asked to do."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from pydantic import model_validator

from speechboard_scoring.audio.recordings import MAX_SECONDS
from speechboard_scoring.options import UsageError
from speechboard_scoring.tasks.s2st.options import S2stOptions
from speechboard_scoring.tasks.s2st.task import S2st


@dataclass(frozen=True)
class Limits:
    """The defaults are STEB's."""

    min_seconds: float = 3
    max_seconds: float = 30
    min_quality: float = 3
    keeps_narrowband: bool = False

    def __post_init__(self) -> None:
        if not (0 < self.min_seconds < self.max_seconds and 1 <= self.max_seconds <= MAX_SECONDS):
            raise UsageError(
                f"The shortest length must be above 0 and below the longest, which is 1 to {MAX_SECONDS} s."
            )


class AnnotationOptions(S2stOptions):
    @model_validator(mode="after")
    def _every_model_has_a_use(self) -> Self:
        """This replaces the rule of scoring. Here any model may be left out, and its stage is skipped."""
        if self.asr and not self.source_language:
            raise ValueError("Transcribing needs the option source_language, such as zh. Add it")
        if self.asr and self.llm and not self.target_language:
            raise ValueError("Translating needs the option target_language, such as en. Add it")
        return self


class _Annotation(S2st):
    options_type = AnnotationOptions


def parse_options(values: Mapping[str, object]) -> S2stOptions:
    return _Annotation().parse_options(values)
