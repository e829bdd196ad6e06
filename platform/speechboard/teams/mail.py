"""Mail to teams and organizers, each in their language.

A mail never holds a score. It links to a page, where the visibility rules apply.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

from django.conf import settings
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.functional import Promise, lazy
from django.utils.translation import override

from speechboard.accounts.models import User
from speechboard.challenges.models import Challenge
from speechboard.teams.models import Mail, Membership, Team
from speechboard_scoring.messages import translated

Words = str | Promise  # A `Message` or a lazy text is put into each recipient's language.


def lazy_text(say: Callable[..., str], *arguments: object) -> Words:
    return lazy(say, str)(*arguments)


def paragraphs(*texts: Words) -> Words:
    return lazy_text(lambda: "\n\n".join(filter(None, map(translated, texts))))


def notify(challenge: Challenge, teams: Iterable[Team], subject: Words, text: Words, path: str = "") -> None:
    """The mail links to `path`, or by default to the team's own page."""
    notify_people(challenge, members_of(teams), subject, text, path or reverse("team", args=[challenge.slug]))


def members_of(teams: Iterable[Team]) -> QuerySet[User]:
    return User.objects.filter(memberships__in=Membership.objects.filter(team__in=teams, left_at=None), is_active=True)


def notify_organizers(challenge: Challenge, subject: Words, text: Words, path: str) -> None:
    """A challenge that was imported on the command line has no organizers, so the administrators get its mail."""
    organizers = challenge.organizers.all()
    if organizers.exists():
        notify_people(challenge, organizers, subject, text, path)
    else:
        notify_administrators(challenge, subject, text, path)


def notify_administrators(challenge: Challenge, subject: Words, text: Words, path: str) -> None:
    notify_people(challenge, User.objects.filter(is_superuser=True), subject, text, path)


def composed(challenge: Challenge, subject: Words, text: Words, path: str, language: str) -> Mail:
    """Returns the mail as a reader of this language gets it, without its recipient."""
    with override(language):
        line = " ".join(f"[{challenge.local.title}] {translated(subject)}".split())
        body = f"{translated(text)}\n\n{settings.SITE_URL}{path}\n"
    return Mail(subject=line[:300], body=body, reply_to=challenge.contact_email)


def notify_people(challenge: Challenge, people: QuerySet[User], subject: Words, text: Words, path: str) -> None:
    if not settings.SENDS_MAIL:
        return
    addresses = defaultdict(list)
    for person in people.filter(is_active=True):
        addresses[person.mail_language].append(person.email)
    for language, recipients in addresses.items():
        mail = composed(challenge, subject, text, path, language)
        content = {"subject": mail.subject, "body": mail.body, "reply_to": mail.reply_to}
        Mail.objects.bulk_create(Mail(recipient=address, **content) for address in recipients)
