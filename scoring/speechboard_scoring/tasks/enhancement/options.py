"""What a setup says about scoring enhanced speech."""

from pydantic import Field

from speechboard_scoring.families.clips.options import ClipOptions, ErrorRate
from speechboard_scoring.messages import Message


class EnhancementOptions(ClipOptions):
    error_rate: ErrorRate = "clips"
    pesq: bool = Field(
        False, description=Message("Computes PESQ. It needs the extra pesq, whose licence restricts commercial use.")
    )
