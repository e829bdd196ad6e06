"""What each release stored still opens whole, and its phases go on scoring."""

import json
import shutil
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest

from speechboard.config.data_folder import DATABASE
from speechboard_scoring import task_names
from tests.live.server import Server, open_phase, outcome, upload_example
from tests.live.unserved import UnservedSite, already_migrated
from tests.released.looking import DESCRIBE, LOOK, UPLOAD
from tests.scoring.programs import needs_bubblewrap

pytestmark = pytest.mark.slow

FIRST, *LATER = sorted(Path(__file__).parent.glob("[0-9]*"))
each_release = pytest.mark.parametrize("release", [FIRST, *LATER], ids=lambda path: path.name)

SCORED_AS_BEFORE = {"status": "scored", "same_scores": True, "setups": 1}
# The phases of 0.2.0 whose scorers have been corrected since.
CORRECTED = ("/transcription/", "/recognition/", "/diarization/", "main/translation/")


def expected(release):
    found = json.loads((release / "expected.json").read_text())
    # Release 0.2.0 gave minDCF an interval and a rank range, which were too narrow.
    for path in [path for path in found if not path.startswith("/")]:
        found[path] = [[*row[:3], None, None] if "min_dcf" in (row[2] or {}) else row for row in found[path]]
    return found


def phases(release):
    return [path for path in expected(release) if not path.startswith("/")]


def after_upgrade(release):
    """A corrected scorer gives a phase a second setup, as all do after 0.1.0. These files' scores do not move."""
    return {
        path: SCORED_AS_BEFORE | {"setups": 1 + (release == FIRST or any(part in path for part in CORRECTED))}
        for path in phases(release)
    }


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    """Gives a copy of a release's data folder, which is migrated only once, as that takes seconds."""

    @cache
    def original(release):
        shutil.unpack_archive(release / "data.zip", folder := tmp_path_factory.mktemp("released"))
        if release == FIRST:  # No team of its demo had handed one in.
            query(folder, "UPDATE teams_team SET description_key = 'descriptions/a' WHERE id = 1")
        UnservedSite(folder).script("", migrate=True)
        return folder

    return lambda release: UnservedSite(shutil.copytree(original(release), tmp_path_factory.mktemp("copy") / "data"))


def query(folder, statement):
    with closing(sqlite3.connect(folder / DATABASE)) as database, database:
        return database.execute(statement).fetchall()


@each_release
def test_data_folder_opens_and_each_phase_scores_an_upload(release, migrated):
    found, setups, uploads = map(json.loads, migrated(release).script(LOOK + DESCRIBE + UPLOAD).splitlines())
    assert found == expected(release)
    for (version, options, metrics, parts), (version_today, options_today, *today) in setups:
        assert version in ((1,) if release == FIRST else (version_today - 1, version_today))
        assert parts == today[1]
        assert all(then.items() <= now.items() for then, now in zip(metrics, today[0][: len(metrics)], strict=True))
        assert options.items() <= options_today.items()
    assert uploads == after_upgrade(release)


def test_system_description_stands_for_every_task_of_its_challenge(migrated):
    script = """
        from speechboard.challenges.models import TrackTask
        from speechboard.teams.descriptions import described_teams
        team = Team.objects.get(pk=1)
        print({(task.challenge == team.challenge, 1 in described_teams(task.phases.first()))
            for task in TrackTask.objects.all()}
            == {(True, True), (False, False)}, {each.file_key for each in team.descriptions.all()})
    """
    assert migrated(FIRST).script(script).strip() == "True {'descriptions/a'}"


def test_stored_challenges_keep_their_settings_and_their_final_results(migrated, tmp_path):
    shutil.unpack_archive(LATER[0] / "data.zip", tmp_path)
    drafts = [bool(each) for (each,) in query(tmp_path, "SELECT is_draft FROM challenges_challenge ORDER BY id")]
    rows = query(tmp_path, "SELECT feedback, revealed_at FROM challenges_phase ORDER BY id")
    phases = [[feedback, revealed_at is not None] for feedback, revealed_at in rows]
    script = """
        import json
        from speechboard.challenges.models import Challenge
        phases = [[phase.feedback, phase.is_final] for phase in Phase.objects.order_by("id")]
        print(json.dumps([[each.is_draft for each in Challenge.objects.all()], phases]))
    """
    assert json.loads(migrated(LATER[0]).script(script)) == [drafts, phases]
    assert any(is_final for _feedback, is_final in phases) and not all(drafts)


@each_release
def test_backup_is_restored_and_each_phase_scores_an_upload(release, tmp_path):
    site = UnservedSite(tmp_path)
    site.run("restore", release / "backup.zip").check_returncode()
    found, uploads = map(json.loads, site.script(LOOK + UPLOAD).splitlines())
    assert (found, uploads) == (expected(release), after_upgrade(release))


@each_release
def test_bundle_is_imported_and_each_phase_scores_an_upload(release, tmp_path):
    UnservedSite(already_migrated(tmp_path)).run("import", release / "bundle.zip").check_returncode()
    uploads = json.loads(UnservedSite(tmp_path).script(UPLOAD))
    assert list(uploads.values()) == [SCORED_AS_BEFORE] * 7
    assert set(uploads) < set(phases(release))


@needs_bubblewrap
def test_demo_scores_every_task_in_the_data_folder_of_the_last_release(tmp_path):
    shutil.unpack_archive(LATER[-1] / "data.zip", tmp_path / "data")
    # The demo that made the folder has loaded the others.
    with Server(
        "demo", tmp_path, "--model-workers=0", examples=["alignment", "fourtasks", "labels", "listening"]
    ) as server:
        api = server.api()
        sent = {kind: upload_example(api, kind) for kind in task_names()}
        for kind, submission in sent.items():
            assert outcome(api, submission)["status"] == "scored"
            assert "Demo team" in api.get(f"/phases/{open_phase(api, kind)}/leaderboard").text
