"""The sweeper's part in the search for copies: it asks workers for fingerprints, and compares them.

This follows scoring and is no part of it. So it cannot fail a score, and it covers the scores of earlier releases.
"""

import base64
from datetime import timedelta
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import F, QuerySet

from speechboard.challenges.models import Setup
from speechboard.core.database import database_now
from speechboard.core.jobs import Status
from speechboard.submissions.models import Evaluation, FingerprintJob, Resemblance
from speechboard_scoring.statistics.copies import Entry, Field, Verdict
from speechboard_scoring.statistics.fingerprints import Fingerprint

RETRY_AFTER = timedelta(days=1)
BATCH = 500


def look_for_copies() -> None:
    FingerprintJob.objects.filter(status=Status.FAILED, finished_at__lt=database_now() - RETRY_AFTER).delete()
    _ask_for_fingerprints()
    uncompared = FingerprintJob.objects.filter(status=Status.SCORED, compared_among=None)
    for setup in Setup.objects.filter(pk__in=uncompared.values("setup")):
        _compare(setup)


def comparable() -> QuerySet[Evaluation]:
    return Evaluation.objects.filter(status=Status.SCORED, setup=F("setup__phase__active_setup"))


def as_columns(fingerprint: Fingerprint) -> dict[str, Any]:
    return fingerprint._asdict() | {"errors": base64.b64encode(fingerprint.errors.astype("<u8").tobytes()).decode()}


def _ask_for_fingerprints() -> None:
    # They go in the order of receipt, since each one that comes out of turn has all later ones compared again.
    lacking = list(comparable().filter(fingerprint=None).order_by("submission__received_at").values_list("pk", "setup"))
    examples = [(None, setup) for setup in {setup for _, setup in lacking}]
    due = {"status": Status.QUEUED, "queue": "score", "due_at": database_now()}
    jobs = [FingerprintJob(evaluation_id=evaluation, setup_id=setup, **due) for evaluation, setup in examples + lacking]
    FingerprintJob.objects.bulk_create(jobs, BATCH, ignore_conflicts=True)


def _compare(setup: Setup) -> None:
    rows = _finished(setup)
    entries = [_entry(row) for row in rows]
    field = Field(entries)
    # A fingerprint bears on all that come after it. And what is usual is better known once the teams have doubled.
    first_new = next((place for place, row in enumerate(rows) if row["compared_among"] is None), len(rows))
    due = [
        place for place, row in enumerate(rows) if place >= first_new or 2 * row["compared_among"] <= field.team_count
    ]
    for start in range(0, len(due), BATCH):
        matches = {place: field.match(place) for place in due[start : start + BATCH]}
        found = [
            Resemblance(
                later_id=rows[place]["evaluation"],
                earlier_id=rows[match.earlier]["evaluation"],
                **{name: value for name, value in match._asdict().items() if name != "earlier"},
            )
            for place, match in matches.items()
            if match
        ]
        with transaction.atomic():
            done = FingerprintJob.objects.filter(pk__in=[rows[place]["pk"] for place in matches])
            done.update(compared_among=field.team_count)
            Resemblance.objects.filter(later__fingerprint__in=done).delete()
            Resemblance.objects.bulk_create(found, ignore_conflicts=True)  # Another sweeper may be as far.


def _finished(setup: Setup) -> list[dict[str, Any]]:
    """Returns first the example and the baselines, and then the teams' submissions in the order of their receipt."""
    jobs = setup.fingerprints.filter(status=Status.SCORED).values(
        *("pk", "evaluation", "example_sha256", "compared_among", *Fingerprint._fields),
        team=F("evaluation__submission__team"),
        is_baseline=F("evaluation__submission__team__is_baseline"),
        sha256=F("evaluation__submission__sha256"),
        received_at=F("evaluation__submission__received_at"),
    )
    rows = [dict(row) for row in jobs]
    known = [row for row in rows if row["evaluation"] is None]
    for example in known:
        # An example that only models can score has no fingerprint, so a team's upload of it stands in.
        sent = next((row for row in rows if row["sha256"] == example["example_sha256"]), None)
        if sent and not example["digest"]:
            example |= {name: sent[name] for name in Fingerprint._fields}
    known += [row for row in rows if row["is_baseline"]]
    of_teams = [row for row in rows if row["evaluation"] and not row["is_baseline"]]
    return known + sorted(of_teams, key=lambda row: (row["received_at"], row["evaluation"]))


def _entry(row: dict[str, Any]) -> Entry:
    errors = np.frombuffer(base64.b64decode(row["errors"]), "<u8")
    fingerprint = Fingerprint(row["digest"], errors, row["can_coincide"], row["is_blank"])
    if row["evaluation"] is None:
        return Entry(fingerprint, 0, Verdict.EXAMPLE)
    return Entry(fingerprint, row["team"], Verdict.BASELINE if row["is_baseline"] else None)
