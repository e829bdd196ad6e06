from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponseRedirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.challenges.models import Phase
from speechboard.results.organizer.model_work import model_work
from speechboard.web.admin import ratings
from speechboard.web.admin.options import HELP, option_fields
from speechboard.web.admin.phase_form import PhaseForm, sent_sha256
from speechboard.web.admin.scoped import OwnFilter, ScopedAdmin, change_url
from speechboard.web.admin.setups import decide, preview, setup_file
from speechboard.web.admin.times import time_column

MAX_OPTIONS_UNFOLDED = 10


@admin.register(Phase)
class PhaseAdmin(ScopedAdmin):
    form = PhaseForm
    list_display = [
        "__str__",
        "state",
        time_column("opens_at", gettext_lazy("Opens")),
        time_column("closes_at", gettext_lazy("Closes")),
        "feedback",
    ]
    list_filter = [("task__track__challenge", OwnFilter)]
    fixed_once_saved = ("task",)
    readonly_fields = ["versions"]
    parent_first = "task"

    def own_fieldsets(self, request: HttpRequest, obj: Any) -> list[Any]:
        shown = [
            "feedback",
            "counting",
            "reveal_at",
            "items_released",
            "takes_late",
            "is_benchmark",
            "participants_only",
            "overall_weight",
        ]
        options = list(self._option_fields(request, obj))
        # A task with many would bury the dates.
        folded = ["collapse"] if len(options) > MAX_OPTIONS_UNFOLDED else []
        task = obj.task if obj else self.parent_of_new(request)
        if task and task.scorer.can_be_rated:
            shown.insert(shown.index("reveal_at") + 1, "waits_for_ratings")
        files = task.uploads if task else ["reference"]
        return [
            (None, {"fields": ["task", "title", "slug"]}),
            (_("Reference"), {"fields": ["versions", *files, "private_share", "private_groups"]}),
            (_("Scoring options"), {"fields": options, "description": HELP, "classes": folded}),
            (_("Dates and quotas"), {"fields": ["opens_at", "closes_at", "daily_quota", "total_quota"]}),
            (_("What teams see"), {"fields": shown}),
        ]

    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        # The file may have gigabytes, so it is hashed before the challenge is locked.
        request.sent_sha256 = sent_sha256(request)
        return super().changeform_view(request, *args, **kwargs)

    def get_object(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        """A read-only field is given its row and not the request, so the row says who is looking."""
        if phase := super().get_object(request, *args, **kwargs):
            phase.shown_to_administrator = request.user.is_superuser
        return phase

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        known = {"organizer": request.user, "sent_sha256": request.sent_sha256}
        form = type("PhaseForm", (self.form,), self._option_fields(request, obj) | known)
        return super().get_form(request, obj, change, **kwargs, form=form)

    def _option_fields(self, request: HttpRequest, phase: Phase | None) -> dict[str, forms.Field]:
        task = phase.task if phase else self.parent_of_new(request)
        if not task:
            return {}
        base = phase.base_setup if phase else None
        return option_fields(task.scorer.options_type, task.scorer.preset_values(base.options if base else {}))

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("<int:phase_id>/setups/<int:version>/", guarded(preview), name="preview"),
            path("<int:phase_id>/setups/<int:version>/decide", guarded(decide), name="decide"),
            path("<int:phase_id>/setups/<int:version>/<slug:role>", guarded(setup_file), name="setup_file"),
            path("<int:phase_id>/ratings/", guarded(ratings.overview), name="ratings"),
            path("<int:phase_id>/ratings/packs/<int:pack_id>.zip", guarded(ratings.pack_file), name="rating_pack"),
            path("<int:phase_id>/ratings/packs/<int:pack_id>-key.csv", guarded(ratings.key_file), name="rating_key"),
            path("<int:phase_id>/ratings/imports/<int:import_id>/", guarded(ratings.decide), name="rating_import"),
            *super().get_urls(),
        ]

    def save_model(self, request: HttpRequest, obj: Phase, form: Any, change: bool) -> None:
        form.save_phase()
        if form.wants_setup:
            messages.info(request, _("A worker is checking the reference. The result appears below."))

    def response_post_save_add(self, request: HttpRequest, obj: Phase) -> HttpResponseRedirect:
        return HttpResponseRedirect(change_url(obj))

    response_post_save_change = response_post_save_add

    @admin.display(description=gettext_lazy("State"))
    def state(self, phase: Phase) -> str:
        return phase.shown_state

    @admin.display(description=gettext_lazy("Setups"))
    def versions(self, phase: Phase) -> str:
        setups = list(phase.setups.all()) if phase.pk else []
        if setups:  # A worker may have activated one of them since the phase was read.
            phase.refresh_from_db(fields=["active_setup"])
        shown = [(setup, model_work(setup)) for setup in setups]
        context = {"phase": phase, "setups": shown, "is_administrator": getattr(phase, "shown_to_administrator", False)}
        return render_to_string("admin/_setups.html", context)
