"""How clean a clip sounds, by DNSMOS P.835. The package speechmos carries the weights."""

from collections.abc import Sequence

from speechboard_scoring.audio.clips import RATE, Clip
from speechboard_scoring.hooks import Hooks, ModelMissing
from speechboard_scoring.inference.local import runtime
from speechboard_scoring.inference.stages import Stage, run_clip_stage
from speechboard_scoring.messages import Message

PACKAGE = "speechmos"
STAGE = Stage("dnsmos", revision=1, title=Message("Rating quality"))


def overall_quality(clips: Sequence[Clip], hooks: Hooks) -> list[float]:
    """Returns a score from 1 to 5 for each clip."""
    return run_clip_stage(hooks, STAGE, None, clips, _rate)


def _rate(clip: Clip) -> float:
    try:
        from speechmos import dnsmos
    except ImportError as error:
        raise ModelMissing(Message("DNSMOS needs Speechboard's `dnsmos` extra where the models run.")) from error
    with runtime.explaining_faults(Message("quality")):
        return round(float(dnsmos.run(runtime.samples_of(clip), RATE)["ovrl_mos"]), 3)
