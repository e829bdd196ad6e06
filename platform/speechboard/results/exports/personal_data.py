"""All that the site holds about one person, as a zip for them. It has no secret, and nothing about anyone else."""

import json
import re
import zipfile
from typing import IO, Any

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.contrib.admin.models import LogEntry
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Q, QuerySet

from speechboard.accounts.models import User
from speechboard.challenges.models import AuditEntry, DataFile
from speechboard.core.storage import add_to_zip
from speechboard.submissions.models import PartialUpload, Submission
from speechboard.teams.models import Answer, Download, Inquiry, Mail, Team

_ACCOUNT = ("email", "name", "language", "browser_language", "is_staff", "is_superuser", "date_joined", "last_login")
_SUBMISSION = ("id", "received_at", "file_name", "size", "sha256", "system_name", "description", "check_only")


def write_personal_data(user: User, target: IO[bytes]) -> None:
    teams = Team.objects.filter(pk__in=user.memberships.filter(left_at=None).values("team"))
    # A team's own answers are often about its captain, as a signed agreement is.
    answers = Answer.objects.filter(Q(user=user) | Q(user=None, team__in=teams))
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        record = _of_account(user) | _of_teams(user, teams, answers) | _of_logs(user)
        archive.writestr("data.json", json.dumps(record, cls=DjangoJSONEncoder, ensure_ascii=False, indent=2))
        for answer in answers.exclude(file_key=""):
            add_to_zip(answer.file_key, archive, f"answers/{answer.pk}/{answer.value}")


def _of_account(user: User) -> dict[str, Any]:
    identities = SocialAccount.objects.filter(user=user)
    return {
        "account": {name: getattr(user, name) for name in _ACCOUNT},
        "addresses": _rows(EmailAddress.objects.filter(user=user), "email", "verified", "primary"),
        "identities": _rows(identities, "provider", "uid", "extra_data", "date_joined", "last_login"),
        "api_tokens": _rows(user.tokens.all(), "name", "created_at", "last_used_at"),
        "organizes": _rows(user.organized_challenges.all(), "slug", "title"),
        "reviews": _rows(user.reviewed_challenges.all(), "slug", "title"),
        "waiting_mail": _rows(Mail.objects.filter(recipient=user.email), "subject", "created_at"),
    }


def _of_teams(user: User, teams: QuerySet[Team], answers: QuerySet[Answer]) -> dict[str, Any]:
    where = {"challenge": "team__challenge__slug", "team": "team__name"}
    asked = Inquiry.objects.filter(user=user)
    return {
        "memberships": _rows(user.memberships.all(), "is_captain", "joined_at", "left_at", **where),
        "accepted_terms": _rows(
            user.acceptances.all(),
            "accepted_at",
            challenge="terms__challenge__slug",
            version="terms__version",
            text="terms__text",
        ),
        "answers": _rows(answers, "id", "value", question="question__title", asked_of="question__asked_of", **where),
        "submissions": _rows(Submission.objects.filter(user=user), *_SUBMISSION, phase="phase__title", **where),
        # An answer is the team's, so whoever has left the team gets only their own words.
        "questions": _rows(asked.filter(team__in=teams), "asked_at", "text", "answer", **where)
        + _rows(asked.exclude(team__in=teams), "asked_at", "text", **where),
        "uploads_in_parts": _rows(PartialUpload.objects.filter(user=user), "name", "length", "created_at"),
    }


def _of_logs(user: User) -> dict[str, Any]:
    where = {"challenge": "challenge__slug"}
    # What others did is for the organizers to give out, as it may tell of other people.
    address = re.compile(rf"(?<![\w.+-]){re.escape(user.email)}(?![\w-]|\.\w)")
    others = AuditEntry.objects.filter(Q(actor=user.email) | Q(action__contains=user.email)).exclude(user=user)
    naming = [each.pk for each in others if address.search(f"{each.actor} {each.action}")]
    return {
        "downloads": _rows(Download.objects.filter(user=user), "name", "sha256", "began_at", **where),
        "uploaded_data_files": _rows(DataFile.objects.filter(uploaded_by=user), "name", **where),
        "own_audit_entries": _rows(AuditEntry.objects.filter(user=user), "created_at", "action", **where),
        "other_audit_entries_with_your_address": _rows(others.filter(pk__in=naming), "created_at", **where),
        "admin_log": _rows(LogEntry.objects.filter(user=user), "action_time", "object_repr", "change_message"),
    }


def _rows(rows: QuerySet[Any], *fields: str, **lookups: str) -> list[dict[str, Any]]:
    found = rows.order_by("pk").values_list(*lookups.values(), *fields)
    return [dict(zip([*lookups, *fields], values, strict=True)) for values in found]
