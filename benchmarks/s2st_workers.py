"""One speech submission on one model worker and on four, with a recognizer that takes a fixed time for each clip.

python -m benchmarks.s2st_workers        (about 3 minutes)

The site and its workers are real processes. The time is from the upload to the score.
"""

import io
import json
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
import soundfile

from tests.live.server import Server, outcome, upload
from tests.scoring.fake_model_server import FakeServer, Reply

CLIPS, CLIP_SECONDS, MODEL_SECONDS = 400, 3, 0.25
PART_SECONDS = 30  # 40 parts; a STEB upload has about 200 of the usual size
TARGET = 3.4
SENTENCE = "the rain has stopped at last"


def noise_clips(count: int, seconds: int) -> bytes:
    generator, content = np.random.default_rng(0), io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for number in range(count):
            soundfile.write(clip := io.BytesIO(), generator.uniform(-0.3, 0.3, 16_000 * seconds), 16_000, format="WAV")
            archive.writestr(f"u{number}.wav", clip.getvalue())
    return content.getvalue()


def seconds_to_score(workers: int, content: bytes) -> tuple[float, dict]:
    with tempfile.TemporaryDirectory() as name, FakeServer(Reply({"text": SENTENCE}, delay=MODEL_SECONDS)) as model:
        folder = Path(name)
        rows = [
            {"id": f"u{number}", "translation": {"en": SENTENCE + " again" * (number % 3)}} for number in range(CLIPS)
        ]
        (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        # One request at a time, so that a worker is as busy with a clip as it is with a model of its own.
        settings = {"ASR_URLS": model.url, "ASR_CONCURRENCY": "1", "PART_SECONDS": str(PART_SECONDS)}
        variables = {f"SPEECHBOARD_{key}": value for key, value in settings.items()}
        with Server("demo", folder, f"--model-workers={workers}", **variables) as site:
            phase = site.add_phase("s2st", folder / "rows.jsonl", options={"asr": "fake", "asr_backend": "server"})
            api, before, started = site.api(), len(model.requests), time.perf_counter()
            identifier = upload(api, phase, content, "clips.zip")
            while not api.get(f"/submissions/{identifier}").json()["finished"]:
                time.sleep(0.25)
            seconds, result = time.perf_counter() - started, outcome(api, identifier)
        if result["status"] != "scored" or len(model.requests) - before != CLIPS:
            raise SystemExit(f"{len(model.requests) - before} requests for {CLIPS} clips: {result}")
    print(f"{workers} worker(s): {seconds:.1f} s")
    return seconds, result["metrics"]


if __name__ == "__main__":
    content = noise_clips(CLIPS, CLIP_SECONDS)
    (one, metrics), (four, shared_metrics) = (seconds_to_score(workers, content) for workers in (1, 4))
    print(f"Four workers are {one / four:.2f} times as fast as one.")
    if metrics != shared_metrics:
        raise SystemExit(f"The scores differ: {metrics} and {shared_metrics}")
    if one / four < TARGET:
        raise SystemExit(f"Below the target of {TARGET}.")
