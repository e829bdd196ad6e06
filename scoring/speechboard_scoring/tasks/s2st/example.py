"""The submission that a team starts from."""

import io
import json
import wave
import zipfile

import numpy as np

from speechboard_scoring.audio.clips import RATE
from speechboard_scoring.formats.examples import Example
from speechboard_scoring.tasks.s2st.reference import S2stInputs

_CLIP = "audio/example.wav"


def example_submission(inputs: S2stInputs) -> Example:
    """Every row names the same short tone, which keeps the file small and costs each model one run."""
    row = {"hyp_text": "Your translation goes here.", "hyp_wav_path": _CLIP, "model_name": "example", "error": None}
    rows = "".join(json.dumps({"id": item} | row, ensure_ascii=False) + "\n" for item in inputs.sources)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in (("results.jsonl", rows.encode()), (_CLIP, tone_wav())):
            member = zipfile.ZipInfo(name)  # with no date, so that the same inputs give the same bytes
            member.external_attr = 0o644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return Example("submission.zip", content.getvalue())


def tone_wav() -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as clip:
        clip.setparams((1, 2, RATE, 0, "NONE", ""))
        clip.writeframes((4000 * np.sin(2 * np.pi * 400 * np.arange(RATE) / RATE)).astype(np.int16).tobytes())
    return content.getvalue()
