"""The demo's accounts, challenges and submissions. Each step skips what an earlier start has done."""

import os
import secrets
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml
from django.conf import settings
from django.core.files import File
from django.utils import timezone

from speechboard.accounts.models import User
from speechboard.accounts.tokens import create_token
from speechboard.challenges.approvals import approve, unapproved
from speechboard.challenges.bundles.importing import apply_bundle
from speechboard.challenges.bundles.opening import open_bundle
from speechboard.challenges.bundles.schema import Manifest
from speechboard.challenges.models import Challenge, Phase, Setup
from speechboard.cli.server.demo_ratings import rate_at_random
from speechboard.cli.server.running import RunningSite
from speechboard.core.jobs import UNFINISHED, Status
from speechboard.results.ratings.packs import why_no_pack
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.submissions.models import Evaluation
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams.registration import create_team, team_of
from speechboard.workers.keepers import model_keeper
from speechboard.workers.runner import run_next
from speechboard_scoring.inference.local.whisper import is_available

FIXTURES = settings.RESOURCES / "fixtures"
# The home page shows the newest challenge first, so these are loaded from last to first.
EXAMPLES = ("smartglasses", "steb", "stancebench", "fourtasks", "listening", "labels", "alignment")
WAIT_SECONDS = 120
WITHOUT_WHISPER = {"s2st": ("bleu", "the BLEU of the text"), "tts": ("usable", "the share of usable clips")}


def ensure_accounts(known: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    accounts: dict[str, dict[str, str]] = {}
    for role in ("organizer", "participant"):
        user, created = _account(role, is_staff=role == "organizer", is_superuser=role == "organizer")
        if role in known and not created:
            accounts[role] = known[role]
            continue
        password = secrets.token_urlsafe(9)
        user.set_password(password)
        user.save()
        accounts[role] = {"email": user.email, "password": password, "token": create_token(user, "demo")}
    return accounts


def load_examples(site: RunningSite, has_model_worker: bool) -> None:
    for script in (FIXTURES / name / "demo.yaml" for name in reversed(EXAMPLES)):
        # Once loaded, a challenge belongs to whoever plays with it: nothing is put back.
        done = settings.DATA_DIR / f"loaded-{script.parent.name}"
        if not done.exists():
            _load(site, script.parent, yaml.safe_load(script.read_text(encoding="utf-8")), has_model_worker)
            done.touch()
    with_cpu_workers = Evaluation.objects.exclude(due_at=None).exclude(queue="gpu").filter(parts=None)
    site.wait_until(lambda: not with_cpu_workers.exists(), WAIT_SECONDS)


def _load(site: RunningSite, folder: Path, script: dict[str, Any], has_model_worker: bool) -> None:
    with open_bundle(folder) as bundle:
        _leave_out_missing_models(bundle.manifest)
        challenge = apply_bundle(bundle, _account("organizer")[0])
    for setup in unapproved(challenge):
        approve(None, setup)
    setups = Setup.objects.filter(phase__task__track__challenge=challenge)
    # A program's setup has no due time for a moment between its check and its trial, so the status is what tells.
    unfinished = setups.filter(status__in=UNFINISHED)
    site.wait_until(lambda: not unfinished.exclude(queue="gpu").exists(), WAIT_SECONDS)
    if not has_model_worker:  # A phase opens only once its models have been tried, so they are tried here.
        while Setup.due("gpu").exists():
            run_next("gpu")
        model_keeper.close()
    site.wait_until(lambda: not unfinished.exists(), WAIT_SECONDS)
    for setup in setups.filter(status=Status.REJECTED):
        print(f'"{challenge}" is not open. {setup.findings[0]["message"]}', flush=True)
    _member("participant", challenge, "Demo team")
    phases = {phase.path: phase for phase in Phase.objects.of([challenge])}
    for index, (login, team) in enumerate(reversed(script["teams"].items())):
        # The uploads are spread over the last days, so that the charts over time have something to show.
        received_at = timezone.now() - timedelta(days=2 * (len(script["teams"]) - index), hours=5 * index)
        user = _member(login, challenge, f"{login.title()} (synthetic)")
        for phase_path, name in script["uploads"].items():
            path, phase = folder / "submissions" / login / name, phases[phase_path]
            if path.exists() and phase.takes_uploads and not phase.submissions.filter(user=user).exists():
                with path.open("rb") as file:
                    details = {"received_at": received_at, "declarations": team.get("declares")}
                    submit(user, phase, File(file, name), team["system"], **details)
    for phase_path in script.get("revealed", []):
        reveal_now(_account("organizer")[0], phases[phase_path])
    for phase_path, means in script.get("ratings", {}).items():
        _rate_once_scored(site, phases[phase_path], means)


def _rate_once_scored(site: RunningSite, phase: Phase, means: dict[str, float]) -> None:
    phase.refresh_from_db()
    site.wait_until(lambda: not why_no_pack(phase), WAIT_SECONDS)
    phase.refresh_from_db()
    if not why_no_pack(phase):
        rate_at_random(_account("organizer")[0], phase, means)


def _leave_out_missing_models(manifest: Manifest) -> None:
    for task in (task for track in manifest.tracks for task in track.tasks):
        for phase in task.phases:
            if "asr" in phase.options and (reason := _why_not_runnable(phase.options["asr"])):
                task.ranking_metric, words = WITHOUT_WHISPER[task.kind]
                print(f'Left out of "{manifest.title}": Whisper, as {reason}. It ranks by {words}.', flush=True)
                del phase.options["asr"]


def _why_not_runnable(model: str) -> str | None:
    if os.environ.get("MODELS") == "0":
        return "MODELS=0"
    if not (find_spec("torch") and find_spec("transformers")):
        return "the models extra (torch and transformers) is not installed"
    print(f"Fetching {model}, if it is not here yet.", flush=True)
    return None if is_available(model) else f"{model} could not be downloaded"


def _member(login: str, challenge: Challenge, team_name: str) -> User:
    user, _ = _account(login)
    if team_of(user, challenge) is None:
        create_team(user, challenge, team_name)
    return user


def _account(login: str, **rights: bool) -> tuple[User, bool]:
    email = f"{login}@example.org"
    if user := User.objects.filter(email=email).first():
        return user, False
    return User.objects.create_user(email, None, name=f"Demo {login}", **rights), True
