from collections.abc import Iterable
from typing import Any

from django.contrib import admin, messages
from django.db.models import BLANK_CHOICE_DASH, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.defaultfilters import linebreaksbr
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from speechboard.challenges.changes import Change
from speechboard.challenges.exposure import extension_changes
from speechboard.challenges.models import Track
from speechboard.core.languages import as_written, language_name
from speechboard.display.labels import clauses
from speechboard.teams.allowances import allowances_of, tell_of_changes
from speechboard.teams.models import Acceptance, Allowance, Answer, Membership, Team
from speechboard.teams.moderation import reset_path, set_status
from speechboard.teams.tracks import check_tracks, set_tracks, tracks_of
from speechboard.web.admin.merging import MergingForm
from speechboard.web.admin.scoped import OwnFilter, ScopedAdmin, ScopedTabularInline, change_url, own
from speechboard.web.admin.times import time_column
from speechboard.web.admin.voids import voids
from speechboard.web.registration import TracksField
from speechboard.web.requests import admin_page, refusal_as_field_error, showing_refusal
from speechboard_scoring.messages import joined, translated


class MembershipInline(ScopedTabularInline):
    model = Membership
    verbose_name_plural = gettext_lazy("Members (deleting a row also lets that person join another team)")
    fields = ("person", "is_captain", "joined_at", "left_at", "password")
    readonly_fields = ("person", "joined_at", "left_at", "password")
    can_add = False

    @admin.display(description=gettext_lazy("Person"))
    def person(self, membership: Membership) -> str:
        return f"{membership.user.name} <{membership.user.email}>" if membership.user else _("A deleted account")

    @admin.display(description=gettext_lazy("Password"))
    def password(self, membership: Membership) -> str:
        url = reverse("admin:reset_link", args=[membership.pk or 0])
        return format_html('<a href="{}">{}</a>', url, _("Reset link")) if membership.user else ""


class AllowanceForm(MergingForm):
    def changes(self, stored: Allowance | None) -> Iterable[Change]:
        yield from super().changes(stored)
        allowance = self.instance
        if allowance.closes_at and {"phase", "closes_at"} & set(self.changed_data):
            yield from extension_changes(as_written(allowance), allowance.phase, allowance.closes_at)


class AllowanceInline(ScopedTabularInline):
    model = Allowance
    form = AllowanceForm
    verbose_name_plural = gettext_lazy("Extra submissions and time")


class AnswerInline(ScopedTabularInline):
    model = Answer
    verbose_name_plural = gettext_lazy("Answers (deleting one has it asked again)")
    fields = readonly_fields = ("question", "given_by", "answer")
    can_add = False

    @admin.display(description=gettext_lazy("Given by"))
    def given_by(self, answer: Answer) -> str:
        return str(answer.user or _("the team"))

    @admin.display(description=pgettext_lazy("form", "answer"))
    def answer(self, answer: Answer) -> str:
        return _answer_html(answer)


