"""Non-verbal sounds as STEB finds them, by the BEATs model of PretrainedSED."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from speechboard_scoring.audio.clips import RATE, Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.isolated.child import Child, Program
from speechboard_scoring.inference.isolated.samples import packed, samples_of
from speechboard_scoring.inference.local import batching, runtime
from speechboard_scoring.inference.local.events import TAGS, Event
from speechboard_scoring.inference.settings import DEFAULT_BATCH_SIZE, read_settings
from speechboard_scoring.inference.stages import Stage, batches, run_stage
from speechboard_scoring.messages import Message

STAGE = Stage("beats-events", revision=1, title=Message("Finding sound events"))
PYTHON_VARIABLE = "SPEECHBOARD_BEATS_PYTHON"
FOLDER_VARIABLE = "SPEECHBOARD_BEATS_FOLDER"
SCRIPT = Path(__file__).with_name("beats_script.py")
PACKAGES = ("torch", "torchaudio", "numpy")
CHUNK = 10 * RATE
FRAMES_PER_SECOND = 25
MEDIAN_FRAMES = 9
THRESHOLD = 0.5
CLASS_TAGS = TAGS | {"Giggle": "[Laughter]"}  # STEB's table of other spellings makes a tag of this class too.
CLASSES = sorted(CLASS_TAGS)  # The model lists them in this order too.

child = Child(Program("BEATs", SCRIPT, PYTHON_VARIABLE, PACKAGES, FOLDER_VARIABLE, "fschmid56/PretrainedSED"))


def detect(clips: Sequence[Clip], name: str, hooks: Hooks) -> list[list[Event]]:
    """Returns each clip's events in STEB's order: by class, and then by onset."""

    def compute(wanted: Sequence[Clip]) -> Iterator[dict[int, list[Event]]]:
        size = read_settings().batch_size or DEFAULT_BATCH_SIZE
        for samples in batching.prefetched(batches(range(len(wanted)), size), lambda index: samples_of(wanted[index])):
            chunks = [(index, chunk) for index in samples for chunk in chunks_of(samples[index])]
            frames: dict[int, list[np.ndarray]] = {index: [] for index in samples}
            for batch in batches(chunks, size):
                results = child.run(name, [{"samples": packed(chunk), "classes": CLASSES} for _, chunk in batch])
                for (index, _), result in zip(batch, results, strict=True):
                    frames[index].append(result)
            yield {
                index: events_of(np.concatenate(parts), len(samples[index]) / RATE) if parts else []
                for index, parts in frames.items()
            }

    recipe = [name, CHUNK, FRAMES_PER_SECOND, MEDIAN_FRAMES, THRESHOLD, CLASS_TAGS]
    results = run_stage(hooks, STAGE, recipe, clips, lambda clip: clip.sha256, compute)
    return [[Event(*event) for event in found] for found in results]


def chunks_of(samples: np.ndarray) -> list[np.ndarray]:
    """The last chunk is padded with zeros. Silence has no chunks."""
    if runtime.is_silent(samples):
        return []
    return list(np.pad(samples, (0, -len(samples) % CHUNK)).reshape(-1, CHUNK))


def events_of(probabilities: np.ndarray, seconds: float) -> list[Event]:
    """Returns an event for each unbroken run of frames (rows) in which a class (column) is above the threshold.

    One that begins in the padding counts, as it does for STEB, and has the clip's end as its onset.
    """
    from scipy.ndimage import median_filter

    active = median_filter(probabilities, (MEDIAN_FRAMES, 1)) > THRESHOLD
    begins = np.diff(active.astype(int), axis=0, prepend=0) == 1
    return [
        Event(min(int(frame) / FRAMES_PER_SECOND, seconds), CLASS_TAGS[CLASSES[column]])
        for column, frame in np.argwhere(begins.T)
    ]
