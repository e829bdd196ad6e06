"""An organizer's own exports: teams, all scores, and the counted files. They hold real names and hidden scores."""

import zipfile
from typing import IO

import pandas as pd
from django.utils.text import slugify

from speechboard.accounts.models import Viewer
from speechboard.challenges.models import Challenge, Phase
from speechboard.core.storage import add_to_zip
from speechboard.results.boards.caching import current_board
from speechboard.results.boards.counting import COUNTED, roles
from speechboard.results.exports import spreadsheet_csv
from speechboard.results.visibility import access
from speechboard.submissions.models import Evaluation, Submission
from speechboard.teams.models import Acceptance, Membership


def write_teams(viewer: Viewer, challenge: Challenge, target: IO[bytes]) -> None:
    accepted = {
        each.user_id: each
        for each in Acceptance.objects.filter(terms__challenge=challenge)
        .order_by("terms__version")
        .select_related("terms")
    }
    rows = []
    for member in Membership.objects.filter(challenge=challenge).select_related("team", "user").order_by("team", "id"):
        team, user, terms = member.team, member.user, accepted.get(member.user_id or 0)
        rows.append(
            {
                "team": team.name,
                "alias": team.alias,
                "affiliation": team.affiliation,
                "status": team.status,
                "reason": team.reason,
                "has_description": bool(team.description_key),
                "name": user.name if user else "",
                "email": user.email if user else "",
                "captain": member.is_captain,
                "joined_at": member.joined_at,
                "left_at": member.left_at,
                "terms_version": str(terms.terms.version) if terms else "",
                "terms_accepted_at": terms.accepted_at if terms else None,
            }
        )
    target.write(spreadsheet_csv(pd.DataFrame(rows)))


def write_scores(viewer: Viewer, challenge: Challenge, target: IO[bytes]) -> None:
    """A row for each submission and subset, under each phase's active setup."""
    rows = []
    for phase in Phase.objects.of([challenge]):
        allowed = access(viewer, phase)
        board = current_board(allowed)
        on_board = {row.submission_id: row for row in board.rows + board.late}
        for submission in (
            phase.submissions.filter(check_only=False)
            .select_related("team")
            .prefetch_related("evaluations__setup")
            .order_by("id")
        ):
            evaluation, standing = submission.evaluation, on_board.get(submission.pk)
            facts = {
                "phase": phase.path,
                "submission": submission.pk,
                "team": submission.team.name,
                "alias": submission.team.alias,
                "system": submission.system_name,
                "received_at": submission.received_at,
                "status": evaluation.status,
                "role": standing.role if standing else "",
                "rank": None,
                "team_status": submission.team.status,
                "late": submission.is_late,
                "sha256": submission.sha256,
                "signature": evaluation.setup.signature,
                "reference_sha256": evaluation.setup.reference_sha256,
                "libraries": " ".join(f"{name}=={version}" for name, version in evaluation.libraries.items()),
            }
            if by_subset := allowed.all_subsets(evaluation):
                # A rank belongs to the subset that decides it. As text, or pandas would write 1.0.
                ranks = {board.subset: str(standing.rank)} if standing and standing.rank else {}
                rows += [
                    facts | {"rank": ranks.get(name), "subset": name} | values for name, values in by_subset.items()
                ]
            else:
                rows.append(facts)
    target.write(spreadsheet_csv(pd.DataFrame(rows)))


def write_counted_files(viewer: Viewer, challenge: Challenge, target: IO[bytes]) -> None:
    """With each team's system description."""
    members = {
        f"descriptions/{team.pk}-{slugify(team.name, allow_unicode=True)}.pdf": team.description_key
        for team in challenge.teams.exclude(description_key="")
    }
    for phase in Phase.objects.of([challenge]):
        allowed = access(viewer, phase)
        counted = Evaluation.objects.filter(
            pk__in=[pk for pk, role in roles(phase, phase.active_setup).items() if role == COUNTED]
        )
        for each in filter(allowed.may_open, Submission.objects.filter(evaluations__in=counted).select_related("team")):
            members[f"{phase.path}/{each.pk}-{slugify(each.team.name, allow_unicode=True)}/{each.file_name}"] = (
                each.file_key
            )
    with zipfile.ZipFile(target, "w") as archive:
        for name, key in members.items():
            add_to_zip(key, archive, name)
