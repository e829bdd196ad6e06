"""Checks of a site's parts. None leaves anything behind, and none sends mail."""

import uuid
from collections.abc import Iterator
from datetime import timedelta
from importlib.util import find_spec

from django.conf import settings
from django.core import mail
from django.db import DatabaseError, connection
from django.db.models import Q
from django.utils import timezone
from redis import Redis

from speechboard.accounts.oidc import ProviderFault, callback_url, try_provider
from speechboard.challenges.approvals import awaiting_approval
from speechboard.challenges.models import Phase, Setup
from speechboard.core import storage
from speechboard.core.database import database_now
from speechboard.core.queues import QUEUES, redis_program
from speechboard.legal.models import LegalPage
from speechboard.operations import tables
from speechboard.operations.diagnosis import CONNECT_SECONDS, Check, Line, cause, run_checks
from speechboard.operations.health import try_database, try_storage
from speechboard.operations.model_servers import model_workers_are_elsewhere, server_checks
from speechboard.results.organizer.model_work import model_work
from speechboard.submissions.models import Evaluation, WorkerSighting
from speechboard.teams.models import Allowance
from speechboard.workers.runner import HANDLERS
from speechboard_scoring.files.limits import MAX_UPLOAD_BYTES
from speechboard_scoring.hooks import ModelMissing
from speechboard_scoring.inference.local.device import describe_device, why_gpu_is_unused
from speechboard_scoring.messages.sizes import format_size
from speechboard_scoring.tasks.program.sandbox import check_sandbox

STALLED_AFTER = timedelta(minutes=1)


def examine() -> Iterator[tuple[str, Line]]:
    parts = [
        Check("database", _database, "Check DATABASE_URL and that PostgreSQL runs, or for SQLite the data folder."),
        Check("redis", _redis, "Check REDIS_URL and that Redis runs. Until then uploads are kept, but not scored."),
        Check("storage", _storage, "Check S3_URL and the AWS_* variables, or the data folder's owner and disk."),
        Check("disk", _disk, "Check the data folder."),
        Check("mail", _mail, "Check the host, port, login and scheme in EMAIL_URL."),
        Check("sign-in", _sign_in, "Check SPEECHBOARD_OIDC_ISSUER, and that this machine can reach the provider."),
    ]
    has_database = True
    for part, line in run_checks(parts):
        has_database &= (part, line[0]) != ("database", "FAULT")
        yield part, line
    if not has_database:
        yield "workers", ("note", "Workers and model servers are not checked until the database is in order.")
        return
    fix = "Check the database, and that each task's package is installed."
    sandbox = Check("sandbox", _sandbox, "Check that bwrap can be run.")
    yield from run_checks([Check("workers", _workers, fix), Check("scorers", _scorers, fix), sandbox])
    yield from run_checks([Check("legal", _legal_pages, "Check the database.")])
    device = Check("device", _device, "Check that torch can be imported.")
    yield from run_checks([device, *server_checks(_setups_in_use())])


def _database() -> Iterator[Line]:
    if not (applied := tables.applied_migrations()):
        yield "FAULT", "It has no site. Check --data-dir and DATABASE_URL, or start `speechboard serve` once."
    elif tables.unknown_migrations(applied):
        yield "FAULT", "A newer Speechboard has used it. Upgrade this one."
    elif pending := tables.pending_migrations():
        yield "FAULT", f"Migrations pending: {len(pending)}. Back up, then restart `speechboard serve`."
    elif settings.CACHES["default"]["LOCATION"] not in connection.introspection.table_names():
        yield "FAULT", "The table for the cache is missing. Run `speechboard manage createcachetable`."
    else:
        yield _database_writes()


