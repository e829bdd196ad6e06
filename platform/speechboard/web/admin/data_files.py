"""Data for teams: uploading it, releasing it, and the log of its downloads."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy
from django.views.decorators.http import require_POST

from speechboard.challenges.data_files import why_not_released
from speechboard.challenges.models import DataFile, Setup
from speechboard.challenges.screening import (
    confirm,
    is_in_use,
    is_of_own_challenge,
    not_compared_text,
    open_concerns,
    why_held,
)
from speechboard.challenges.searching import Comparison, comparison_with, references_for
from speechboard.submissions.uploads.resumable import discard, discardable_uploads
from speechboard.teams.models import Download
from speechboard.web.admin.merging import MergingForm
from speechboard.web.admin.scoped import OwnFilter, ScopedAdmin, change_url, own
from speechboard.web.admin.times import time_column
from speechboard.web.admin.translating import edited_fields
from speechboard.web.requests import SignedInRequest, admin_page, showing_refusal


class DataFileForm(MergingForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["description"].widget.attrs["rows"] = 3
        track: Any = self.fields["track"]
        track.widget = forms.Select()
        track.queryset, track.label_from_instance = self.instance.challenge.tracks.all(), lambda each: each.local.title

    def clean(self) -> dict[str, Any] | None:
        """A track or a date that was stored earlier may stay, so that a file is taken back in one step."""
        chosen = (self.cleaned_data.get(name) for name in ("track", "released_at") if name in self.changed_data)
        if refusal := why_not_released(self.cleaned_data.get("audience"), *chosen):
            self.add_error("audience", refusal)
        return super().clean()


@admin.register(DataFile)
class DataFileAdmin(ScopedAdmin):
    form = DataFileForm
    list_display = [
        "name",
        "audience",
        time_column("released_at", pgettext_lazy("time of release", "From")),
        "held_back",
        "challenge",
    ]
    list_filter = [("challenge", OwnFilter)]
    fields = ["challenge", "content", "description", "audience", "track", "released_at"]
    readonly_fields = ["challenge", "content"]
    parent_first = "challenge"

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(confirm_concern)
        return [path("<int:file_id>/confirm", view, name="confirm_data_file"), *super().get_urls()]

    def add_view(self, request: Any, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        """The page's script sends the file resumably, and that makes the row."""
        challenge = self.parent_of_new(request)
        if challenge is None:
            return self.ask_for_parent(request)
        unfinished = [each for each in discardable_uploads(request.user, None) if each.team_id is None]
        if request.method == "POST":
            for upload in unfinished if "discard" in request.POST else ():
                discard(upload)
            return redirect(request.get_full_path())
        title = _("Upload data to {challenge}").format(challenge=challenge)
        context = {"title": title, "challenge": challenge, "unfinished": unfinished}
        return admin_page(request, "upload_data", context)

    def save_model(self, request: HttpRequest, obj: DataFile, form: Any, change: bool) -> None:
        obj.save(update_fields=edited_fields(form))  # The sweeper writes the rest.

    def response_post_save_change(self, request: HttpRequest, obj: DataFile) -> HttpResponseRedirect:
        return HttpResponseRedirect(change_url(obj))

    @admin.display(description=gettext_lazy("Held back"))
    def held_back(self, data: DataFile) -> str:
        return why_held(data) or "–"

    @admin.display(description=gettext_lazy("Content"))
    def content(self, data: DataFile) -> str:
        references = references_for(data)
        concerns = open_concerns(data, references)
        context = {"data": data, "why_held": why_held(data), "concerns": concerns}
        if data.coverage:
            unread = not_compared_text(data) if data.coverage["unread"] else ""
            context |= {
                "not_compared": "" if any(concern.text == unread for concern in concerns) else unread,
                "comparisons": _own_comparisons(data, references),
                "has_other_challenges": not all(is_of_own_challenge(data, setup) for setup in references),
            }
        return render_to_string("admin/_data_file.html", context)


def _own_comparisons(data: DataFile, references: list[Setup]) -> list[tuple[Setup, Comparison | None]]:
    """Other challenges are not listed, as they may be of no concern to this one's other organizers."""
    own = [setup for setup in references if is_of_own_challenge(data, setup) and is_in_use(setup)]
    return [(setup, comparison_with(data, setup)) for setup in own]


@require_POST
def confirm_concern(request: SignedInRequest, file_id: int) -> HttpResponse:
    data = get_object_or_404(own(DataFile, request), pk=file_id)
    sha256, _space, concern = request.POST.get("concern", "").partition(" ")
    with showing_refusal(request):
        confirm(request.user, data, sha256, concern)
    return redirect(change_url(data))


@admin.register(Download)
class DownloadAdmin(ScopedAdmin):
    can_add = can_change = can_remove = False
    list_display = [time_column("began_at", pgettext_lazy("moment", "Time")), "team", "user", "name", "challenge"]
    list_select_related = ["challenge", "team", "user"]
    fields = readonly_fields = ("began_at", "team", "user", "name", "sha256", "challenge")
    list_filter = [("challenge", OwnFilter), "name"]
    search_fields = ["team__name", "user__email", "name"]
