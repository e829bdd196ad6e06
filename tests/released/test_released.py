"""What each release stored still opens whole, and its phases go on scoring."""

import json
import shutil
import zipfile
from functools import cache
from pathlib import Path

import pytest
import yaml
from packaging.version import Version

from speechboard_scoring import task_names
from tests.live.server import Server, open_phase, outcome, upload_example
from tests.live.unserved import UnservedSite, already_migrated
from tests.released.looking import DESCRIBE, LOOK, UPLOAD
from tests.scoring.programs import needs_bubblewrap

pytestmark = pytest.mark.slow

FIRST, SECOND, *LATER = sorted(Path(__file__).parent.glob("[0-9]*"), key=lambda path: Version(path.name))

SCORED_AS_BEFORE = {"status": "scored", "same_scores": True, "setups": 1}
# By release, these are parts of the paths of the phases whose scorers have been corrected since.
CORRECTED = {FIRST: ("/",), SECOND: ("/transcription/", "/recognition/", "/diarization/", "main/translation/")}


def expected(release):
    found = json.loads((release / "expected.json").read_text())
    # Release 0.2.0 gave minDCF an interval and a rank range, which were too narrow.
    for path in [path for path in found if not path.startswith("/")]:
        found[path] = [[*row[:3], None, None] if "min_dcf" in (row[2] or {}) else row for row in found[path]]
    return found


def phases(release):
    return [path for path in expected(release) if not path.startswith("/")]


def after_upgrade(release):
    """A corrected scorer gives a phase a second setup. These files' scores do not move."""
    return {
        path: SCORED_AS_BEFORE | {"setups": 1 + any(part in path for part in CORRECTED.get(release, ()))}
        for path in phases(release)
    }


def phases_of_bundle(bundle):
    with zipfile.ZipFile(bundle) as archive:
        tracks = yaml.safe_load(archive.read("challenge.yaml"))["tracks"]
    tasks = [(track["slug"], task) for track in tracks for task in track["tasks"]]
    return [f"{track}/{task['slug']}/{phase['slug']}" for track, task in tasks for phase in task["phases"]]


@pytest.fixture(params=[FIRST, SECOND, *LATER], ids=lambda path: path.name)
def release(request):
    if request.param in LATER:  # These hold a scoring program.
        request.getfixturevalue("bubblewrap")
    return request.param


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    """Gives a copy of a release's data folder, which is migrated only once, as that takes seconds."""

    @cache
    def original(release):
        shutil.unpack_archive(release / "data.zip", folder := tmp_path_factory.mktemp("released"))
        if release == FIRST:  # No team of its demo had handed one in.
            UnservedSite(folder).query("UPDATE teams_team SET description_key = 'descriptions/a' WHERE id = 1")
        UnservedSite(folder).script("", migrate=True)
        return folder

    return lambda release: UnservedSite(shutil.copytree(original(release), tmp_path_factory.mktemp("copy") / "data"))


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
    shutil.unpack_archive(SECOND / "data.zip", tmp_path)
    stored = UnservedSite(tmp_path)
    drafts = [bool(each) for (each,) in stored.query("SELECT is_draft FROM challenges_challenge ORDER BY id")]
    rows = stored.query("SELECT feedback, revealed_at FROM challenges_phase ORDER BY id")
    phases = [[feedback, revealed_at is not None] for feedback, revealed_at in rows]
    script = """
        import json
        from speechboard.challenges.models import Challenge
        phases = [[phase.feedback, phase.is_final] for phase in Phase.objects.order_by("id")]
        print(json.dumps([[each.is_draft for each in Challenge.objects.all()], phases]))
    """
    assert json.loads(migrated(SECOND).script(script)) == [drafts, phases]
    assert any(is_final for _feedback, is_final in phases) and not all(drafts)


def test_backup_is_restored_and_each_phase_scores_an_upload(release, tmp_path):
    site = UnservedSite(tmp_path)
    site.run("restore", release / "backup.zip").check_returncode()
    found, uploads = map(json.loads, site.script(LOOK + UPLOAD).splitlines())
    assert (found, uploads) == (expected(release), after_upgrade(release))


def test_bundles_are_imported_and_each_phase_scores_an_upload(release, tmp_path):
    site, bundles = UnservedSite(already_migrated(tmp_path)), sorted(release.glob("bundle*.zip"))
    for bundle in bundles:
        site.run("import", bundle, "--approve-programs").check_returncode()
    uploads = json.loads(site.script(UPLOAD))
    assert uploads == {path: SCORED_AS_BEFORE for bundle in bundles for path in phases_of_bundle(bundle)}
    assert len(uploads) >= 7 and set(uploads) < set(phases(release))


@needs_bubblewrap
def test_demo_scores_every_task_in_the_data_folder_of_an_earlier_demo(tmp_path):
    shutil.unpack_archive(SECOND / "data.zip", tmp_path / "data")
    # The demo that made the folder has loaded the others.
    with Server(
        "demo", tmp_path, "--model-workers=0", examples=["alignment", "fourtasks", "labels", "listening"]
    ) as server:
        api = server.api()
        sent = {kind: upload_example(api, kind) for kind in task_names()}
        for kind, submission in sent.items():
            assert outcome(api, submission)["status"] == "scored"
            assert "Demo team" in api.get(f"/phases/{open_phase(api, kind)}/leaderboard").text
