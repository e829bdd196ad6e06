"""The home page: the few challenges that a visitor most likely came for, and then a list of the others."""

import re
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from speechboard.challenges.models import Challenge, Phase
from speechboard.results.boards.leaders import podium_of
from speechboard.teams.models import Team

FEATURED = 3
STATES = ("open", "upcoming", "benchmark", "closed", "draft")  # Challenges are shown in this order.

_REMARK = re.compile(r"(.+?)\s*([(（][^()（）]+[)）])")


@dataclass(frozen=True)
class Entry:
    challenge: Challenge
    phases: list[Phase]
    teams: int

    @property
    def state(self) -> str:
        if self.challenge.is_draft:
            return "draft"
        states = {"benchmark" if phase.has_benchmark else phase.state for phase in self.phases}
        return min(states, key=STATES.index, default="upcoming")

    @property
    def title(self) -> tuple[str, ...]:
        """Returns the name, and any remark in parentheses after it, such as a year, which is set smaller."""
        title = self.challenge.local.title
        return found.groups() if (found := _REMARK.fullmatch(title)) else (title, "")

    @property
    def tasks(self) -> int:
        return len({phase.task_id for phase in self.phases})

    @property
    def has_tracks(self) -> bool:
        return len({phase.task.track_id for phase in self.phases}) > 1

    @property
    def deadline(self) -> datetime | None:
        return min((each.deadline for each in self.phases if each.deadline and each.state == "open"), default=None)


def home(request: HttpRequest) -> HttpResponse:
    challenges = Challenge.objects.visible_to(request.user)
    phases = list(Phase.objects.of(challenges))
    taking_part = Count("teams", filter=Q(teams__status=Team.Status.APPROVED, teams__is_baseline=False))
    teams = dict(challenges.annotate(count=taking_part).values_list("pk", "count"))
    entries = [
        Entry(each, [phase for phase in phases if phase.challenge.pk == each.pk], teams.get(each.pk, 0))
        for each in challenges.order_by("-pk")
    ]
    entries.sort(key=lambda entry: STATES.index(entry.state))
    # What has ended is featured only on a site that has nothing else.
    featured = ([each for each in entries if each.state not in ("closed", "draft")] or entries)[:FEATURED]
    others = entries[len(featured) :]
    context = {
        "featured": [(entry, podium_of(request.user, entry.phases)) for entry in featured],
        "current": [entry for entry in others if entry.state != "closed"],
        "past": [entry for entry in others if entry.state == "closed"],
    }
    return render(request, "challenges/home.html", context)
