"""What release 0.2.0 stored in GB18030, Windows-1252 or UTF-32 is converted once, and scores as it did."""

import json
import shutil
import zipfile
from contextlib import nullcontext
from pathlib import Path

import pytest

from tests.live.parts import s3
from tests.live.unserved import UnservedSite

pytestmark = pytest.mark.slow

STORED = Path(__file__).parent / "0.2.0/encodings"

PRELUDE = f"""
import hashlib, json
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.test import Client
from speechboard.challenges.bundles.exporting import export_bundle
from speechboard.challenges.bundles.importing import import_bundle
from speechboard.core.storage import read_bytes
from speechboard_scoring.task import get_task

STORED = pathlib.Path({str(STORED)!r})
for kind in ("asr", "tsa-asr"):
    get_task(kind).warm_up()  # Otherwise each job would import it again.

def keys():
    folders = default_storage.listdir("")[0]
    return {{f"{{folder}}/{{name}}" for folder in folders for name in default_storage.listdir(folder)[1]}}

def scores():
    "Returns the scores under the active setups. After a restore, they are those that release 0.2.0 computed."
    found = {{}}
    for each in Evaluation.objects.filter(status="scored"):
        if each.setup_id == each.setup.phase.active_setup_id:
            found[each.submission_id] = each.metrics
    return found

def check_downloads():
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get(name="organizer"))
    hashes = {{each.get_absolute_url() + "file": each.sha256 for each in Submission.objects.exclude(file_key="")}}
    for each in Setup.objects.all():
        hashes[f"/admin/challenges/phase/{{each.phase_id}}/setups/{{each.version}}/reference"] = each.reference_sha256
    for url, sha256 in hashes.items():
        assert hashlib.sha256(client.get(url).getvalue()).hexdigest() == sha256, url
"""

INTERRUPT_AND_RESCORE = """
from importlib import import_module
from unittest import mock
from django.apps import apps
from speechboard.operations.restore import restore
from speechboard.workers.sweeper import follow_scorers

save, copies = default_storage.save, []

def die_in_third_copy(key, content):
    copies.extend([key] * key.startswith("converted/"))
    if len(copies) < 3:
        return save(key, content)
    save(key, file("cut short"))
    raise KeyboardInterrupt

with mock.patch.object(default_storage._wrapped, "save", die_in_third_copy):
    try:
        restore((STORED / "backup.zip").open("rb"))
    except KeyboardInterrupt:
        assert Original.objects.exists()
assert len(copies) == 3
call_command("migrate", verbosity=0)
call_command("createcachetable", verbosity=0)

def state():
    return keys(), list(Original.objects.values()), list(Submission.objects.values_list("file_key"))

migrated = state()
import_module("speechboard.submissions.migrations.0011_utf8_copies").make_copies(apps, None)
assert state() == migrated
assert [each.file_name for each in Submission.objects.exclude(file_key__startswith="converted/")] == ["clean.txt"]

before = scores()
assert len(before) == 8, before
drain()
waiting = Submission.objects.get(file_name="waiting.txt")
assert waiting.evaluation.metrics["all"]["wer"] == 1 / 6, waiting.evaluation.metrics
for kind in ("asr", "tsa-asr"):
    type(get_task(kind)).version += 1
for _ in range(2):
    follow_scorers()
    drain()
assert all(phase.active_setup.upgrade_of for phase in Phase.objects.all())
assert scores() == before | {waiting.pk: mock.ANY}
check_downloads()
print(json.dumps(sorted(keys())))
"""


@pytest.mark.parametrize("storage", [lambda: nullcontext({}), s3], ids=["disk", "s3"])
def test_an_interrupted_migration_can_be_repeated_and_keeps_scores_hashes_and_files(tmp_path, storage):
    with storage() as bucket:
        keys = json.loads(UnservedSite(tmp_path, **bucket).script(PRELUDE + INTERRUPT_AND_RESCORE))
    with zipfile.ZipFile(STORED / "backup.zip") as backup:
        assert json.loads(backup.read("backup.json"))["files"].keys() <= set(keys)


@pytest.fixture(scope="module")
def restored(tmp_path_factory):
    site = UnservedSite(tmp_path_factory.mktemp("restored"))
    site.run("restore", STORED / "backup.zip").check_returncode()
    return site.folder


@pytest.fixture
def site(restored, tmp_path):
    return UnservedSite(shutil.copytree(restored, tmp_path / "site"))


BUNDLES = """
def imported(path):
    notes = []
    challenge = import_bundle(path, tell=notes.extend)
    drain()
    return challenge, sum("was read as" in note.text for note in notes)

drain()
challenge, before, setups = Challenge.objects.get(), scores(), Setup.objects.count()
with open(exported := pathlib.Path(os.environ["SPEECHBOARD_DATA_DIR"], "exported.zip"), "wb") as target:
    export_bundle(challenge, target)
sent = list(Submission.objects.filter(pk__in=before))
organizer = User.objects.get(name="organizer")
bundles = {STORED / "bundle.zip": 3, exported: 0}

for path, conversions in bundles.items():
    assert imported(path) == (challenge, conversions)
    assert Setup.objects.count() == setups

for number, (path, conversions) in enumerate(bundles.items()):
    change(challenge, slug=f"earlier-{number}")
    challenge, noted = imported(path)
    assert noted == conversions
    for each in sent:
        phase = Phase.objects.of([challenge]).get(slug=each.phase.slug)
        again = scored(organizer, phase, file(read_bytes(each.file_key), each.file_name))
        assert again.evaluation.metrics == before[each.pk], each.file_name
setups = Setup.objects.filter(phase__in=Phase.objects.of([challenge]))
assert all(hashlib.sha256(read_bytes(each.reference_key)).hexdigest() == each.reference_sha256 for each in setups)
"""


def test_an_old_export_and_a_new_one_give_the_same_scores_and_change_no_setup(site):
    site.script(PRELUDE + BUNDLES)


LIFE_OF_ORIGINALS = """
from datetime import timedelta
from speechboard.challenges.orphans import delete_rows
from speechboard.operations.backup import back_up
from speechboard.submissions.uploads.spare_files import remove_spare_files

originals = set(Original.objects.values_list("file_key", flat=True))
assert originals <= back_up(io.BytesIO()).files.keys()

checked = Original.objects.get(submission__file_name="checked.txt")
spare = {checked.file_key, checked.submission.file_key}
Submission.objects.update(kept_since=timezone.now() - timedelta(days=8))
before = stored_files()
remove_spare_files()
assert before - stored_files() == spare
check_downloads()

delete_rows(Submission.objects.all())
delete_rows(Challenge.objects.all())
assert not [key for key in stored_files() if key in originals or key.startswith("converted/")]
"""


def test_originals_are_backed_up_and_are_removed_with_their_copies(site):
    site.script(PRELUDE + LIFE_OF_ORIGINALS)