class TeamForm(MergingForm):
    # This is not the model's field, since a team that has chosen none is shown as being in all.
    chosen_tracks = TracksField(Track.objects.none(), label=gettext_lazy("Tracks"), required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["reason"].widget.attrs["rows"] = 2
        self.fields["chosen_tracks"].queryset = self.instance.challenge.tracks.all()  # type: ignore[attr-defined]
        self.initial["chosen_tracks"] = tracks_of(self.instance)

    def clean_chosen_tracks(self) -> Any:
        tracks = self.cleaned_data["chosen_tracks"]
        with refusal_as_field_error():
            if "chosen_tracks" in self.changed_data:
                check_tracks(self.instance, tracks)
        return tracks

    def clean(self) -> dict[str, Any] | None:
        """A reason explains one decision, and would be false beside the next."""
        if "status" in self.changed_data and "reason" not in self.changed_data:
            self.cleaned_data["reason"] = ""
        return super().clean()

    def changes(self, stored: Team) -> Iterable[Change]:
        if stored.is_approved != self.instance.is_approved and stored.is_in_revealed_results:
            yield Change.of_ranks(stored.name, "status", stored.status, self.instance.status)


@admin.register(Team)
class TeamAdmin(ScopedAdmin):
    form = TeamForm
    can_add = False
    list_display = [
        "name",
        "status",
        "affiliation",
        "captain",
        "registration",
        "challenge",
        time_column("created_at", pgettext_lazy("time of registration", "Registered")),
    ]
    list_filter = [("challenge", OwnFilter), "status"]
    search_fields = ["name", "alias", "affiliation", "memberships__user__email"]
    fields = [
        "challenge",
        "name",
        "alias",
        "affiliation",
        "chosen_tracks",
        "status",
        "reason",
        "system_descriptions",
        "voids",
        "created_at",
    ]
    readonly_fields = ["challenge", "alias", "system_descriptions", "voids", "created_at"]
    inlines = [AnswerInline, MembershipInline, AllowanceInline]
    actions = ["approve", "decline"]

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("members/<int:membership_id>/reset/", guarded(self.reset_link), name="reset_link"),
            path("<int:team_id>/voids/", guarded(voids), name="voids"),
            *super().get_urls(),
        ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Team]:
        return super().get_queryset(request).prefetch_related("challenge", "tracks", "answers__question")

    def get_action_choices(self, request: HttpRequest, default_choices: Any = BLANK_CHOICE_DASH) -> list[Any]:
        """Deleting goes last: an organizer comes here to approve."""
        choices = super().get_action_choices(request, default_choices)
        return sorted(choices, key=lambda choice: choice[0] == "delete_selected")

    def save_model(self, request: HttpRequest, obj: Team, form: Any, change: bool) -> None:
        obj.save(update_fields=set(form.changed_data) - {"chosen_tracks"})
        if "chosen_tracks" in form.changed_data:
            set_tracks(request.user, obj, form.cleaned_data["chosen_tracks"])
        if "status" in form.changed_data:
            set_status(request.user, obj, obj.status, obj.reason)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        before = allowances_of(form.instance)
        super().save_related(request, form, formsets, change)
        tell_of_changes(form.instance, before)

    @admin.display(description=gettext_lazy("captain"))
    def captain(self, team: Team) -> str:
        return ", ".join(team.members.filter(is_captain=True).values_list("user__email", flat=True))

    @admin.display(description=gettext_lazy("Registration"))
    def registration(self, team: Team) -> str:
        chosen = team.tracks.all()
        tracks = [(_("Tracks"), translated(joined(track.local.title for track in chosen)))] if chosen else []
        answers = [(answer.question.local.title, _answer_html(answer, 120)) for answer in team.answers.all()]
        return format_html_join("", '<div><span class="quiet">{}:</span> {}</div>', tracks + answers)

    @admin.display(description=gettext_lazy("system descriptions"))
    def system_descriptions(self, team: Team) -> str:
        links = [
            (change_url(each), each.task.path, each.get_state_display().lower()) for each in team.descriptions.all()
        ]
        return format_html_join("", '<div><a href="{}">{}</a>: {}</div>', links) or _("None yet")

    @admin.display(description=gettext_lazy("Voided"))
    def voids(self, team: Team) -> str:
        listed = translated(clauses(team.voids.all())).capitalize() or _("Nothing")
        url = reverse("admin:voids", args=[team.pk])
        return format_html(_('{voids}. <a href="{url}">Void or restore</a>'), voids=listed, url=url)

    @admin.action(description=gettext_lazy("Approve the selected teams"))
    def approve(self, request: HttpRequest, teams: QuerySet[Team]) -> None:
        self._decide(
            request, teams.filter(status__in=[Team.Status.PENDING, Team.Status.DECLINED]), Team.Status.APPROVED
        )

    @admin.action(description=gettext_lazy("Decline the selected teams"))
    def decline(self, request: HttpRequest, teams: QuerySet[Team]) -> None:
        self._decide(request, teams.filter(status=Team.Status.PENDING), Team.Status.DECLINED)

    def _decide(self, request: HttpRequest, teams: QuerySet[Team], status: str) -> None:
        ranked = [team for team in teams if status == Team.Status.APPROVED and team.is_in_revealed_results]
        for team in ranked:
            problem = _('"{team}" would enter results that are revealed. Approve it on its own page.')
            messages.warning(request, problem.format(team=team))
        decided = [team for team in teams if team not in ranked]
        for team in decided:
            set_status(request.user, team, status)
        if status == Team.Status.APPROVED:
            done = _("{count} team(s) approved. Teams that were not waiting are left as they are.")
        else:
            done = _("{count} team(s) declined. Teams that were not waiting are left as they are.")
        messages.success(request, done.format(count=len(decided)))

    def reset_link(self, request: HttpRequest, membership_id: int) -> HttpResponse:
        member = get_object_or_404(own(Membership, request), pk=membership_id)
        title = _("Reset the password of {user}").format(user=member.user)
        context = {"title": title}
        if request.method == "POST":
            with showing_refusal(request):
                context["link"] = request.build_absolute_uri(reset_path(request.user, member))
        return admin_page(request, "reset_link", context)


def _answer_html(answer: Answer, length: int = 2000) -> str:
    if not answer.file_key:
        return linebreaksbr(Truncator(answer.shown_value).chars(length))
    return format_html('<a href="{}">{}</a>', reverse("answer_file", args=[answer.team_id, answer.pk]), answer.value)


@admin.register(Acceptance)
class AcceptanceAdmin(ScopedAdmin):
    can_add = can_change = can_remove = False
    list_display = [
        "user",
        "terms",
        time_column("accepted_at", pgettext_lazy("time of acceptance", "Accepted"), "terms.challenge"),
    ]
    list_filter = [("terms", OwnFilter)]
    fields = ["user", "terms", "accepted_at", "text"]

    @admin.display(description=pgettext_lazy("of the terms", "Text"))
    def text(self, acceptance: Acceptance) -> str:
        """The original comes first, since a translation may have been added after this acceptance."""
        terms = acceptance.terms
        others = (f"{language_name(language)}:\n{text}" for language, text in terms.translations_of("text").items())
        return "\n\n".join([terms.text, *others])
