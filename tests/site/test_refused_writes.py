"""A real database that answers but takes no writes is an outage for uploads, jobs, /healthz and doctor.

Each fault is tried where the suite runs on its kind of database. They change only this test's own database.
`tests/live/test_outages.py` has those that need a whole server.
"""

import sqlite3
from contextlib import ExitStack, closing, contextmanager

import pytest
from django.db import DatabaseError, connection

from speechboard.core.database import is_database_outage
from speechboard.operations import doctor, health
from speechboard.submissions.models import Submission
from speechboard.submissions.uploads.submitting import submit
from speechboard.web import held_uploads
from speechboard.workers import runner, workspace
from tests.site.cast import answers, drain

pytestmark = pytest.mark.django_db(transaction=True)


@contextmanager
def connecting_with(**options):
    """Connections that are made meanwhile stay so, as they do with the real fault."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(connection.settings_dict, "OPTIONS", connection.settings_dict["OPTIONS"] | options)
        connection.close()
        yield


@contextmanager
def read_only_file():
    with pytest.MonkeyPatch.context() as patch:
        # SQLite opens a file so if it may not write to it. Its mode would not stop root.
        patch.setitem(connection.settings_dict, "NAME", f"file:{connection.settings_dict['NAME']}?mode=ro")
        connection.close()
        yield


@contextmanager
def locked_file():
    with connecting_with(timeout=0.01), closing(sqlite3.connect(connection.settings_dict["NAME"])) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def locked_tables():
    with closing(connection.copy()) as other, other.cursor() as cursor:
        cursor.execute(f"BEGIN; LOCK {', '.join(other.introspection.table_names())} IN SHARE MODE")
        with connecting_with(options="-c lock_timeout=10"):
            yield


FAULTS = {
    "sqlite": {"read-only": read_only_file, "locked": locked_file},
    "postgresql": {
        "read-only": lambda: connecting_with(options="-c default_transaction_read_only=on"),
        "without rights": lambda: connecting_with(options="-c role=pg_read_all_data"),
        "locked": locked_tables,
    },
}[connection.vendor]


@pytest.fixture(params=FAULTS)
def fault(request, monkeypatch):
    monkeypatch.setattr(health, "ANSWER_SECONDS", 0.5)
    yield FAULTS[request.param]
    connection.close()


def end_at_the_first_pause(monkeypatch, module, outage):
    pauses = []
    monkeypatch.setattr(module, "pause_for_database", lambda: (pauses.append(1), outage.close(), connection.close()))
    return pauses


def test_healthz_and_doctor_say_so_until_it_is_over(fault, client):
    with fault():
        answer, (verdict, text) = client.get("/healthz"), doctor._database_writes()
    assert (answer.status_code, answer.json()["status"]) == (503, "the database takes no writes")
    assert (verdict, "takes no writes" in text, "Error" in text) == ("FAULT", True, False)
    assert (client.get("/healthz").status_code, doctor._database_writes()[0]) == (200, "ok")


def test_upload_is_held_and_pages_are_still_read(fault, phase, owner, visit, monkeypatch):
    client = visit(owner)
    with ExitStack() as outage:
        outage.enter_context(fault())
        assert client.get("/api/v1/phases").status_code == 200
        assert client.post("/accounts/tokens/", {"name": "new"}).status_code == 503
        pauses = end_at_the_first_pause(monkeypatch, held_uploads, outage)
        answer = client.post(f"/api/v1/phases/{phase.pk}/submissions", {"file": answers("ABCD")})
    assert (answer.status_code, pauses, Submission.objects.count()) == (202, [1], 1)


def test_running_job_starts_again_and_uses_no_attempt(fault, phase, owner, monkeypatch):
    submission, real = submit(owner, phase, answers("ABCD")), workspace.fetch
    with ExitStack() as outage, monkeypatch.context() as patch:
        patch.setattr(workspace, "fetch", lambda *file: (outage.enter_context(fault()), real(*file))[1])
        pauses = end_at_the_first_pause(patch, runner, outage)
        assert runner.run_next("check")
    assert (pauses, submission.evaluation.status, submission.evaluation.attempts) == ([1], "received", 0)
    with fault():
        assert not runner.run_next("check")
    drain()
    assert submission.evaluation.status == "scored"


@pytest.mark.parametrize("query", ["SELECT * FROM no_such_table", "INSERT INTO accounts_tally (key) VALUES (NULL)"])
def test_a_fault_in_a_query_is_no_outage(query):
    with pytest.raises(DatabaseError) as raised, connection.cursor() as cursor:
        cursor.execute(query)
    assert not is_database_outage(raised.value)
