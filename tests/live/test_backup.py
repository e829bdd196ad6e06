import json
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest

from tests.live.parts import postgres, s3
from tests.live.unserved import UnservedSite, already_migrated

SEED = """
from speechboard.core.storage import store_bytes
challenge = make_challenge("demo", person("olga"))
phase = make_phase(challenge)
person("gone").delete()
scored(member("ann", challenge), phase, "ABCA", system_name="语音 \\U0001f399", description='a "b"\\n\\\\N %s')
scored(member("bob", challenge), phase, "ABCD")
Team.objects.get(name="Team ann").descriptions.create(task=phase.task, file_key=store_bytes("descriptions", b"first"))
ModelResult.objects.create(key="clip", value='"heard"')
challenge.organizers.get().socialaccount_set.create(provider="https://example.org", uid="7", extra_data={"email": ""})
from speechboard.legal.models import LegalPage
LegalPage.objects.create(kind="privacy", body="Little", translations={"zh-hans": {"body": "很少"}})
"""
# Through the ORM and the storage, and so apart from the code under test.
CONTENTS = """
import json
from django.apps import apps
from django.core.files.storage import default_storage as files
from speechboard.core.storage import read_bytes
rows = {m._meta.label: list(m.objects.order_by("pk").values()) for m in apps.get_models(include_auto_created=True)}
del rows["challenges.Orphan"]  # the sweeper's notes, which a backup leaves out
keys = [f"{folder}/{name}" for folder in files.listdir("")[0] for name in files.listdir(folder)[1]]
print(json.dumps([rows, {key: read_bytes(key).hex() for key in keys}], default=repr))
"""
# Writes from another connection, first while the rows are read and then while the files are copied.
BUSY_BACKUP = """
from concurrent.futures import ThreadPoolExecutor
from django.core.files.storage import default_storage
from speechboard.operations import backup, tables
from speechboard.core.storage import store_bytes

def once_before(module, name, write):
    real = getattr(module, name)
    def first_call(*arguments):
        setattr(module, name, real)
        ThreadPoolExecutor().submit(write).result(20)
        return real(*arguments)
    setattr(module, name, first_call)

def replace_description():
    own = Team.objects.get(name="Team ann").descriptions
    first = own.get().file_key
    own.update(file_key=store_bytes("descriptions", b"second"))
    default_storage.delete(first)

once_before(tables, "dump", lambda: person("late"))
backup.back_up(open({0!r} + "/rows.zip", "wb"))
once_before(backup, "_add_files", replace_description)
backup.back_up(open({0!r} + "/files.zip", "wb"))
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    site = UnservedSite(already_migrated(tmp_path_factory.mktemp("original") / "data"))
    site.contents = json.loads(site.script(SEED + CONTENTS))
    site.backup = site.folder.parent / "backup.zip"
    succeed(site, "backup", site.backup)
    return site


@pytest.fixture
def copy(original, tmp_path):
    return UnservedSite(shutil.copytree(original.folder, tmp_path / "copy"))


def succeed(site, *words):
    done = site.run(*words)
    assert done.returncode == 0, done.stderr


def query(site, statement):
    with closing(sqlite3.connect(site.folder / "speechboard.sqlite3")) as database, database:
        return database.execute(statement).fetchall()


def assert_consistent_while_busy(folder):
    with zipfile.ZipFile(folder / "rows.zip") as backup:
        users = backup.read("rows/accounts.user.jsonl")
        assert b"ann@" in users and b"late@" not in users
    with zipfile.ZipFile(folder / "files.zip") as backup:
        key = json.loads(backup.read("rows/teams.systemdescription.jsonl"))["file_key"]
        assert backup.read(f"files/{key}") == b"second"
        assert json.loads(backup.read("backup.json"))["missing_files"] == []


def test_a_site_moves_to_postgresql_and_s3_and_back_unchanged(original, tmp_path):
    assert len(original.contents[0]["submissions.Evaluation"]) == 2 and len(original.contents[1]) >= 9
    with postgres() as database, s3() as bucket:
        large = UnservedSite(tmp_path / "large", DATABASE_URL=database, **bucket)
        large.script("", migrate=True)  # started once, and still empty
        succeed(large, "restore", original.backup)
        succeed(large, "backup", tmp_path / "second.zip")
        goes_on = 'print(scored(member("cy", Phase.objects.get().challenge), Phase.objects.get(), "AAAA").pk)\n'
        goes_on += "print(Evaluation.objects.last().status)\n"
        contents, *rest = large.script(CONTENTS + goes_on + BUSY_BACKUP.format(str(tmp_path))).splitlines()
    assert json.loads(contents) == original.contents
    assert rest == ["3", "scored"]
    assert_consistent_while_busy(tmp_path)

    small = UnservedSite(tmp_path / "small")
    succeed(small, "restore", tmp_path / "second.zip")
    assert json.loads(small.script(CONTENTS)) == original.contents
    assert query(small, "SELECT count(*) FROM cache") == [(0,)]


def test_sqlite_takes_writes_during_a_backup(copy, tmp_path):
    copy.script(BUSY_BACKUP.format(str(tmp_path)))
    assert_consistent_while_busy(tmp_path)


def test_an_older_backup_is_migrated_and_its_running_job_is_handed_back(copy, tmp_path):
    copy.script("""
        from django.core.management import call_command
        ann, phase = User.objects.get(name="ann"), Phase.objects.get()
        submit(ann, phase, answers("BBBB"))
        claim("check").write(attempts=3)
        PartialUpload.objects.create(user=ann, name="half.zip", length=9, details={})
        call_command("migrate", "account", "0001", verbosity=0)
    """)
    succeed(copy, "backup", tmp_path / "old.zip")
    new = UnservedSite(already_migrated(tmp_path / "new"))
    succeed(new, "restore", tmp_path / "old.zip")
    applied = "SELECT count(*) FROM django_migrations WHERE app = 'account'"
    assert query(new, applied) > query(copy, applied) == [(1,)]
    assert query(new, "SELECT status, lease, attempts FROM submissions_evaluation WHERE id = 3") == [
        ("received", None, 2)
    ]
    assert query(new, "SELECT * FROM submissions_partialupload") == []


def test_a_backup_is_private_and_holds_no_secret_key(original):
    assert original.backup.stat().st_mode & 0o077 == 0
    key = (original.folder / "secret_key").read_bytes()
    with zipfile.ZipFile(original.backup) as backup:
        assert not any(key in backup.read(name) for name in backup.namelist())


def test_a_lost_file_is_named_and_the_rest_is_saved(copy, tmp_path):
    (lost,) = (copy.folder / "files/descriptions").iterdir()
    lost.unlink()
    done = copy.run("backup", tmp_path / "backup.zip")
    assert done.returncode == 1 and f"lost descriptions/{lost.name}" in done.stderr
    assert zipfile.is_zipfile(tmp_path / "backup.zip")


def test_nothing_is_overwritten(original, copy):
    assert "never replaces" in copy.run("backup", original.backup).stderr
    query(copy, "UPDATE accounts_user SET name = 'kept'")
    done = copy.run("restore", original.backup)
    assert done.returncode == 1 and "has data" in done.stderr
    assert query(copy, "SELECT DISTINCT name FROM accounts_user") == [("kept",)]


def test_a_damaged_or_newer_backup_changes_nothing(original, tmp_path):
    with zipfile.ZipFile(original.backup) as backup:
        members = {name: backup.read(name) for name in backup.namelist()}
    manifest = json.loads(members["backup.json"])
    key, digest = next(iter(manifest["files"].items()))
    content = members[f"files/{key}"]

    def listing(**fields):
        return {"backup.json": json.dumps(manifest | fields)}

    cases = [
        ("damaged", {f"files/{key}": b"other"}),
        ("damaged", {"rows/teams.team.jsonl": b""}),
        ("damaged", listing(files={"../escaped": digest}) | {"files/../escaped": content}),
        ("damaged", listing(files={f"{tmp_path}/escaped": digest}) | {f"files/{tmp_path}/escaped": content}),
        ("newer", listing(format=2, tables=None)),
        ("newer", listing(migrations=[*manifest["migrations"], ["teams", "0999_later"]])),
        ("do not fit", listing(tables={})),
    ]
    for number, (_, changes) in enumerate(cases):
        with zipfile.ZipFile(tmp_path / f"{number}.zip", "w") as changed:
            for name, member in (members | changes).items():
                changed.writestr(name, member)
    (tmp_path / "cut.zip").write_bytes(original.backup.read_bytes()[:-100])

    site = UnservedSite(tmp_path / "new")
    refusals = site.script(f"""
        from speechboard.cli.main import main
        for path in sorted(pathlib.Path({str(tmp_path)!r}).glob("*.zip")):
            try:
                main(["restore", str(path)])
            except SystemExit as refusal:
                print(refusal)
    """).splitlines()
    for word, refusal in zip([*(word for word, _ in cases), "damaged"], refusals, strict=True):
        assert word in refusal
    assert query(site, "SELECT name FROM sqlite_master") == []
    assert not (site.folder / "files").exists() and not list(tmp_path.rglob("escaped"))


def test_a_restore_that_was_cut_short_can_be_run_again(original, tmp_path):
    site = UnservedSite(tmp_path / "new")
    (site.folder / "files").mkdir(parents=True)
    (site.folder / "files/submissions").touch()  # in the way of the last folder
    done = site.run("restore", original.backup)
    assert done.returncode == 1 and "The restore stopped" in done.stderr
    assert query(site, "SELECT name FROM sqlite_master") == []

    (site.folder / "files/submissions").unlink()
    next((site.folder / "files/references").iterdir()).write_bytes(b"half")
    succeed(site, "restore", original.backup)
    assert json.loads(site.script(CONTENTS)) == original.contents


def test_a_backup_writes_nothing_to_the_sites_disk_and_names_the_one_that_is_full(copy, tmp_path):
    printed = copy.script(f"""
        import errno
        from django.conf import settings
        from speechboard.cli.main import main
        from speechboard.operations import tables

        settings.FILE_UPLOAD_TEMP_DIR = "{tmp_path}/takes/nothing"
        main(["backup", "{tmp_path}/whole.zip"])

        def no_space(*arguments):
            raise OSError(errno.ENOSPC, "No space left on device")

        tables.dump = no_space
        try:
            main(["backup", "{tmp_path}/cut.zip"])
        except SystemExit as refusal:
            print(refusal)
    """)
    assert f"the disk of {tmp_path} is full" in printed
    assert [path.name for path in tmp_path.glob("*.zip*")] == ["whole.zip"]
