"""What an operator is told after a slip."""

import os
import runpy
import sys

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from speechboard.cli.main import main
from speechboard.config import data_folder


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    """Commands write to it."""
    monkeypatch.setattr(os, "environ", os.environ.copy())


def settings_with(**variables):
    os.environ.update(variables)
    return runpy.run_module("speechboard.settings")


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
class TestSettings:
    @pytest.mark.parametrize(
        ("name", "value", "advice"),
        [
            ("SPEECHBOARD_URL", "https://example.org/challenge", "no path"),
            ("SPEECHBOARD_URL", "https://", "must name a host"),
            ("DATABASE_URL", "postgres://me:hush/hush@localhost/site", "write / as %2F"),
            ("REDIS_URL", "redis://:hush#hush@localhost", "# as %23"),
            ("SPEECHBOARD_WEB_PROCESSES", "0", "from 1 up"),
            ("SPEECHBOARD_LOG_LEVEL", "loud", "one of INFO"),
        ],
    )
    def test_a_bad_one_is_named_with_its_fix(self, name, value, advice):
        with pytest.raises(ImproperlyConfigured, match=f"{name}.*{advice}") as refusal:
            settings_with(**{name: value})
        assert "hush" not in str(refusal.value)

    def test_an_address_may_end_in_a_slash_and_have_no_proxy(self):
        found = settings_with(SPEECHBOARD_URL="https://example.org/", SPEECHBOARD_PROXIES="0")
        assert (found["SITE_URL"], found["ALLAUTH_TRUSTED_PROXY_COUNT"]) == ("https://example.org", 0)

    def test_blank_is_unset_and_spaces_and_case_do_not_matter(self):
        found = settings_with(
            SPEECHBOARD_JOB_SECONDS=" ", SPEECHBOARD_LEASE_SECONDS=" 7 ", SPEECHBOARD_LOG_LEVEL="error"
        )
        assert (found["JOB_SECONDS"], found["LEASE_SECONDS"]) == (1800, 7)
        assert found["LOGGING"]["loggers"]["speechboard"]["level"] == "ERROR"

    def test_all_bad_ones_are_named_at_once(self):
        with pytest.raises(ImproperlyConfigured, match=r"EMAIL_URL.*SPEECHBOARD_JOB_SECONDS"):
            settings_with(SPEECHBOARD_JOB_SECONDS="soon", EMAIL_URL="mail.example.org")

    def test_a_missing_driver_is_named_by_its_extra(self, monkeypatch):
        monkeypatch.setitem(sys.modules, "psycopg", None)
        with pytest.raises(ImproperlyConfigured, match=r"install '.\[postgres]'"):
            settings_with(DATABASE_URL="postgres://localhost/site")


def test_an_unknown_host_is_told_what_to_set(client, caplog):
    response = client.get("/", headers={"Host": "box.example.org"})
    assert response.status_code == 400 and "SPEECHBOARD_URL" in response.text
    assert "'box.example.org'" in caplog.text and "SPEECHBOARD_URL" in caplog.text and "Traceback" not in caplog.text


@pytest.mark.parametrize(
    "command",
    ["doctor", "backup site.zip", "export cup cup.zip", "archive cup pages", "worker score", "manage createsuperuser"],
)
def test_a_mistyped_data_folder_is_named_and_not_made(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=r"no site in .*mistyped"):
        main([*command.split(), "--data-dir", "mistyped"])
    assert not list(tmp_path.iterdir())


def test_a_backup_names_its_missing_folder(tmp_path):
    with pytest.raises(SystemExit, match=r"folder .*absent\. Make it"):
        main(["backup", str(tmp_path / "absent/site.zip")])


def test_root_leaves_nothing_in_another_users_site(tmp_path, monkeypatch):
    (tmp_path / data_folder.DATABASE).touch()
    (tmp_path / "tmp").mkdir()
    os.chown(tmp_path / "tmp", os.geteuid() or 10001, -1)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    with pytest.raises(SystemExit, match="sudo -u"):
        main(["doctor", "--data-dir", str(tmp_path)])


def test_a_folder_that_cannot_be_written_is_named_with_a_fix(tmp_path, monkeypatch):
    def refuse():
        raise PermissionError(13, "Permission denied")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(data_folder.VARIABLE, "new")
    monkeypatch.setattr("django.setup", refuse)
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(SystemExit, match=f"Give this user the data folder {tmp_path}/new, or"):
        main(["serve"])
    with pytest.raises(SystemExit, match=f"Cannot write to the folder {tmp_path}. Make it"):
        main(["backup", "site.zip"])


def test_a_worker_does_not_start_before_the_database_is_migrated(db, tmp_path, monkeypatch, settings):
    settings.MIGRATION_MODULES = {}  # `make test-fast` hides them, and records none as applied.
    monkeypatch.setattr("speechboard.cli.server.worker.start_django", lambda _: None)  # it runs already
    (tmp_path / data_folder.DATABASE).touch()
    if MigrationRecorder(connection).has_table():
        MigrationRecorder.Migration.objects.filter(app="sessions").delete()
    with pytest.raises(SystemExit, match="not migrated"):
        main(["worker", "score", "--data-dir", str(tmp_path)])