def _database_writes() -> Line:
    try:
        try_database()
    except DatabaseError as error:
        fix = (
            "Check the owner, the rights and the disk of the data folder, and that no other program locks the database."
            if connection.vendor == "sqlite"
            else "Check that DATABASE_URL names the primary, and its log, disk and standbys, and the role's rights."
        )
        return "FAULT", f"It answers but takes no writes, so uploads wait: {cause(error)}. {fix}"
    return "ok", f"{connection.display_name} answers and takes writes, and no migration is pending."


def _redis() -> Iterator[Line]:
    if settings.REDIS_URL:
        with Redis.from_url(settings.REDIS_URL) as redis:
            redis.set(f"speechboard:doctor:{uuid.uuid4()}", "", px=1)  # A full or read-only Redis still answers a ping.
        yield "ok", "It answers and takes writes."
    elif redis_program():
        yield "note", "No REDIS_URL, so `serve` keeps a private one. If that fails, a queue below shows as stalled."
    else:
        yield "note", "No REDIS_URL and no redis-server, so workers take jobs from the database."


def _storage() -> Iterator[Line]:
    if try_storage():
        yield "ok", "A file was written, read and deleted."
    else:
        yield "FAULT", "A file came back changed, or stayed after it was deleted. Check the disk or the bucket's rules."


def _disk() -> Iterator[Line]:
    free = storage.free_space()
    summary = f"{format_size(free)} free in {settings.DATA_DIR}"
    if free <= storage.RESERVED_BYTES:
        yield "FAULT", f"{summary}, so uploads are refused. Make room."
    elif free < MAX_UPLOAD_BYTES + storage.RESERVED_BYTES:
        largest = format_size(MAX_UPLOAD_BYTES)
        yield "note", f"{summary}, too little for an upload of {largest}. Make room if one may come."
    else:
        yield "ok", f"{summary}."


def _mail() -> Iterator[Line]:
    if not settings.SENDS_MAIL:
        yield "note", "No EMAIL_URL, so nothing is mailed. Set it to let people reset their passwords."
        return
    with mail.get_connection(timeout=CONNECT_SECONDS):
        yield "ok", "The mail server took the connection. No message was sent."


def _sign_in() -> Iterator[Line]:
    if not settings.OIDC:
        yield "ok", "No SPEECHBOARD_OIDC_ISSUER, so people sign in with passwords only."
        return
    try:
        try_provider(with_client=bool(settings.SITE_URL))  # A provider may refuse a client with a wrong redirect URI.
    except ProviderFault as fault:
        yield "FAULT", str(fault)
    else:
        yield "ok", f"{settings.OIDC.issuer} answers{', and does not refuse the client' if settings.SITE_URL else ''}."
    if settings.SITE_URL:
        yield "note", f"The provider must allow this redirect URI: {callback_url()}"
    else:
        yield "note", "No SPEECHBOARD_URL, so the client's id and secret were not tried. Set it to the site's address."


def _legal_pages() -> Iterator[Line]:
    written = set(LegalPage.objects.values_list("kind", flat=True))
    for kind in LegalPage.Kind:
        if kind in written:
            yield "ok", f"The {kind.label.lower()} is at /{kind}/."
        else:
            yield "note", f"The site has no {kind.label.lower()}. Write one in the admin, under Legal pages."


def _workers() -> Iterator[Line]:
    served = [queue for sighting in WorkerSighting.alive() for queue in sighting.queues.split()]
    setups = _setups_in_use()
    expected = {"check", *map(_queue_of, setups)}
    if any(setup.phase.task.scorer.has_parts for setup in setups):
        expected.add("score")  # It cuts a submission into parts, and puts their results together.
    for queue in QUEUES:
        jobs = [model._default_manager.filter(queue=queue).exclude(due_at=None) for model in HANDLERS]
        unfinished = sum(each.count() for each in jobs)
        summary = f"Queue {queue} (workers: {served.count(queue)}, jobs: {unfinished})"
        if queue not in served and (unfinished or queue in expected):
            yield "FAULT", f"{summary} needs a worker. Start `speechboard serve` or `speechboard worker {queue}`."
        elif _is_stalled(queue):
            yield "FAULT", f"{summary} is stalled: jobs wait and no worker is busy. Check Redis, then restart `serve`."
        else:
            yield "ok", f"{summary}{'' if queue in served else ' is not needed'}."
    for work in filter(None, map(model_work, setups)):
        for worker in work.unfit:
            words = f"The worker on {worker} cannot run the models of {work.setup}. {worker.reason_message}"
            yield "FAULT" if work.is_stranded else "note", words


