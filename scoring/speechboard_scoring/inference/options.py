"""The options that name models, for every task that runs them."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from speechboard_scoring.messages import Message
from speechboard_scoring.options import Options

Language = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=2, max_length=20)]
Comet = Annotated[
    str | None, Field(description=Message("The COMET model, by name or folder, such as Unbabel/wmt22-comet-da."))
]
CometKiwi = Annotated[
    str | None, Field(description=Message("The CometKiwi model, which needs no reference translation."))
]
Xcomet = Annotated[str | None, Field(description=Message("The XCOMET model, such as Unbabel/XCOMET-XL."))]


class ListeningOptions(Options):
    asr: str | None = Field(
        None, description=Message("The recognizer, by name or folder, such as openai/whisper-large-v3.")
    )
    asr_backend: Literal["whisper", "qwen3", "server"] = Field(
        "whisper", description=Message("What runs the recognizer.")
    )
    speaker: str | None = Field(None, description=Message("The model for speaker similarity."))
    speaker_backend: Literal["x-vector", "ecapa"] = Field("x-vector", description=Message("What runs that model."))
    precision: Literal["half", "float32", "float16", "bfloat16"] = Field(
        "half",
        description=Message(
            "Of the recognizer and the aligner. With half, it is 16 bits if a GPU tries the setup, and else 32."
        ),
    )
    unset_sampling: Literal["neutral", "server"] = Field(
        "neutral",
        description=Message(
            "For served models. With server, the server chooses the sampling settings that no option gives."
        ),
    )

    @property
    def is_neutral(self) -> bool:
        return self.unset_sampling == "neutral"

    @property
    def has_precision(self) -> bool:
        """The option `precision` has a model to apply to."""
        return bool(self.asr and self.asr_backend != "server")

    @property
    def signed_precision(self) -> str:
        return "half on CUDA" if self.precision == "half" else self.precision

    @model_validator(mode="after")
    def _server_has_a_model(self) -> Self:
        if self.asr_backend == "server" and not self.asr:
            raise ValueError(Message("asr_backend=server needs the option asr, the name of the model that is served"))
        return self
