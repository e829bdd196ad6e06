import pickle
import uuid
from collections import defaultdict
from contextlib import nullcontext
from copy import deepcopy
from datetime import timedelta

import pytest
from django.core.cache import cache
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from speechboard.accounts.tokens import create_token
from speechboard.challenges.models import Challenge, Setup
from speechboard.core.storage import file_columns, read_bytes, store_bytes
from speechboard.submissions.contest import reveal
from speechboard.workers import runner
from speechboard.workers.keepers import cpu_keeper, model_keeper
from speechboard.workers.scheduling import Scheduler
from speechboard_scoring.task import get_task, task_names
from tests.site import cast


@pytest.fixture(scope="session", autouse=True)
def _warm_scorers():
    """As a worker does, or each job's forked child would import them again."""
    for name in task_names():
        get_task(name).warm_up()


@pytest.fixture(autouse=True)
def _clean_site(db, settings):
    cache.clear()
    for mark in settings.FILE_UPLOAD_TEMP_DIR.glob("held-*"):  # On a site, the sweeper drops those of an outage.
        mark.unlink()
    yield
    model_keeper.close()


@pytest.fixture(autouse=True)
def _new_workers(monkeypatch):
    """A worker remembers the time that it gave to each phase, and the next test's phases have the same ids."""
    monkeypatch.setattr(runner, "_schedulers", defaultdict(Scheduler))


@pytest.fixture(autouse=True)
def _no_grace(monkeypatch):
    monkeypatch.setattr(reveal, "GRACE", timedelta(0))


@pytest.fixture(autouse=True)
def _no_renewal_in_a_transaction(db, monkeypatch):
    """The thread that renews a lease cannot see this test's rows, and would wait half a minute for SQLite's lock."""
    if connection.in_atomic_block:
        monkeypatch.setattr(runner, "_renewing", lambda job, on_loss: nullcontext())


class InProcess:
    """Forking the test process for each job would take a third of these tests' time."""

    def run(self, folder, hooks, *call):
        # All that a job takes and gives must be fit for the real sandbox's pipe.
        step, *arguments = pickle.loads(pickle.dumps(call))
        return pickle.loads(pickle.dumps(step(hooks, *arguments)))

    def kill(self):
        pass


@pytest.fixture(autouse=True)
def _sandbox(request, monkeypatch):
    if not request.node.get_closest_marker("forks"):
        monkeypatch.setattr(cpu_keeper, "lend", lambda: nullcontext(InProcess()))


@pytest.fixture
def organizer():
    return cast.person("organizer", is_staff=True)


@pytest.fixture
def challenge(organizer):
    return cast.make_challenge("cup", organizer)


@pytest.fixture(scope="session")
def _checked_phase(django_db_setup, django_db_blocker):
    """Most tests need this phase, so a worker checks its reference once. Returns its rows and its files."""
    with django_db_blocker.unblock(), transaction.atomic():
        phase = cast.make_phase(Challenge.objects.create(slug="cup", title="Cup"))
        rows = phase.task.track, phase.task, phase, phase.active_setup
        transaction.set_rollback(True)
    keys = {name: getattr(phase.active_setup, name) for name in file_columns(Setup)}
    files = {name: (key.partition("/")[0], read_bytes(key)) for name, key in keys.items() if key}
    return rows, files


@pytest.fixture
def phase(challenge, _checked_phase):
    (track, task, phase, setup), files = _checked_phase
    track = _saved_copy(track, challenge=challenge)
    phase = _saved_copy(phase, task=_saved_copy(task, track=track), active_setup=None, revision=uuid.uuid4())
    keys = {name: store_bytes(*file) for name, file in files.items()}
    cast.change(phase, active_setup=_saved_copy(setup, phase=phase, created_at=timezone.now(), **keys))
    return phase


def _saved_copy(row, **changes):
    columns = [field.name for field in row._meta.concrete_fields if not field.is_relation and not field.primary_key]
    return type(row).objects.create(**{name: deepcopy(getattr(row, name)) for name in columns} | changes)


@pytest.fixture
def owner(challenge):
    return cast.member("owner", challenge)


@pytest.fixture
def rival(challenge):
    return cast.member("rival", challenge)


@pytest.fixture
def stranger():
    return cast.person("stranger")


@pytest.fixture
def visit():
    """A client that is signed in as `user`, both to the pages and to the API."""

    def signed_in(user=None):
        if user is None:
            return Client()
        client = Client(headers={"Authorization": f"Bearer {create_token(user, 'test')}"})
        client.force_login(user)
        return client

    return signed_in
