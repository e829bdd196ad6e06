"""What a setup says about scoring utterances."""

from typing import Literal

from pydantic import Field

from speechboard_scoring.formats.texts import DEFAULT_MAX_CHARACTERS, MaxCharacters
from speechboard_scoring.measures.normalizers.rules import Rule
from speechboard_scoring.messages import Message
from speechboard_scoring.options import Options, preset_option

PRESETS: dict[str, dict[str, object]] = {
    "open-asr": {"normalize": "open-asr", "merge_compounds": True, "skip_empty": True, "average": "dataset"},
    "mlc-slm": {"normalize": "mlc-slm", "merge_compounds": False, "skip_empty": False, "average": "pooled"},
}


class AsrOptions(Options):
    preset: Literal["open-asr", "mlc-slm"] | None = preset_option()
    normalize: Rule = Field(
        "none", description=Message("A rule that rewrites the reference and the submission before they are compared.")
    )
    merge_compounds: bool = Field(
        False, description=Message('Words that differ only in their spaces match, as "white paper" and "whitepaper".')
    )
    skip_empty: bool = Field(
        False, description=Message("An utterance whose reference has no word after normalizing is not scored.")
    )
    max_characters: MaxCharacters = DEFAULT_MAX_CHARACTERS
