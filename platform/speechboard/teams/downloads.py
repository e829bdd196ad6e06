"""The log of who downloaded which data."""

from datetime import timedelta

from django.utils import timezone

from speechboard.accounts.models import User, Viewer
from speechboard.challenges.models import DataFile
from speechboard.teams.registration import team_of

ONE_DOWNLOAD = timedelta(hours=1)  # A client that resumes, or takes several ranges at once, asks many times.


def log_download(viewer: Viewer, data: DataFile) -> None:
    """A visitor has no name to log."""
    challenge = data.challenge
    if not data.was_downloaded and not challenge.is_organized_by(viewer):
        DataFile.objects.filter(pk=data.pk, sha256=data.sha256).update(was_downloaded=True)
    if isinstance(viewer, User):
        facts = {"user": viewer, "team": team_of(viewer, challenge), "name": data.name, "sha256": data.sha256}
        if not challenge.downloads.filter(**facts, began_at__gt=timezone.now() - ONE_DOWNLOAD).exists():
            challenge.downloads.create(**facts)
