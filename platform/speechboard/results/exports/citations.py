"""BibTeX for a challenge and for a final board. An entry is the same in every language."""

from collections.abc import Mapping
from datetime import datetime

from speechboard.challenges.models import Challenge, Phase
from speechboard_scoring.printing.escaping import escape


def challenge_entry(challenge: Challenge, origin: str) -> str:
    """The year is that of the last deadline, since a challenge is often set up in the year before."""
    if challenge.citation:
        return "\n".join([*challenge.citation.strip().splitlines(), ""])
    deadlines = filter(None, (phase.deadline for phase in Phase.objects.of([challenge])))
    moment = max(deadlines, default=challenge.created_at)
    return _entry(challenge.slug, challenge, challenge.title, origin + challenge.get_absolute_url(), moment, {})


def board_entry(phase: Phase, origin: str) -> str:
    """The phase must be final. Its signature says how the scores were computed."""
    challenge, setup = phase.challenge, phase.active_setup
    assert phase.final_at
    title = f"{challenge.title}: final results of {phase.task.track.title}, {phase.task.title}, {phase.title}"
    key = f"{challenge.slug}-{phase.file_stem}"
    note = {"note": _text(f"Signature: {setup.signature}")} if setup else {}
    return _entry(key, challenge, title, origin + phase.get_absolute_url(), phase.final_at, note)


def _entry(key: str, challenge: Challenge, title: str, url: str, moment: datetime, others: Mapping[str, str]) -> str:
    # A second pair of braces keeps capitals, and keeps a name from being split at "and" or at a comma.
    fields = {
        "author": "{" + _text(f"{challenge.title} Organizers") + "}",
        "title": "{" + _text(title) + "}",
        "year": str(moment.astimezone(challenge.zone).year),
        "howpublished": rf"\url{{{url}}}",
        **others,
    }
    return f"@misc{{{key},\n" + "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items()) + "}\n"


def _text(text: str) -> str:
    """BibTeX counts a brace even after a backslash."""
    return escape(text).replace(r"\{", r"{\textbraceleft}").replace(r"\}", r"{\textbraceright}")
