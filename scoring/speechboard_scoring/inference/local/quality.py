"""How clean a clip sounds, by DNSMOS P.835. The package speechmos carries the weights."""

from collections.abc import Iterator, Sequence

from speechboard_scoring.audio.clips import RATE, Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.local import runtime
from speechboard_scoring.inference.stages import Stage, run_stage
from speechboard_scoring.messages import Message

PACKAGE = "speechmos"
STAGE = Stage("dnsmos", revision=1, title=Message("Rating quality"))


def overall_quality(clips: Sequence[Clip], hooks: Hooks) -> list[float]:
    """From 1 to 5."""

    def compute(wanted: Sequence[Clip]) -> Iterator[tuple[int, float]]:
        for index, clip in enumerate(wanted):
            with runtime.running(Message("quality")):
                from speechmos import dnsmos

                score = float(dnsmos.run(runtime.samples_of(clip), RATE)["ovrl_mos"])
            yield index, round(score, 3)

    return run_stage(hooks, STAGE, None, clips, lambda clip: clip.sha256, compute)
