"""From synthesized speech to a board, with Whisper and a small language model. It shows the path, not a good judge."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from importlib.util import find_spec

from tests.live.server import SPEECHBOARD
from tests.parts import require
from tests.scoring.model_clips import WHISPER
from tests.scoring.real_servers import serving_smollm
from tests.site.cast import board_rows, file, make_challenge, make_phase, member, person, scored


def test_a_blind_contest_from_recordings_to_a_judges_place_on_the_board(tmp_path, db, client):
    require(find_spec("torch") and shutil.which("espeak-ng"), "needs the models extra and espeak-ng")

    def stance(line):
        subprocess.run([*SPEECHBOARD, "stance", *line.split()], cwd=tmp_path, check=True)

    stance("example --output data --conversations 2")
    stance("clips --conversations data/conversations.csv --audio data/audio --output clips")
    stance("blind --clips clips --output blind")
    with serving_smollm("JUDGE", tmp_path):
        stance(f"judge --clips blind/pack.zip --model smollm2 --asr {WHISPER}")
    with closing(sqlite3.connect(tmp_path / "runs/.cache.sqlite")) as cache:
        assert "business and then go" in json.dumps(cache.execute("SELECT value FROM stage_results").fetchall())

    shutil.make_archive(tmp_path / "upload", "zip", tmp_path / "runs/smollm2-asr")
    challenge = make_challenge("cup", person("organizer"))
    phase = make_phase(challenge, "stance", file((tmp_path / "blind/reference.csv").read_bytes(), "reference.csv"))
    submission = scored(member("judge", challenge), phase, file((tmp_path / "upload.zip").read_bytes(), "runs.zip"))
    (row,) = board_rows(client, phase)
    assert (submission.evaluation.status, row["rank"]) == ("scored", 1)
    assert row["metrics"]["failure_rate"] < 1 and row["metrics"]["item_disagreement"] is not None
