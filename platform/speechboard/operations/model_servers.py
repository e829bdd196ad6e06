"""Asks the model servers that the environment names whether they serve what the setups need."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from urllib.parse import urlsplit

import httpx

from speechboard.challenges.models import Setup
from speechboard.operations.diagnosis import CONNECT_SECONDS, Check, Line, cause
from speechboard.submissions.models import WorkerSighting
from speechboard_scoring.hooks import ModelUnavailable
from speechboard_scoring.inference.served.settings import read_settings, variable_prefix


def server_checks(setups: Iterable[Setup]) -> list[Check]:
    needed = defaultdict(set)
    for setup in setups:
        for role, model in setup.phase.task.scorer.served_models(setup.parse_options()).items():
            needed[role].add(model)
    if not needed:
        return [Check("models", lambda: [("ok", "No setup in use needs a model server.")], "")]
    return [
        Check("models", partial(_check_role, role, models), f"Check {_variable(role, 'URLS')} and those servers.")
        for role, models in sorted(needed.items())
    ]


def _check_role(role: str, models: set[str]) -> Iterator[Line]:
    urls = _variable(role, "URLS")
    if not os.environ.get(urls) and model_workers_are_elsewhere():
        yield "note", f"{urls} is not set here. Run `speechboard doctor` where the model worker runs."
        return
    try:
        settings = read_settings(role)
    except ModelUnavailable as error:
        yield "FAULT", str(error)
        return
    for url in settings.urls:
        problem = _problem(role, url, settings.api_key, models)
        server = f"The {role} server at {urlsplit(url).netloc}"
        yield ("FAULT", f"{server} {problem}") if problem else ("ok", f"{server} serves {', '.join(sorted(models))}.")


def _problem(role: str, url: str, key: str, models: set[str]) -> str | None:
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    urls = _variable(role, "URLS")
    try:
        response = httpx.get(f"{url}/models", headers=headers, timeout=CONNECT_SECONDS)
    except httpx.RequestError as error:
        return f"cannot be reached: {cause(error)}. Start it, or mend {urls}."
    if response.status_code in (401, 403):
        return f"refuses the key. Mend {_variable(role, 'API_KEY')}."
    try:
        absent = models - {model["id"] for model in response.json()["data"]}
    except (ValueError, KeyError, TypeError):
        return f"lists no models (HTTP {response.status_code}). Let it finish loading, or mend {urls}."
    return f"does not serve {', '.join(sorted(absent))}. Serve that model under that name." if absent else None


def model_workers_are_elsewhere() -> bool:
    workers = WorkerSighting.alive().filter(queues__contains="gpu")
    return workers.exists() and not any(worker.is_on_this_machine for worker in workers)


def _variable(role: str, name: str) -> str:
    return variable_prefix(role) + name
