"""The tracks that a team takes part in."""

from collections.abc import Collection

from django.utils.translation import gettext as _

from speechboard.accounts.models import Viewer
from speechboard.challenges.audit import audit
from speechboard.challenges.models import Track
from speechboard.core.errors import Refused
from speechboard.teams.models import Team
from speechboard_scoring.messages import Message, joined


def tracks_of(team: Team) -> list[Track]:
    return list((team.challenge if team.in_all_tracks else team).tracks.all())


def check_tracks(team: Team, tracks: Collection[Track]) -> None:
    if not tracks:
        raise Refused(_("Choose at least one track."))
    if team.pk and (sent := team.submissions.filter(check_only=False).exclude(phase__task__track__in=tracks).first()):
        problem = _('The team has submitted to "{track}", so it stays in that track.')
        raise Refused(problem.format(track=sent.phase.task.track.local.title))


def set_tracks(actor: Viewer | None, team: Team, tracks: Collection[Track]) -> None:
    check_tracks(team, tracks)
    if set(tracks) != set(tracks_of(team)):
        team.tracks.set(tracks)
        team.in_all_tracks = False
        team.save(update_fields=["in_all_tracks"])
        audit(
            actor,
            team.challenge,
            Message(
                'Set the tracks of "{team}" to: {tracks}.', team=team, tracks=joined(each.title for each in tracks)
            ),
        )
