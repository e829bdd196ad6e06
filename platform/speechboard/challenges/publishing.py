"""Publishing a challenge, and what is left to do before that."""

from collections.abc import Callable, Iterator, Sequence

from django.utils.translation import gettext_lazy

from speechboard.accounts.models import Viewer
from speechboard.challenges.audit import audit
from speechboard.challenges.changes import Change
from speechboard.challenges.exposure import Exposure
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Challenge, Feedback
from speechboard.challenges.placeholders import is_synthetic, placeholders_in
from speechboard_scoring.messages import Message

Stays = Callable[[str], bool]  # It says whether a stored text is still there after the save that publishes.


def template_leftovers(
    challenge: Challenge, exposures: Sequence[Exposure], stays: Stays = lambda text: True
) -> list[Change]:
    found = [
        Change(place, Message("the template's text is still there"), gettext_lazy("Replace it with your own."))
        for place, texts in _texts(challenge)
        if any(stays(placeholder) for text in texts for placeholder in placeholders_in(text))
    ]
    return found + [each.as_synthetic for each in exposures if is_synthetic(each.sha256)]


def left_to_do(challenge: Challenge, exposures: Sequence[Exposure], stays: Stays = lambda text: True) -> list[Change]:
    found = template_leftovers(challenge, exposures, stays)
    if not challenge.contact_email:
        why = gettext_lazy("People who are in no team cannot reach you.")
        found.append(Change("", Message("The challenge has no contact address."), why))
    if not exposures:
        found.append(
            Change("", Message("The challenge has no phase."), gettext_lazy("Teams have nothing to submit to."))
        )
    for each in exposures:
        if not each.sha256:
            why = gettext_lazy("It takes no team's upload until it has a reference of your own.")
            found.append(Change(each.place, Message("it has no reference"), why))
        found += _unused_setup(each)
        if each.phase.feedback != Feedback.FULL and each.phase.deadline is None:
            why = gettext_lazy("It stays open until you give it one, or reveal it.")
            found.append(Change(each.place, Message("it has no deadline"), why))
    return found


def publishing_changes(
    challenge: Challenge, exposures: Sequence[Exposure], stays: Stays = lambda text: True
) -> list[Change]:
    why = gettext_lazy("Every team sees the reference in its reports, and can copy it.")
    shown = [each for each in exposures if each.is_real and each.phase.feedback == Feedback.FULL]
    warnings = [Change(each.place, Message("its feedback is full"), why) for each in shown]
    return left_to_do(challenge, exposures, stays) + warnings


def publish(organizer: Viewer, challenge: Challenge) -> None:
    """The caller has the organizer's yes to `publishing_changes`."""
    challenge.is_draft = False
    challenge.save(update_fields=["is_draft"])
    invalidate_boards(challenge)
    audit(organizer, challenge, Message("Published the challenge."))


def _unused_setup(exposure: Exposure) -> list[Change]:
    setup = exposure.phase.base_setup
    if setup is None or setup.reference_sha256 != exposure.sha256:
        return []  # The change at hand brings another reference.
    if setup.is_faulty or setup.is_held:
        text = Message("setup {version} cannot be used", version=setup.version)
        return [Change(exposure.place, text, gettext_lazy("The phase's page says what to mend."))]
    if setup.awaits_approval:
        text = Message("the program of setup {version} waits for approval", version=setup.version)
        return [Change(exposure.place, text, gettext_lazy("Until then, teams get the earlier reference, or none."))]
    if setup.is_pending and setup.is_finished:
        text = Message("setup {version} waits for its switch", version=setup.version)
        return [Change(exposure.place, text, gettext_lazy("Until then, teams get the earlier reference, or none."))]
    return []


def _texts(challenge: Challenge) -> Iterator[tuple[str, Sequence[str]]]:
    yield Message("Summary"), challenge.in_every_language("summary")
    if challenge.pk is None:
        return
    if terms := challenge.current_terms:
        yield Message("Terms"), terms.in_every_language("text")
    for page in challenge.pages.all():
        yield Message("Page {slug}", slug=page.slug), page.in_every_language("body")
