"""Accounts in different teams of one challenge that may belong to one person. Nothing is stored for this."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from allauth.account.models import EmailAddress
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext_lazy

from speechboard.challenges.models import Challenge
from speechboard.submissions.models import Submission
from speechboard.teams.models import Membership

# By each other name of a provider's domain, this has the main one.
SAME_DOMAINS = {
    "googlemail.com": "gmail.com",
    **dict.fromkeys(["me.com", "mac.com"], "icloud.com"),
    **dict.fromkeys(["protonmail.com", "protonmail.ch", "pm.me"], "proton.me"),
}
MIN_TELLING_LENGTH = 8  # Shorter starts of an address, such as "info" or "wei.li", are shared by many people.
# Longer numbers are those of students or of telephones, which differ between people.
_NUMBERED = re.compile(r"(.*[^\W\d_]{3})[._-]?\d{0,2}")


class Reason(Enum):
    """The strongest comes first."""

    MAILBOX = gettext_lazy("These addresses usually lead to one mailbox.")
    EXTRA_ADDRESS = gettext_lazy("One has confirmed a further address that leads to the same mailbox as another's.")
    NAME = gettext_lazy("They have the same name.")
    NUMBER = gettext_lazy("These addresses differ only in a number at the end of the part before the @.")
    START = gettext_lazy("These addresses are the same before the @.")


@dataclass(frozen=True)
class Double:
    people: tuple[Membership, ...]
    reasons: list[Reason]


def likely_doubles(challenge: Challenge) -> list[Double]:
    # Someone who left a team before it sent anything has gained nothing there.
    sent = Submission.objects.filter(team=OuterRef("team"), check_only=False, received_at__lte=OuterRef("left_at"))
    memberships = Membership.objects.filter(Q(left_at=None) | Exists(sent), challenge=challenge).exclude(user=None)
    confirmed: dict[int, list[str]] = {}
    addresses = EmailAddress.objects.filter(user__in=memberships.values("user"), verified=True)
    for user, address in addresses.values_list("user", "email"):
        confirmed.setdefault(user, []).append(address)

    sharing: dict[tuple[Reason, str], list[Membership]] = {}
    for membership in memberships.select_related("user", "team"):
        if user := membership.user:
            for trait in set(_traits(user.email, user.name, confirmed.get(user.pk, []))):
                sharing.setdefault(trait, []).append(membership)

    found: list[Double] = []
    by_person: dict[Membership, list[Double]] = {}
    for (reason, _), people in sorted(sharing.items(), key=lambda entry: list(Reason).index(entry[0][0])):
        if len({each.team_id for each in people}) < 2 or len({each.user_id for each in people}) < 2:
            continue
        listed = next((each for each in by_person.get(people[0], []) if each.people == tuple(people)), None)
        if listed is None:
            found.append(Double(tuple(people), [reason]))
            by_person.setdefault(people[0], []).append(found[-1])
        elif reason == Reason.NAME or listed.reasons == [Reason.NAME]:  # One likeness of the addresses implies others.
            listed.reasons.append(reason)
    return found


def _traits(email: str, name: str, confirmed: list[str]) -> Iterator[tuple[Reason, str]]:
    mailbox = _mailbox(email)
    yield Reason.MAILBOX, mailbox
    yield from ((Reason.EXTRA_ADDRESS, _mailbox(address)) for address in [email, *confirmed])
    if folded := _folded_name(name):
        yield Reason.NAME, folded
    start, _, domain = mailbox.rpartition("@")
    if numbered := _NUMBERED.fullmatch(start):
        yield Reason.NUMBER, f"{numbered[1]}@{domain}"
    if len(letters := re.sub(r"[._-]", "", start)) >= MIN_TELLING_LENGTH:
        yield Reason.START, letters


def _mailbox(address: str) -> str:
    start, _, domain = address.casefold().rpartition("@")
    start, domain = start.partition("+")[0], SAME_DOMAINS.get(domain, domain)
    return f"{start.replace('.', '') if domain == 'gmail.com' else start}@{domain}"


def _folded_name(name: str) -> str:
    """Case, accents and the order of the words make no difference. A lone first name says too little, and is empty."""
    plain = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    words = re.sub(r"[,.-]", " ", plain.casefold()).split()
    if any(unicodedata.east_asian_width(each) == "W" for each in plain):
        return "".join(words)  # Chinese, Japanese and Korean names are written with or without a space.
    return " ".join(sorted(words)) if len(words) > 1 else ""
