"""A site of release 0.2.0 is upgraded in its open phases, while uploads wait and its references are in GBK."""

import hashlib
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest

from tests.live.server import Server, outcome, upload, wait_for
from tests.live.unserved import UnservedSite

pytestmark = pytest.mark.slow

STORED = Path(__file__).parent / "0.2.0/waiting.zip"
SPEECH, QUESTIONS = 1, 2

# A file is named for the state that it was left in. The first has none of the four items right, and each next one more.
STATES = ["scored", "scoring", "queued", "checking", "received"]
SCORES = {SPEECH: ("wer", [0.4, 0.3, 0.2, 0.1, 0]), QUESTIONS: ("accuracy", [0, 0.25, 0.5, 0.75, 1])}
PERFECT = "u0 今 天 的 会 议\nu1 改 到 下 午 开\nu2 请 大 家 准 时\nu3 我 们 看 数 据\n"

SENT = """
    SELECT submission.id, phase_id, person.name, status, received_at, sha256, file_name
    FROM submissions_submission submission
    JOIN submissions_evaluation ON submission_id = submission.id
    JOIN accounts_user person ON person.id = user_id
    ORDER BY submission.id
"""


def api_of(server, name):
    headers = {"Authorization": f"Bearer synthetic-{name}"}
    return httpx.Client(base_url=f"{server.url}/api/v1", headers=headers, timeout=30, trust_env=False)


def board(api, phase):
    metric, rows = SCORES[phase][0], api.get(f"/phases/{phase}/leaderboard").json()["items"]
    return [(row["rank"], row["team"].removeprefix("Team "), round(row["metrics"][metric], 6)) for row in rows]


def quotas(apis):
    return {name: [each["remaining"] for each in api.get("/phases").json()["items"]] for name, api in apis.items()}


def test_no_waiting_upload_is_lost_and_the_contest_goes_on(tmp_path):
    shutil.unpack_archive(STORED, tmp_path / "data")
    site = UnservedSite(tmp_path / "data")
    sent = site.query(SENT)
    assert [(status, Path(name).stem) for *_, status, _, _, name in sent[::2]] == [(each, each) for each in STATES]

    with Server("serve", tmp_path, "--model-workers=0") as server:
        apis = {name: api_of(server, name) for name in "abcd"}
        left = {"a": [0, 1], "b": [1, 1], "c": [1, 1], "d": [1, 0]}
        assert quotas(apis) == left

        for number, phase, name, state, received_at, sha256, _ in sent:
            found, (metric, values) = outcome(apis[name], number), SCORES[phase]
            assert found["status"] == "scored", found
            assert found["metrics"][metric] == pytest.approx(values[STATES.index(state)])
            # The API gives milliseconds.
            then = datetime.fromisoformat(received_at[:23]).replace(tzinfo=UTC)
            assert (datetime.fromisoformat(found["received_at"]), found["sha256"]) == (then, sha256)

        wait_for(lambda: len(board(apis["a"], SPEECH)) == 4)  # It switches once its earlier score is computed again.
        assert board(apis["a"], SPEECH) == [(1, "a", 0), (2, "d", 0.1), (3, "c", 0.2), (4, "b", 0.3)]
        assert board(apis["a"], QUESTIONS) == [(1, "d", 1), (2, "a", 0.75), (3, "b", 0.5), (4, "c", 0.25)]
        assert quotas(apis) == left

        over_quota = apis["a"].post(f"/phases/{SPEECH}/submissions", files={"file": ("new.txt", PERFECT + "\n")})
        assert over_quota.status_code == 429
        refused = outcome(apis["b"], upload(apis["b"], SPEECH, PERFECT.encode("gbk"), "new.txt"))
        assert refused["status"] == "rejected" and "UTF-8" in refused["findings"][0]["message"]
        new = outcome(apis["b"], upload(apis["b"], SPEECH, PERFECT.encode(), "new.txt"))
        assert (new["status"], new["sha256"]) == ("scored", hashlib.sha256(PERFECT.encode()).hexdigest())
        assert board(apis["b"], SPEECH)[:2] == [(1, "a", 0), (1, "b", 0)]
        assert quotas(apis) == left | {"b": [0, 1]}

        doctor = site.run("doctor")
        assert doctor.returncode == 0 and "Every board has the scores of the installed scorers" in doctor.stdout, doctor

    # Each was scored once, and the corrected scorer has scored the first upload again.
    waited = [number for number, _, _, state, *_ in sent if state != "scored"]
    logged = map(int, re.findall(r"Submission (\d+) \(evaluation \d+\): scored", server.log))
    assert sorted(logged) == [1, *waited, new["id"]]
    assert "Traceback" not in server.log
