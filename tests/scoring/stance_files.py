"""Small folders of clips, a judge that goes by pitch, and the `stance` commands."""

import base64
import csv
import io
import json
from functools import cache

import numpy as np
import soundfile

from speechboard.cli.main import main
from speechboard_scoring.audio.encoding import encode
from tests.scoring.fake_model_server import says
from tests.scoring.model_clips import tone

HIGH, LOW = 400, 150  # the positive pole speaks high


def command(*words):
    try:
        return main(["stance", *map(str, words)])
    except SystemExit as stop:
        return stop.code


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_manifest(folder):
    return [json.loads(line) for line in (folder / "clips.jsonl").read_text().splitlines()]


def write_manifest(folder, items):
    (folder / "clips.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))


@cache
def flac_tone(seconds, hertz):
    return encode(tone(seconds, hertz), "FLAC")


def make_clips(folder, conversations=4):
    """In each conversation, `a` has two clips of S0, and `b` one of S7. Even conversations are positive."""
    items, rows = [], ["dimension,prompt_id_unique,a_id,b_id,role_a,role_b"]
    folder.mkdir()

    def clip(name, seconds, hertz):
        (folder / name).write_bytes(flac_tone(seconds, hertz))
        return name

    for number in range(conversations):
        is_positive, step = number % 2 == 0, number % 8
        ids = {"prompt_id_unique": f"P{number:04d}_v1_ANCP_x", "a_id": f"first{number}", "b_id": f"second{number}"}
        hertz, words = (HIGH + step, f"so glad {number}") if is_positive else (LOW + step, f"go away {number}")
        for index in (1, 2):
            sound = {"audio": clip(f"{number}-{index}.flac", index, hertz), "transcript": f"{words} {index}"}
            items.append({"dimension": "S0", **ids, "speaker": "a", "ipus": [[1234, 5678]], **sound})
        target = {"audio": clip(f"{number}-t.flac", 3, hertz), "transcript": words}
        context = {"context_audio": clip(f"{number}-c.flac", 0.5, 260 + step), "context_transcript": "well"}
        items.append(
            {"dimension": "S7", **ids, "speaker": "b", **target, **context, "target_position": 1 + number // 2 % 2}
        )
        rows.append(f"S0,{','.join(ids.values())},{'Warm' if is_positive else 'Aloof'},")
        rows.append(f"S7,{','.join(ids.values())},,{'Meek' if is_positive else 'Forceful'}")
    write_manifest(folder, items)
    (folder / "reference.csv").write_text("\n".join(rows) + "\n")
    return folder


def sounds(request):
    parts = request.json["messages"][0]["content"]
    encoded = [part["input_audio"]["data"] for part in parts if part["type"] == "input_audio"]
    return [soundfile.read(io.BytesIO(base64.b64decode(each))) for each in encoded]


def words(request):
    content = request.json["messages"][0]["content"]
    return content if isinstance(content, str) else "".join(part.get("text", "<audio>") for part in content)


def verdict(choice, probability=0.9, **how):
    return says(json.dumps({"choice": choice, "probability": probability, "evidence": ["a cue", "另一个"]}), **how)


def by_pitch(request):
    """Of the longest recording, which is the target."""
    samples = max((samples for samples, _ in sounds(request)), key=len)
    hertz = np.abs(np.fft.rfft(samples)).argmax() * 16_000 / len(samples)
    return verdict("P" if hertz > 300 else "N")
