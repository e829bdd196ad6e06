"""What a setup says about scoring speech. Where models are served belongs to the worker, and is not here."""

import json
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from speechboard_scoring.inference.options import Comet, CometKiwi, Language, ListeningOptions, Xcomet
from speechboard_scoring.inference.served.chat import Sampling
from speechboard_scoring.inference.served.templates import fields_of
from speechboard_scoring.messages import Message, joined
from speechboard_scoring.options import Options, preset_option

MODEL_ROLES = ("asr", "aligner", "captioner", "llm", "events", "speaker", "comet", "comet_qe", "xcomet")

# Each stage has the fields that its template must have, and those that it may have.
TEMPLATE_FIELDS: dict[str, tuple[set[str], set[str]]] = {
    "caption": ({"audio"}, set()),
    "summary": ({"caption"}, set()),
    **dict.fromkeys(("emotion", "style", "nv"), ({"reference", "hypothesis"}, {"text"})),
}

# The command line gives it as JSON.
GivenSampling = Annotated[
    Sampling | None,
    BeforeValidator(lambda value: json.loads(value or "null") if isinstance(value, str) else value),
    Field(description=Message("Any of max_tokens, temperature, top_p and top_k, as in {temperature: 0.3}.")),
]
Prompt = Annotated[str | None, Field(description=Message("This stage's system prompt, in place of Speechboard's own."))]
Template = Annotated[
    str | None, Field(description=Message("The user's message, with fields in braces, in place of JSON."))
]
UsesSchema = Annotated[bool, Field(description=Message("Whether the server is to hold the reply to a JSON schema."))]


class _TestSetOptions(Options):
    preset: Literal["steb"] | None = preset_option()
    source_language: Language | None = Field(
        None, description=Message("A code such as zh. It decides how the source text is normalized.")
    )
    target_language: Language | None = Field(
        None, description=Message("Which of the reference's translations is scored, if it has several.")
    )
    split: Literal["normal", "event"] = Field(
        "normal", description=Message("With normal, emotion and style are scored; with event, non-verbal sounds.")
    )
    slc_thresholds: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(
        (0.2, 0.4),
        max_length=10,
        description=Message("Tolerances of the speech length, with commas between them. Each gives a metric."),
    )


# Pydantic lists the fields of the last base first, and the admin shows them in that order.
class S2stOptions(ListeningOptions, _TestSetOptions):
    aligner: str | None = Field(
        None, description=Message("The forced aligner, which places sound events among the words.")
    )
    captioner: str | None = Field(None, description=Message("The served audio model that describes how a clip sounds."))
    llm: str | None = Field(None, description=Message("The served text model that summarizes and judges."))
    events: str | None = Field(None, description=Message("The model that finds sound events."))
    events_backend: Literal["classifier", "beats"] = Field("classifier", description=Message("What runs that model."))
    comet: Comet = None
    comet_qe: CometKiwi = None
    xcomet: Xcomet = None

    caption_prompt: Prompt = None
    summary_prompt: Prompt = None
    emotion_prompt: Prompt = None
    style_prompt: Prompt = None
    nv_prompt: Prompt = None
    caption_template: Template = None
    summary_template: Template = None
    emotion_template: Template = None
    style_template: Template = None
    nv_template: Template = None
    caption_sampling: GivenSampling = None
    summary_sampling: GivenSampling = None
    emotion_sampling: GivenSampling = None
    style_sampling: GivenSampling = None
    nv_sampling: GivenSampling = None
    summary_schema: UsesSchema = True
    emotion_schema: UsesSchema = True
    style_schema: UsesSchema = True
    nv_schema: UsesSchema = True

    @property
    def models(self) -> dict[str, str]:
        return {role: name for role in MODEL_ROLES if (name := getattr(self, role))}

    @property
    def served_models(self) -> dict[str, str]:
        roles = ("asr", "captioner", "llm") if self.asr_backend == "server" else ("captioner", "llm")
        return {role: name for role, name in self.models.items() if role in roles}

    @property
    def has_precision(self) -> bool:
        return bool(self.aligner) or super().has_precision

    @property
    def needs_word_times(self) -> bool:
        """Without an aligner, the recognizer's own times place the tags of sound events."""
        return bool(self.events and not self.aligner)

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
        if self.aligner and not hears_events:
            raise ValueError(
                Message("The aligner places sound events among words, so it needs the options asr and events")
            )
        if self.captioner and self.split == "event":
            raise ValueError(Message("The event split scores neither emotion nor style. Remove the option captioner"))
        if self.captioner and not self.llm:
            raise ValueError(Message("Emotion and style need the option llm as well as captioner. Add it"))
        if self.llm and self.split == "normal" and not (self.captioner or hears_events):
            raise ValueError(Message("Emotion and style need the option captioner as well as llm. Add it"))
        if self.llm and self.split == "event" and not hears_events:
            raise ValueError(
                Message("Judging non-verbal sounds needs the options asr and events as well as llm. Add them")
            )
        return self

    @model_validator(mode="after")
    def _templates_have_their_fields(self) -> Self:
        for stage, (needed, optional) in TEMPLATE_FIELDS.items():
            if template := getattr(self, f"{stage}_template"):
                known = joined(f"{{{name}}}" for name in sorted(needed | optional))
                if unknown := fields_of(template) - needed - optional:
                    field = f"{{{min(unknown)}}}"
                    message = Message(
                        "{stage}_template has the field {field}. Its fields are {known}",
                        stage=stage,
                        field=field,
                        known=known,
                    )
                    raise ValueError(message)
                if lacking := needed - fields_of(template):
                    field = f"{{{min(lacking)}}}"
                    raise ValueError(
                        Message("{stage}_template lacks the field {field}. Add it", stage=stage, field=field)
                    )
        if self.caption_template and self.caption_template.count("{audio}") > 1:
            raise ValueError(Message("caption_template has {audio} more than once. Keep one"))
        return self
