"""Uploads that no result rests on: those that were only checked, were rejected or were cancelled.

They cost no quota, so nothing else bounds their size. The file goes, and its receipt and findings stay.
"""

from collections import Counter
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from speechboard.challenges.orphans import delete_rows, schedule_deletion
from speechboard.core.jobs import Status
from speechboard.submissions.models import Evaluation, Original, Submission
from speechboard.teams.models import Team
from speechboard_scoring.files.limits import MAX_UPLOAD_BYTES

KEPT_FOR = timedelta(days=7)
BYTES_FOR_A_TEAM = 2 * MAX_UPLOAD_BYTES


def spare_uploads() -> QuerySet[Submission]:
    """A failed upload is not spare, as it can be retried. Nor is a check whose file was then sent for scoring."""
    of_team = Evaluation.objects.filter(submission__team=OuterRef("team"), submission__file_key=OuterRef("file_key"))
    needed = of_team.exclude(status__in=[Status.CHECKED, Status.REJECTED, Status.CANCELLED])
    return Submission.objects.exclude(file_key="").exclude(Exists(needed))


def kept_until(submission: Submission) -> datetime | None:
    """Returns None if its file is needed, or is gone."""
    return submission.kept_since + KEPT_FOR if spare_uploads().filter(pk=submission.pk).exists() else None


def remove_spare_files() -> None:
    oldest = timezone.now() - KEPT_FOR
    kept_bytes: Counter[int] = Counter()
    for pk, team_id, size, since in spare_uploads().order_by("-id").values_list("pk", "team", "size", "kept_since"):
        kept_bytes[team_id] += size
        if since < oldest or kept_bytes[team_id] > BYTES_FOR_A_TEAM:
            _remove(pk, team_id)


@transaction.atomic
def _remove(pk: int, team_id: int) -> None:
    # Sending a checked file for scoring takes this lock too, so it cannot be given a file that is being removed.
    Team.objects.select_for_update(no_key=True).filter(pk=team_id).first()
    if spare := spare_uploads().filter(pk=pk).first():
        schedule_deletion([spare.file_key])
        Submission.objects.filter(pk=pk).update(file_key="")
        if not Submission.objects.filter(team=team_id, file_key=spare.file_key).exists():
            delete_rows(Original.objects.filter(submission__team=team_id, submission__file_key="", sha256=spare.sha256))
