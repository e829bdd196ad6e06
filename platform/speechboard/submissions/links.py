"""The links to a system's paper and code, which a permanent benchmark shows."""

from collections.abc import Mapping

from django.db import transaction

from speechboard.accounts.models import Viewer
from speechboard.challenges.audit import audit, describe_change
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.display.labels import clauses
from speechboard.submissions.models import Submission, SystemLinks
from speechboard_scoring.messages import Message


def takes_links(submission: Submission) -> bool:
    return submission.phase.is_benchmark and not submission.check_only


@transaction.atomic
def set_links(user: Viewer, submission: Submission, urls: Mapping[str, str]) -> None:
    """The caller checks that the user may open the submission. A link that is not given stays."""
    invalidate_boards(submission.phase)
    links = SystemLinks.objects.get_or_create(submission=submission)[0]
    changes = [
        describe_change(name, getattr(links, name), url) for name, url in urls.items() if url != getattr(links, name)
    ]
    if changes:
        SystemLinks.objects.filter(pk=links.pk).update(**urls)
        listed = clauses(changes)
        action = Message("Changed the links of {submission}: {changes}.", submission=submission, changes=listed)
        audit(user, submission.challenge, action)
