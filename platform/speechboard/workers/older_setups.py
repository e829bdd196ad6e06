"""The sweeper looks once at each setup that an earlier release checked, for what a check records today.

No score and no split changes by it.
"""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import transaction
from django.urls import reverse
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy

from speechboard.challenges.audit import THE_SITE, audit
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Setup
from speechboard.core.jobs import Status
from speechboard.core.languages import as_written
from speechboard.core.storage import fetch
from speechboard.submissions.evaluations import draws
from speechboard.teams.mail import notify_organizers
from speechboard.workers.groups import describe_groups, legacy_findings
from speechboard_scoring.evaluation import InvalidReference, load_reference
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.messages import Message, lines, wording_of
from speechboard_scoring.messages.findings import Finding
from speechboard_scoring.options import UsageError
from speechboard_scoring.screening.references import answers_digest
from speechboard_scoring.statistics.resampling import interval

logger = logging.getLogger(__name__)


def review_older_setups() -> None:
    for setup in Setup.objects.filter(status=Status.CHECKED, is_discarded=False, grouping__isnull=True):
        try:
            if not setup.is_ahead:
                _renew_intervals(setup)
                _record(setup, *_review(setup))
        except DatabaseError:
            raise
        except Exception:  # One reference must not hold up the others.
            logger.exception("%s could not be reviewed. It is tried again.", setup)


def _renew_intervals(setup: Setup) -> None:
    """Computes intervals again from the stored draws, so that old and new rows of a board follow one rule."""
    for pk, file_key, stored in list(setup.evaluations.values_list("pk", "draws_key", "intervals")):
        renewed = {
            subset: {key: interval(draws.load(file_key, subset, key)) for key in keys}
            for subset, keys in stored.items()
        }
        if renewed:
            setup.evaluations.filter(pk=pk).update(intervals=renewed)


def _review(setup: Setup) -> tuple[dict[str, Any], list[Finding]]:
    """Returns its new fields and findings. They are empty if the scorer cannot read it, and its upgrade says why."""
    task = setup.phase.task.scorer
    with TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        path = fetch(setup.reference_key, Path(folder, setup.reference_name))
        try:
            options = setup.parse_options()
            with load_reference(task, path, options) as (reference, _):
                blank, giveaway = reference.score_in_groups({}, Hooks()), task.giveaway(reference.content)
                digest = answers_digest(task, reference.content)
        except (InvalidReference, UsageError):
            return {"grouping": {}}, []
        grouping = describe_groups(task, blank, setup.private_groups, setup.board_slices)
        fields = {"grouping": grouping, "giveaway": wording_of(giveaway or ""), "answers_digest": digest}
        return fields, legacy_findings(task, path, options, blank)


@transaction.atomic
def _record(setup: Setup, fields: dict[str, Any], findings: list[Finding]) -> None:
    setup.phase.challenge.lock()
    phase = setup.phase.locked()
    stored = [*setup.findings, *(finding.to_stored() for finding in findings)]
    unreviewed = Setup.objects.filter(pk=setup.pk, grouping__isnull=True)
    if not unreviewed.update(**fields, findings=stored):
        return  # The sweeper of another machine was first.
    if setup.pk != phase.active_setup_id or phase.active_setup is None:
        return
    invalidate_boards(phase)
    if notices := list(filter(None, [phase.active_setup.giveaway_notice, *(each.message for each in findings)])):
        audit(THE_SITE, phase.challenge, Message("{first}: {second}", first=as_written(phase), second=lines(notices)))
        subject = format_lazy(gettext_lazy("The reference of {phase} needs a look"), phase=phase.path)
        # The details quote ids of the test set, which no mail holds.
        summary = gettext_lazy("An update found a weakness in its ids or its groups. The phase's page says what to do.")
        notify_organizers(phase.challenge, subject, summary, reverse("admin:challenges_phase_change", args=[phase.pk]))
