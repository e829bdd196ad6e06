"""One contender of `s2st_speed`, in a process of its own. It prints its times and its transcripts as JSON.

Each runs first on the warm-up clips, so that loading is not timed. All decode greedily, in the same precision.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import soundfile
import torch

ON_CUDA = torch.cuda.is_available()
DEVICE, PRECISION = ("cuda", "float16") if ON_CUDA else ("cpu", "float32")
BATCH_SIZE = 64 if ON_CUDA else 8
RATE = 16_000

Contender = Callable[[Path], dict[str, Any]]


def waves_of(folder: Path) -> list[Any]:
    paths = sorted((folder / "submission").iterdir(), key=lambda path: int(path.stem[1:]))
    return [soundfile.read(path, dtype="float32")[0] for path in paths]


def speechboard(name: str) -> Contender:
    from speechboard_scoring import Hooks, evaluate

    class Clock(Hooks):
        def __init__(self) -> None:
            self.times: list[float] = []

        def progress(self, stage: str, done: int, total: int) -> None:
            self.times.append(time.perf_counter())

    def run(folder: Path) -> dict[str, Any]:
        clock, options = Clock(), {"asr": name, "source_language": "zh"}
        result = evaluate("s2st", folder / "reference.jsonl", folder / "submission", options, clock)
        return {"texts": result.statistics["asr_text"].tolist(), "model_seconds": clock.times[-1] - clock.times[0]}

    return run


def released(name: str) -> Contender:
    """`PYTHONPATH` leads to release 0.2.0, whose task lies where today's entry point does not look."""
    from speechboard_scoring.s2st import S2st

    from speechboard_scoring import evaluation

    evaluation.get_task = lambda _: S2st()
    return speechboard(name)


def _whisper(name: str) -> tuple[Any, Any, Callable[[list[Any]], Any]]:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    model = WhisperForConditionalGeneration.from_pretrained(name, dtype=getattr(torch, PRECISION)).to(DEVICE).eval()
    processor = WhisperProcessor.from_pretrained(name)

    def features(waves: list[Any]) -> Any:
        return processor(waves, sampling_rate=RATE, return_tensors="pt").input_features.to(DEVICE, model.dtype)

    return model, processor, features


def transformers(name: str) -> Contender:
    model, processor, features = _whisper(name)

    def run(folder: Path) -> dict[str, Any]:
        waves, texts = waves_of(folder), []
        for first in range(0, len(waves), BATCH_SIZE):
            rows = model.generate(features(waves[first : first + BATCH_SIZE]), language="en", task="transcribe")
            texts += processor.batch_decode(rows, skip_special_tokens=True)
        tokens = sum(len(processor.tokenizer.encode(text, add_special_tokens=False)) for text in texts)
        return {"texts": texts, "tokens": tokens / len(texts)}

    return run


def encoder(name: str) -> Contender:
    model, _, features = _whisper(name)

    def run(folder: Path) -> dict[str, Any]:
        waves = waves_of(folder)
        batch, began = features(waves[:BATCH_SIZE]), time.perf_counter()
        for first in range(0, len(waves), BATCH_SIZE):
            states = model.model.encoder(batch[: len(waves) - first]).last_hidden_state
        states.sum().item()  # This waits for the device.
        return {"seconds": time.perf_counter() - began}

    return run


def faster_whisper(name: str) -> Contender:
    """`name` is the converted model. Its pipeline batches the parts of one recording, so each clip fills a window."""
    import numpy as np
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    model = WhisperModel(name, DEVICE, compute_type=PRECISION, cpu_threads=torch.get_num_threads())
    pipeline = BatchedInferencePipeline(model)

    def run(folder: Path) -> dict[str, Any]:
        waves = waves_of(folder)
        joined = np.concatenate([np.pad(wave, (0, 30 * RATE - len(wave))) for wave in waves])
        spans = [{"start": 30 * number, "end": 30 * (number + 1)} for number in range(len(waves))]
        parts, _ = pipeline.transcribe(joined, "en", beam_size=1, clip_timestamps=spans, batch_size=BATCH_SIZE)
        return {"texts": [part.text for part in parts]}

    return run


if __name__ == "__main__":
    contender, model_name, warm_up, timed = sys.argv[1:]
    contenders = {each.__name__: each for each in (speechboard, released, transformers, encoder, faster_whisper)}
    with torch.no_grad():
        run_on = contenders[contender](model_name)
        run_on(Path(warm_up))
        began = time.perf_counter()
        outcome = run_on(Path(timed))
    on_device = torch.cuda.max_memory_allocated() / 2**20 if ON_CUDA else 0
    print(json.dumps({"seconds": time.perf_counter() - began, "device_megabytes": on_device} | outcome))
