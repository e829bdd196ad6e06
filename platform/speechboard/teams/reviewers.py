"""Reviewers read and decide system descriptions. In all else they are visitors."""

from collections.abc import Collection

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.accounts.models import User, Viewer
from speechboard.challenges.models import Challenge
from speechboard.core.errors import Refused
from speechboard.teams.mail import notify_people
from speechboard.teams.registration import team_of


def may_review(viewer: Viewer, challenge: Challenge) -> bool:
    return challenge.is_organized_by(viewer) or challenge.is_reviewed_by(viewer)


def check_reviewers(challenge: Challenge, users: Collection[User]) -> None:
    for user in users:
        if team := team_of(user, challenge):
            problem = _('{user} is in the team "{team}", and so cannot review its rivals.')
            raise Refused(problem.format(user=user, team=team))


def set_reviewers(challenge: Challenge, users: Collection[User]) -> None:
    check_reviewers(challenge, users)
    new = {user.pk for user in users} - set(challenge.reviewers.values_list("pk", flat=True))
    challenge.reviewers.set(users)
    text = gettext_lazy("The organizers ask you to read the teams' system descriptions, and to accept or return each.")
    path = reverse("reviews", args=[challenge.slug])
    notify_people(challenge, User.objects.filter(pk__in=new), gettext_lazy("You are a reviewer"), text, path)
