"""Telling a team when it gets or loses time or submissions."""

from collections.abc import Iterator, Mapping

from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy

from speechboard.challenges.models import Phase
from speechboard.teams.mail import Words, lazy_text, notify, paragraphs
from speechboard.teams.models import Allowance, Team


def allowances_of(team: Team) -> dict[Phase, Allowance]:
    return {each.phase: each for each in Allowance.objects.filter(team=team).select_related("phase")}


def tell_of_changes(team: Team, before: Mapping[Phase, Allowance]) -> None:
    """Call it after a change, with what `allowances_of` gave before."""
    if not team.takes_part:
        return  # It may not submit, whatever it is allowed.
    after, none = allowances_of(team), Allowance()
    for phase in {**before, **after}:
        if news := list(_news(phase, before.get(phase, none), after.get(phase, none))):
            notify(team.challenge, [team], news[0][0], paragraphs(*(text for _subject, text in news)))


def _news(phase: Phase, old: Allowance, new: Allowance) -> Iterator[tuple[Words, Words]]:
    """Yields subjects and texts. An extension that the phase's own deadline has overtaken makes no difference."""
    was, deadline = phase.extended_deadline(old.closes_at), phase.extended_deadline(new.closes_at)
    if deadline and deadline != was:
        if deadline == phase.deadline:
            subject = gettext_lazy("Your extension has ended")
            text = gettext_lazy("Your team no longer has an extension in {phase}. Its deadline is {time}.")
        else:
            subject = gettext_lazy("Your team has a new deadline")
            text = gettext_lazy("Your team may submit to {phase} until {time}.")
        yield subject, format_lazy(text, phase=phase, time=lazy_text(phase.challenge.time_text, deadline))
    if old.extra_submissions != new.extra_submissions:
        text = gettext_lazy("Your team's extra submissions in {phase} have changed from {old} to {new}.")
        counts = {"old": old.extra_submissions, "new": new.extra_submissions}
        yield gettext_lazy("Your team's quota has changed"), format_lazy(text, phase=phase, **counts)
