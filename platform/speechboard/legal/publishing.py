"""Adding and removing the privacy notice and the imprint. The footer of each cached board links to them."""

from django.db import transaction

from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Challenge
from speechboard.legal.models import LegalPage


@transaction.atomic
def publish(page: LegalPage) -> None:
    page.save()
    _renew_footers()


@transaction.atomic
def withdraw(page: LegalPage) -> None:
    page.delete()
    _renew_footers()


def _renew_footers() -> None:
    for challenge in Challenge.objects.order_by("pk"):  # Each is locked, so two saves must take them in one order.
        invalidate_boards(challenge)
