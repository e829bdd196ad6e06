"""What a setup says about scoring speech. Where models are served belongs to the worker, and is not here."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from speechboard_scoring.inference.served.chat import Sampling
from speechboard_scoring.inference.served.templates import fields_of
from speechboard_scoring.s2st.preset import STEB
from speechboard_scoring.task import Options

MODEL_ROLES = ("asr", "aligner", "captioner", "llm", "events", "speaker", "comet", "comet_qe", "xcomet")

# By stage: the fields that its template must have, and those that it may have.
TEMPLATE_FIELDS: dict[str, tuple[set[str], set[str]]] = {
    "caption": ({"audio"}, set()),
    "summary": ({"caption"}, set()),
    **dict.fromkeys(("emotion", "style", "nv"), ({"reference", "hypothesis"}, {"text"})),
}

Language = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=2, max_length=20)]
# The command line gives it as JSON.
GivenSampling = Annotated[
    Sampling | None, BeforeValidator(lambda value: json.loads(value or "null") if isinstance(value, str) else value)
]


class S2stOptions(Options):
    preset: Literal["steb"] | None = None  # fills in the options that are not given
    source_language: Language | None = None
    target_language: Language | None = None
    split: Literal["normal", "event"] = "normal"
    slc_thresholds: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field((0.2, 0.4), max_length=10)

    # Each model is a name or a folder.
    asr: str | None = None
    asr_backend: Literal["whisper", "qwen3", "server"] = "whisper"
    aligner: str | None = None
    captioner: str | None = None
    llm: str | None = None
    events: str | None = None
    events_backend: Literal["classifier", "beats"] = "classifier"
    speaker: str | None = None
    speaker_backend: Literal["x-vector", "ecapa"] = "x-vector"
    comet: str | None = None
    comet_qe: str | None = None
    xcomet: str | None = None
    precision: Literal["half", "float32"] = "half"  # of the recognizer and the aligner on CUDA

    # The text of a prompt, in place of the file of that name in `prompts/`.
    caption_prompt: str | None = None
    summary_prompt: str | None = None
    emotion_prompt: str | None = None
    style_prompt: str | None = None
    nv_prompt: str | None = None
    # The user's message, in place of a JSON object.
    caption_template: str | None = None
    summary_template: str | None = None
    emotion_template: str | None = None
    style_template: str | None = None
    nv_template: str | None = None
    caption_sampling: GivenSampling = None
    summary_sampling: GivenSampling = None
    emotion_sampling: GivenSampling = None
    style_sampling: GivenSampling = None
    nv_sampling: GivenSampling = None
    # Whether the server holds the reply to our schema.
    summary_schema: bool = True
    emotion_schema: bool = True
    style_schema: bool = True
    nv_schema: bool = True

    @property
    def models(self) -> dict[str, str]:
        return {role: name for role in MODEL_ROLES if (name := getattr(self, role))}

    @property
    def is_half(self) -> bool:
        return self.precision == "half"

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, values: dict[str, Any]) -> dict[str, Any]:
        if values.get("preset") != "steb":
            return values
        filled = STEB | values
        # What is left without a use by the organizer's own options goes too.
        if filled.get("split") == "event" or not filled["llm"]:
            filled["captioner"] = values.get("captioner")
        if not (filled["asr"] and filled["events"]):
            filled["aligner"] = values.get("aligner")
        return filled

    @field_validator("slc_thresholds", mode="before")
    @classmethod
    def _as_list(cls, value: object) -> object:
        if isinstance(value, str):
            return value.strip("[]() ").replace(",", " ").split()
        return [value] if isinstance(value, int | float) else value

    @field_validator("slc_thresholds")
    @classmethod
    def _in_order(cls, thresholds: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted(set(thresholds)))

    @model_validator(mode="after")
    def _every_model_has_a_use(self) -> Self:
        hears_events = self.asr and self.events
        if self.asr_backend == "server" and not self.asr:
            raise ValueError("asr_backend=server needs the option asr, the name of the model that is served")
        if self.aligner and not hears_events:
            raise ValueError("The aligner places sound events among words, so it needs the options asr and events")
        if self.captioner and self.split == "event":
            raise ValueError("The event split scores neither emotion nor style. Remove the option captioner")
        if self.captioner and not self.llm:
            raise ValueError("Emotion and style need the option llm as well as captioner. Add it")
        if self.llm and self.split == "normal" and not (self.captioner or hears_events):
            raise ValueError("Emotion and style need the option captioner as well as llm. Add it")
        if self.llm and self.split == "event" and not hears_events:
            raise ValueError("Judging non-verbal sounds needs the options asr and events as well as llm. Add them")
        return self

    @model_validator(mode="after")
    def _templates_have_their_fields(self) -> Self:
        for stage, (needed, optional) in TEMPLATE_FIELDS.items():
            if template := getattr(self, f"{stage}_template"):
                known = ", ".join(f"{{{name}}}" for name in sorted(needed | optional))
                if unknown := fields_of(template) - needed - optional:
                    raise ValueError(f"{stage}_template has the field {{{min(unknown)}}}. Its fields are {known}")
                if lacking := needed - fields_of(template):
                    raise ValueError(f"{stage}_template lacks the field {{{min(lacking)}}}. Add it")
        if self.caption_template and self.caption_template.count("{audio}") > 1:
            raise ValueError("caption_template has {audio} more than once. Keep one")
        return self
