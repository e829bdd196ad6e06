"""Deleting an account. What it submitted belongs to its team, and stays without its name."""

from django.db import transaction
from django.db.models import Count
from django.utils.translation import gettext as _

from speechboard.accounts.models import ONLY_ADMINISTRATOR, User
from speechboard.challenges.models import Challenge
from speechboard.challenges.orphans import delete_rows
from speechboard.core.errors import Refused
from speechboard.teams.management import leave
from speechboard.teams.models import Mail, address_hash


@transaction.atomic
def delete_account(user: User) -> None:
    if user.is_only_administrator():
        raise Refused(ONLY_ADMINISTRATOR)
    organized = Challenge.objects.filter(pk__in=user.organized_challenges.values("pk"))
    if alone := organized.annotate(count=Count("organizers")).filter(count=1).first():
        problem = _('This is the only organizer of "{challenge}". Add another one, or delete the challenge.')
        raise Refused(problem.format(challenge=alone))
    for membership in user.memberships.filter(left_at=None):
        leave(membership)
    binding = [membership.pk for membership in user.memberships.all() if membership.is_binding]
    user.memberships.exclude(pk__in=binding).delete()
    user.memberships.update(address_hash=address_hash(user))
    Mail.objects.filter(recipient=user.email).delete()
    delete_rows(User.objects.filter(pk=user.pk))  # Their personal answers go with them.
