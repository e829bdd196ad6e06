"""COMET, CometKiwi and XCOMET. Their package pins old libraries, so they run in a process of their own."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from speechboard_scoring.audio.sample import SAMPLE_SENTENCE
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.isolated.child import SAFE_TORCH, Child, Program
from speechboard_scoring.inference.stages import Stage, batches, run_stage
from speechboard_scoring.messages import Message

PYTHON_VARIABLE = "SPEECHBOARD_COMET_PYTHON"
SCRIPT = Path(__file__).with_name("comet_script.py")
SAMPLES_AT_ONCE = 256

# Each entry has the metric, the option that names its model, and whether it sees the reference translation.
METRICS = (
    ("comet", "comet", True),
    ("comet_qe", "comet_qe", False),
    ("xcomet", "xcomet", True),
    ("xcomet_qe", "xcomet", False),
)

Sample = Mapping[str, str]  # The keys are `src`, `mt` and perhaps `ref`.

# An older Lightning calls whichever function a checkpoint names as its `_instantiator`.
MIN_VERSIONS = (SAFE_TORCH, ("pytorch-lightning", "2.6.6"))

child = Child(Program("COMET", SCRIPT, PYTHON_VARIABLE, ("unbabel-comet",), downloads=True, min_versions=MIN_VERSIONS))


def score(samples: Sequence[Sample], name: str, metric: str, hooks: Hooks) -> list[float]:
    def compute(wanted: Sequence[Sample]) -> Iterator[dict[int, float]]:
        for indices in batches(range(len(wanted)), SAMPLES_AT_ONCE):
            scores = child.run(name, [wanted[index] for index in indices])
            yield dict(zip(indices, map(float, scores), strict=True))

    stage = Stage("comet", revision=1, title=Message("Scoring {metric}", metric=metric))
    return run_stage(hooks, stage, name, samples, lambda sample: sample, compute)


def try_model(name: str, role: str, count: int = 1) -> None:
    """`role` is the option that names the model. Nothing is remembered, so the model must really answer."""
    sides = ("src", "mt") if role == "comet_qe" else ("src", "mt", "ref")
    score([dict.fromkeys(sides, f"{SAMPLE_SENTENCE} {number}") for number in range(count)], name, role, Hooks())
