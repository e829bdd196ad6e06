"""An organizer's own exports: teams, scores, downloads and teams' files. They hold real names and hidden scores."""

import zipfile
from collections.abc import Mapping
from typing import IO

import pandas as pd
from django.utils.text import slugify

from speechboard.accounts.models import Viewer
from speechboard.challenges.models import Challenge, Phase, Question
from speechboard.core.storage import add_to_zip
from speechboard.display.rows import COUNTED
from speechboard.display.writers import spreadsheet_csv
from speechboard.results.boards.board import standing_of
from speechboard.results.boards.counting import roles
from speechboard.results.organizer.listings import all_scores, answers_of, teams_in_full
from speechboard.results.visibility import access
from speechboard.submissions.models import Evaluation, Original, Submission
from speechboard.teams.models import Acceptance, Answer, SystemDescription, Team
from speechboard.teams.tracks import tracks_of


def write_teams(viewer: Viewer, challenge: Challenge, target: IO[bytes]) -> None:
    """Writes a row for each member."""
    accepted = {
        each.user_id: each
        for each in Acceptance.objects.filter(terms__challenge=challenge)
        .order_by("terms__version")
        .select_related("terms")
    }
    slugs = challenge.questions.exclude(asked_of=Question.AskedOf.SUBMISSION).values_list("slug", flat=True)
    rows = []
    for team in teams_in_full(challenge):
        tracks = " ".join(track.slug for track in tracks_of(team))
        described = "; ".join(f"{each.task.path}: {each.state}" for each in team.descriptions.all())
        for member in team.memberships.all():
            user, terms = member.user, accepted.get(member.user_id or 0)
            answers = answers_of(team, None) | (answers_of(team, user) if user else {})
            rows.append(
                {
                    "team": team.name,
                    "alias": team.alias,
                    "affiliation": team.affiliation,
                    "status": team.status,
                    "reason": team.reason,
                    "has_description": any(each.state != each.State.RETURNED for each in team.descriptions.all()),
                    "name": user.name if user else "",
                    "email": user.email if user else "",
                    "captain": member.is_captain,
                    "joined_at": member.joined_at,
                    "left_at": member.left_at,
                    "terms_version": str(terms.terms.version) if terms else "",
                    "terms_accepted_at": terms.accepted_at if terms else None,
                    "tracks": tracks,
                    "descriptions": described,
                }
                | {f"answer: {slug}": answers.get(slug) for slug in slugs}
            )
    target.write(spreadsheet_csv(pd.DataFrame(rows)))


def write_scores(viewer: Viewer, challenge: Challenge, target: IO[bytes]) -> None:
    """Writes a row for each submission and subset, under each phase's active setup."""
    slugs = challenge.questions.filter(asked_of=Question.AskedOf.SUBMISSION).values_list("slug", flat=True)
    rows = []
    for scored in all_scores(viewer, challenge):
        submission, evaluation = scored.submission, scored.submission.evaluation
        facts = {
            "phase": submission.phase.path,
            "submission": submission.pk,
            "team": submission.team.name,
            "alias": submission.team.alias,
            "system": submission.system_name,
            "received_at": submission.received_at,
            "status": evaluation.status,
            "role": scored.role,
            "rank": None,
            "team_status": submission.team.status,
            "late": submission.is_late,
            "sha256": submission.sha256,
            "signature": evaluation.setup.signature,
            "reference_sha256": evaluation.setup.reference_sha256,
            "libraries": " ".join(f"{name}=={version}" for name, version in evaluation.libraries.items()),
        } | {f"declared: {slug}": scored.declarations.get(slug) for slug in slugs}
        facts["standing"] = standing_of(submission.phase)
        # A rank belongs to the subset that decides it. It is text, or pandas would write 1.0.
        ranks = {scored.deciding_subset: str(scored.rank)} if scored.rank else {}
        by_subset = scored.metrics.items()
        rows += [facts | {"rank": ranks.get(name), "subset": name} | values for name, values in by_subset] or [facts]
    target.write(spreadsheet_csv(pd.DataFrame(rows)))


def write_downloads(viewer: Viewer, challenge: Challenge, target: IO[bytes]) -> None:
    rows = challenge.downloads.order_by("id").values_list("team__name", "user__email", "name", "sha256", "began_at")
    target.write(spreadsheet_csv(pd.DataFrame(rows, columns=["team", "email", "file", "sha256", "began_at"])))


def write_registration_files(viewer: Viewer, challenge: Challenge, target: IO[bytes]) -> None:
    answers = Answer.objects.filter(team__challenge=challenge).exclude(file_key="").select_related("team", "question")
    members = {f"{_folder(each.team)}/{each.question.slug}-{each.pk}/{each.value}": each.file_key for each in answers}
    _write_zip(members, target)


def write_counted_files(viewer: Viewer, challenge: Challenge, target: IO[bytes]) -> None:
    """The zip also holds the files that the submissions declare, and the teams' system descriptions."""
    descriptions = SystemDescription.objects.filter(team__challenge=challenge).select_related("team", "task__track")
    members = {f"descriptions/{each.task.path}/{_folder(each.team)}.pdf": each.file_key for each in descriptions}
    for phase in Phase.objects.of([challenge]):
        allowed = access(viewer, phase)
        counted = Evaluation.objects.filter(
            pk__in=[pk for pk, role in roles(phase, phase.active_setup).items() if role == COUNTED]
        )
        for each in filter(allowed.may_open, Submission.objects.filter(evaluations__in=counted).select_related("team")):
            folder = f"{phase.path}/{each.pk}-{slugify(each.team.name, allow_unicode=True)}"
            members[f"{folder}/{each.file_name}"] = Original.key_of(each.sha256, each.file_key)
            for declared in each.declarations.exclude(file_key=""):
                members[f"{folder}/declared/{declared.question.slug}/{declared.value}"] = declared.file_key
    _write_zip(members, target)


def _folder(team: Team) -> str:
    return f"{team.pk}-{slugify(team.name, allow_unicode=True)}"


def _write_zip(members: Mapping[str, str], target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for name, key in members.items():
            add_to_zip(key, archive, name)
