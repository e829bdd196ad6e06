"""Mail that an organizer writes to chosen teams."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.conf import settings
from django.core.cache import cache
from django.db import models, transaction
from django.urls import reverse
from django.utils.translation import get_language, gettext_lazy
from django.utils.translation import gettext as _

from speechboard.accounts.models import Viewer
from speechboard.challenges.audit import audit
from speechboard.challenges.models import Challenge, Track
from speechboard.core.errors import Conflict, Refused
from speechboard.core.jobs import CHARGED
from speechboard.teams.descriptions import needs_description, tasks_to_describe
from speechboard.teams.mail import Words, composed, lazy_text, members_of, notify
from speechboard.teams.models import Mail, SystemDescription, Team
from speechboard_scoring.messages import Message, joined, lines

REPEAT_SECONDS = 3600


class Audience(models.TextChoices):
    ALL = "all", gettext_lazy("All teams")
    WITHOUT_SUBMISSION = "without_submission", gettext_lazy("Teams with no submission")
    WITHOUT_DESCRIPTION = "without_description", gettext_lazy("Teams that lack a system description")


def chosen_teams(challenge: Challenge, audience: str, track: Track | None, *, with_waiting: bool) -> list[Team]:
    """With a track, only its teams count, and only what they have sent for it."""
    statuses = Team.TAKING_PART if with_waiting else [Team.Status.APPROVED]
    found = challenge.teams.filter(status__in=statuses, is_baseline=False).prefetch_related("tracks")
    teams = [team for team in found if track is None or team.is_in(track)]
    if audience == Audience.WITHOUT_SUBMISSION:
        return [team for team in teams if not _tasks_entered(team, track)]
    if audience == Audience.WITHOUT_DESCRIPTION:
        return [team for team in teams if _lacks_description(team, track)]
    return teams


def _tasks_entered(team: Team, track: Track | None) -> set[int]:
    sent = team.submissions.filter(check_only=False, evaluations__status__in=CHARGED)
    return set((sent.filter(phase__task__track=track) if track else sent).values_list("phase__task", flat=True))


def _lacks_description(team: Team, track: Track | None) -> bool:
    """It has handed in none, or none for a task that it has entered. A returned one counts as missing."""
    tasks = [task for task in tasks_to_describe(team) if track in (None, task.track)]
    wanted = {task.pk for task in tasks if needs_description(team, task)}
    counting = team.descriptions.filter(task__in=wanted).exclude(state=SystemDescription.State.RETURNED)
    missing = wanted - set(counting.values_list("task", flat=True))
    return bool(missing) and (missing == wanted or not missing.isdisjoint(_tasks_entered(team, track)))


@dataclass(frozen=True)
class Mailing:
    challenge: Challenge
    teams: Sequence[Team]
    # The keys are languages. The original has the empty key, and stands in for any that is not given.
    subjects: Mapping[str, str]
    texts: Mapping[str, str]

    @property
    def path(self) -> str:
        return reverse("team", args=[self.challenge.slug])

    @property
    def token(self) -> str:
        """A preview gives this, so that nothing is sent but what it showed, and to nobody else."""
        shown = (
            self.challenge.pk,
            [team.pk for team in self.teams],
            sorted(self.subjects.items()),
            sorted(self.texts.items()),
        )
        return hashlib.sha256(repr(shown).encode()).hexdigest()

    def previews(self) -> dict[str, Mail]:
        """Returns the mail in each language that a recipient reads."""
        languages = sorted({person.mail_language for person in members_of(self.teams)})
        words = _local(self.subjects), _local(self.texts)
        return {language: composed(self.challenge, *words, self.path, language) for language in languages}


@transaction.atomic
def send(organizer: Viewer, mailing: Mailing, previewed: str) -> None:
    challenge, teams = mailing.challenge, mailing.teams
    challenge.lock()
    if not settings.SENDS_MAIL:
        raise Refused(_("This site has no mail server, so it sends no mail."))
    if not members_of(teams).exists():
        raise Refused(_("Nobody would get this mail."))
    if previewed != mailing.token:
        raise Conflict(_("Nothing was sent, as the text or the teams have changed. Check this new preview."))
    if not cache.add(f"mailing/{previewed}", True, REPEAT_SECONDS):
        raise Conflict(_("These teams were sent this very mail within the last hour, so it was not sent again."))
    notify(challenge, teams, _local(mailing.subjects), _local(mailing.texts), mailing.path)
    action = Message('Mailed "{subject}" to: {teams}.', subject=mailing.subjects[""], teams=joined(map(str, teams)))
    audit(organizer, challenge, lines([action, *filter(None, mailing.texts.values())]))


def _local(texts: Mapping[str, str]) -> Words:
    return lazy_text(lambda: texts.get(get_language() or "") or texts[""])
