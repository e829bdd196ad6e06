from contextlib import nullcontext
from datetime import timedelta

import pytest
from django.core.cache import cache
from django.test import Client

from speechboard.accounts.tokens import create_token
from speechboard.submissions.contest import reveal
from speechboard.workers import runner
from speechboard.workers.runner import close_model_sandbox
from speechboard_scoring.task import get_task, task_names
from tests.site import cast


@pytest.fixture(scope="session", autouse=True)
def _warm_scorers():
    """As a worker does, or each job's forked child would import them again."""
    for name in task_names():
        get_task(name).warm_up()


@pytest.fixture(autouse=True)
def _clean_site(db):
    cache.clear()
    yield
    close_model_sandbox()


@pytest.fixture(autouse=True)
def _no_grace(monkeypatch):
    monkeypatch.setattr(reveal, "GRACE", timedelta(0))


class InProcess:
    def run(self, folder, hooks, step, *arguments):
        return step(hooks, *arguments)

    def kill(self):
        pass


@pytest.fixture(autouse=True)
def _sandbox(request, monkeypatch):
    if request.config.getoption("--no-forks") and not request.node.get_closest_marker("forks"):
        real = runner._sandbox
        monkeypatch.setattr(
            runner, "_sandbox", lambda queue: real(queue) if queue == "gpu" else nullcontext(InProcess())
        )


@pytest.fixture
def organizer():
    return cast.person("organizer", is_staff=True)


@pytest.fixture
def challenge(organizer):
    return cast.make_challenge("cup", organizer)


@pytest.fixture
def phase(challenge):
    return cast.make_phase(challenge)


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
