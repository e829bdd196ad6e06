"""An organizer looks at a challenge through a stand-in, who has no rights but that of seeing it while it is a draft."""

from django.contrib.auth.models import AnonymousUser

from speechboard.accounts.models import User, Viewer


def stand_in(challenge_id: int, *, is_signed_in: bool, has_team: bool) -> Viewer:
    """No row has the id 0, so a stand-in owns nothing. It must never be saved."""
    viewer = User(pk=0) if is_signed_in else AnonymousUser()
    vars(viewer).update(previewed_id=challenge_id, has_preview_team=has_team)
    return viewer


def previewed_by(viewer: Viewer) -> int | None:
    """Returns the id of the challenge that a stand-in looks at, and None for anyone else."""
    return getattr(viewer, "previewed_id", None)


def has_preview_team(viewer: Viewer, challenge_id: int) -> bool:
    """Such a stand-in is the captain of an approved team, and has accepted the terms."""
    return previewed_by(viewer) == challenge_id and getattr(viewer, "has_preview_team", False)
