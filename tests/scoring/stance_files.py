"""Small folders of clips, a judge that goes by pitch, and the `stance` commands."""

import base64
import csv
import io
import json

import numpy as np
import soundfile

from speechboard.cli.main import main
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


def make_clips(folder, conversations=4):
    """In each conversation, `a` has two clips of S0, and `b` one of S7. Even conversations are positive."""
    items, rows = [], ["dimension,prompt_id_unique,a_id,b_id,role_a,role_b"]
    folder.mkdir()

    def clip(name, seconds, hertz):
        soundfile.write(folder / name, tone(seconds, hertz), 16_000)
        return name

    for number in range(conversations):
        is_positive = number % 2 == 0
        ids = {"prompt_id_unique": f"P{number:04d}_v1_ANCP_x", "a_id": f"first{number}", "b_id": f"second{number}"}
        hertz, words = (HIGH + number, f"so glad {number}") if is_positive else (LOW + number, f"go away {number}")
        for index in (1, 2):
            sound = {"audio": clip(f"{number}-{index}.flac", index, hertz), "transcript": f"{words} {index}"}
            items.append({"dimension": "S0", **ids, "speaker": "a", "ipus": [[1234, 5678]], **sound})
        target = {"audio": clip(f"{number}-t.flac", 3, hertz), "transcript": words}
        context = {"context_audio": clip(f"{number}-c.flac", 0.5, 260 + number), "context_transcript": "well"}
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
