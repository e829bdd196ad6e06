"""The submission that a team starts from."""

import json

from speechboard_scoring.audio.encoding import tone_wav
from speechboard_scoring.formats.examples import Example, example_zip
from speechboard_scoring.tasks.s2st.reference import S2stInputs

_CLIP = "audio/example.wav"


def example_submission(inputs: S2stInputs) -> Example:
    """Every row names the same short tone, which keeps the file small and costs each model one run."""
    row = {"hyp_text": "Your translation goes here.", "hyp_wav_path": _CLIP, "model_name": "example", "error": None}
    rows = "".join(json.dumps({"id": item} | row, ensure_ascii=False) + "\n" for item in inputs.sources)
    return example_zip([("results.jsonl", rows.encode()), (_CLIP, tone_wav())])