def _device() -> Iterator[Line]:
    if not any(_queue_of(setup) == "gpu" for setup in _setups_in_use()):
        yield "ok", "No setup in use has a model."
    elif model_workers_are_elsewhere():
        yield "note", "Run `speechboard doctor` where the model worker runs, to see its device."
    elif not find_spec("torch"):
        yield "note", "torch is not installed, so only served models can run. The `models` extra has it."
    else:
        yield "note" if why_gpu_is_unused() else "ok", f"Models run on {describe_device()}."


def _scorers() -> Iterator[Line]:
    behind = [phase for phase in Phase.objects.all() if phase.active_setup and not phase.active_setup.is_current]
    for phase in behind:
        upgrade = phase.pending_upgrade
        if phase.active_setup and phase.active_setup.is_ahead:
            yield "FAULT", f"{phase} needs a release of the task {phase.task.kind} that is not here. Install it."
        elif upgrade and upgrade.is_stuck:
            yield "FAULT", f"{phase} cannot move to its new scorer. The challenge's dashboard says why."
        else:
            yield "note", f"{phase} still shows the scores of an earlier scorer."
    if not behind:
        yield "ok", "Every board has the scores of the installed scorers."


def _sandbox() -> Iterator[Line]:
    queues = {_queue_of(setup) for setup in _setups_in_use() if setup.program_key}
    # The workers that run them may all be on other machines.
    serving = [each for each in WorkerSighting.alive() if queues & set(each.queues.split())]
    is_needed = bool(queues) and (not serving or any(each.is_on_this_machine for each in serving))
    try:
        check_sandbox()
    except ModelMissing as error:
        yield "FAULT" if is_needed else "note", f"Scoring programs cannot run on this machine. {error.__cause__}"
    else:
        yield "ok", "bubblewrap can keep scoring programs apart."
    for setup in awaiting_approval():
        yield "note", f"The program of {setup} waits for an administrator's approval, on the phase's page."


def _is_stalled(queue: str) -> bool:
    now = database_now()
    if not any(model.due(queue).filter(due_at__lt=now - STALLED_AFTER).exists() for model in HANDLERS):
        return False
    # A worker of several queues may be busy with another, or between two jobs.
    its_workers = WorkerSighting.alive().filter(queues__contains=queue)
    shared = {each for sighting in its_workers for each in sighting.queues.split()}
    busy = Q(lease__isnull=False, due_at__gt=now) | Q(finished_at__gt=now - STALLED_AFTER)
    return not any(model._default_manager.filter(busy, queue__in=shared).exists() for model in HANDLERS)


def _setups_in_use() -> list[Setup]:
    """Returns the setups that have a submission under way, or can still get one."""
    extended = set(Allowance.objects.filter(closes_at__gt=timezone.now()).values_list("phase_id", flat=True))
    phases = Phase.objects.exclude(active_setup=None)
    active = [p.active_setup_id for p in phases if p.state != "closed" or p.goes_on_after_reveal or p.pk in extended]
    under_way = Evaluation.objects.exclude(due_at=None).values("setup_id")
    in_use = Q(pk__in=active) | Q(upgrade_of__in=active, is_pending=True) | Q(pk__in=under_way)
    return [setup for setup in Setup.objects.filter(in_use).select_related("phase__task") if setup.is_current]


def _queue_of(setup: Setup) -> str:
    return setup.scorer.queue(setup.parse_options())
