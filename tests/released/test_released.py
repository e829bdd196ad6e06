"""What each release stored still opens whole, and its phases go on scoring."""

import json
import shutil
from pathlib import Path

import pytest

from tests.live.server import Server, open_phase, outcome, upload_example
from tests.live.unserved import UnservedSite
from tests.released.looking import DESCRIBE, LOOK, UPLOAD

pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize("release", sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda path: path.name),
]

SCORED_AS_BEFORE = {"status": "scored", "same_scores": True, "setups": 1}
# These scorers were corrected after 0.1.0, so their phases get a second setup. These files' scores do not move.
CORRECTED = dict.fromkeys(["zh-en/translation/dev", "main/stance/dev"], SCORED_AS_BEFORE | {"setups": 2})


def expected(release):
    return json.loads((release / "expected.json").read_text())


def phases(release):
    return [path for path in expected(release) if not path.startswith("/")]


def test_data_folder_opens_and_each_phase_scores_an_upload(release, tmp_path):
    shutil.unpack_archive(release / "data.zip", tmp_path)
    site = UnservedSite(tmp_path)
    assert json.loads(site.script(LOOK, migrate=True)) == expected(release)
    for (version, options, *described), (_, options_today, *described_today) in json.loads(site.script(DESCRIBE)):
        assert (version, described) == (1, described_today)
        assert options.items() <= options_today.items()
    assert json.loads(site.script(UPLOAD)) == dict.fromkeys(phases(release), SCORED_AS_BEFORE) | CORRECTED


def test_backup_is_restored_and_each_phase_scores_an_upload(release, tmp_path):
    site = UnservedSite(tmp_path)
    site.run("restore", release / "backup.zip").check_returncode()
    assert json.loads(site.script(LOOK)) == expected(release)
    assert json.loads(site.script(UPLOAD)) == dict.fromkeys(phases(release), SCORED_AS_BEFORE) | CORRECTED


def test_bundle_is_imported_and_each_phase_scores_an_upload(release, tmp_path):
    UnservedSite(tmp_path).run("import", release / "bundle.zip").check_returncode()
    uploads = json.loads(UnservedSite(tmp_path).script(UPLOAD))
    assert list(uploads.values()) == [SCORED_AS_BEFORE] * 7
    assert set(uploads) < set(phases(release))


def test_demo_scores_every_task_in_the_data_folder(release, tmp_path):
    shutil.unpack_archive(release / "data.zip", tmp_path / "data")
    for example in ("smartglasses", "stancebench", "steb"):  # as the demo that made the folder left them
        (tmp_path / f"data/loaded-{example}").touch()
    with Server("demo", tmp_path, "--model-workers=0") as server:
        api = server.api()
        sent = {kind: upload_example(api, kind) for kind in ("tsa-asr", "slu", "s2st", "stance")}
        for kind, submission in sent.items():
            assert outcome(api, submission)["status"] == "scored"
            assert "Demo team" in api.get(f"/phases/{open_phase(api, kind)}/leaderboard").text
