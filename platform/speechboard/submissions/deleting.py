"""Deleting a whole challenge, with all that its teams sent and every file."""

import logging

from django.db import transaction
from django.utils.translation import gettext as _

from speechboard.accounts.models import Viewer
from speechboard.challenges.data_files import incoming_path
from speechboard.challenges.models import Challenge, Phase
from speechboard.challenges.orphans import delete_rows
from speechboard.core.errors import Refused
from speechboard.submissions.models import PartialUpload, Submission

logger = logging.getLogger(__name__)


def delete_challenge(organizer: Viewer, challenge: Challenge, typed_title: str) -> None:
    if typed_title.split() != challenge.title.split():
        raise Refused(_("Nothing was deleted. Type the title exactly: {title}").format(title=challenge.title))
    with transaction.atomic():
        challenge.lock()
        # An upload locks its phase, so none can slip in between the two deletions.
        phases = [phase.locked() for phase in Phase.objects.of([challenge])]
        uploads = PartialUpload.objects.filter(phase__in=phases) | PartialUpload.objects.filter(challenge=challenge)
        parts = [upload.path for upload in uploads]
        parts += [incoming_path(data) for data in challenge.data_files.exclude(incoming="")]
        delete_rows(Submission.objects.filter(phase__in=phases))  # These go first, as they protect their teams.
        delete_rows(Challenge.objects.filter(pk=challenge.pk))
    for path in parts:
        path.unlink(missing_ok=True)
    logger.warning('%s deleted the challenge "%s", whose audit log went with it.', organizer, challenge.slug)
