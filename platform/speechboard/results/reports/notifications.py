"""Telling teams that there is a result to look at."""

from django.conf import settings
from django.core.cache import cache
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy

from speechboard.challenges.models import Phase
from speechboard.core.jobs import Status
from speechboard.submissions.contest.reveal import announce_results, awaited_uploads, awaits_ratings, publish_if_ready
from speechboard.submissions.models import Evaluation
from speechboard.teams.mail import Words, lazy_text, notify, notify_organizers
from speechboard_scoring.messages import translated

OUTCOMES: dict[str, Words] = {
    Status.SCORED: gettext_lazy("was scored"),
    Status.REJECTED: gettext_lazy("was rejected, and used no quota"),
    Status.FAILED: gettext_lazy("could not be scored, and used no quota"),
}


def announce_outcome(evaluation: Evaluation) -> None:
    submission, outcome = evaluation.submission, OUTCOMES.get(evaluation.status)
    if outcome and settings.SENDS_MAIL and not (submission.check_only or evaluation.is_rescore):
        words = gettext_lazy('Your team\'s submission "{label}" to {phase} {outcome}.')
        text = format_lazy(
            words, label=lazy_text(lambda: translated(submission.label)), phase=submission.phase, outcome=outcome
        )
        subject = format_lazy(gettext_lazy("Submission {number} {outcome}"), number=submission.pk, outcome=outcome)
        notify(submission.phase.challenge, [submission.team], subject, text, submission.get_absolute_url())


def announce_reveals() -> None:
    for phase in Phase.objects.filter(reveal_at__lte=timezone.now(), final_at=None):
        publish_if_ready(phase)
        _remind_organizers(phase)
    for phase in Phase.objects.filter(revealed_at__isnull=False, reveal_announced=False):
        with transaction.atomic():
            if Phase.objects.filter(pk=phase.pk, reveal_announced=False).update(reveal_announced=True):
                announce_results(phase.locked())


def _remind_organizers(phase: Phase) -> None:
    """Writes once a day, if the results wait for something that will not happen by itself."""
    if not phase.results_wait:
        return
    if phase.waiting_correction:
        words = gettext_lazy("The results of {phase} wait for your correction. Switch to it, or discard it.")
    elif (upgrade := phase.pending_upgrade) and upgrade.is_stuck:
        words = gettext_lazy("The results of {phase} wait, as it could not be scored again with its corrected scorer.")
    elif awaited_uploads(phase).filter(evaluations__status=Status.FAILED).exists():
        words = gettext_lazy(
            "The results of {phase} wait for an upload that failed. Retry it, or publish them without it."
        )
    elif awaits_ratings(phase):
        words = gettext_lazy("The results of {phase} wait for its ratings. Import them, and say when all are in.")
    else:
        return
    if cache.add(f"results-wait/{phase.pk}", True, 24 * 3600):
        path = reverse("admin:dashboard", args=[phase.challenge.pk])
        text = format_lazy(words, phase=phase)
        notify_organizers(phase.challenge, gettext_lazy("The final results wait for you"), text, path)
