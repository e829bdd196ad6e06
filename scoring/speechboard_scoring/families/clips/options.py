"""What a setup says about the models that hear a submission's clips."""

from typing import Annotated, Literal

from pydantic import Field

from speechboard_scoring.inference.options import Language, ListeningOptions
from speechboard_scoring.measures.normalizers.heard import HeardRule
from speechboard_scoring.messages import Message

ErrorRate = Annotated[
    Literal["pooled", "clips"],
    Field(description=Message("With clips, WER and CER are means of each clip's own rate; with pooled, of all words.")),
]


class ClipOptions(ListeningOptions):
    dnsmos: bool = Field(False, description=Message("Rates the quality of each clip with DNSMOS, on a model worker."))
    language: Language = Field(
        "en", description=Message("The language that the recognizer is to hear, unless utt2lang gives each clip's.")
    )
    normalize: HeardRule = Field(
        "auto",
        description=Message("A rule that rewrites the text and what is heard. With auto, it suits the language."),
    )
    error_rate: ErrorRate = "pooled"
    level: Literal["equal", "as-sent"] = Field(
        "equal",
        description=Message(
            "With equal, the models hear every clip at one level. With as-sent, a team can gain by its choice of level."
        ),
    )

    @property
    def models(self) -> list[str]:
        """Returns the options that name a model or ask for one."""
        return [name for name in ("asr", "speaker", "dnsmos") if getattr(self, name)]
