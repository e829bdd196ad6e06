"""What a setup says about scoring synthesized speech."""

from typing import Literal

from speechboard_scoring.families.clips.options import ClipOptions
from speechboard_scoring.options import Options, preset_option

PRESETS: dict[str, dict[str, object]] = {
    "seed-tts": {"asr": "openai/whisper-large-v3", "normalize": "seed-tts", "error_rate": "clips", "level": "as-sent"}
}


class _Preset(Options):
    preset: Literal["seed-tts"] | None = preset_option()


# Pydantic lists the fields of the last base first, and the admin shows them in that order.
class TtsOptions(ClipOptions, _Preset):
    pass
