from datetime import datetime, timedelta
from typing import Any

import yaml
from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.http import HttpRequest, HttpResponseRedirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path
from django.utils import timezone

from speechboard.challenges.audit import audit
from speechboard.challenges.models import Phase, Setup, Task
from speechboard.challenges.setups import add_setup
from speechboard.submissions.models import PartialUpload
from speechboard.submissions.resumable import discard, waiting_reference, whole_file
from speechboard.web.admin.challenges import SLUG_FROM_TITLE
from speechboard.web.admin.kinds import options_help, reference_help
from speechboard.web.admin.merging import MergingForm
from speechboard.web.admin.scoped import OwnFilter, ScopedAdmin, change_url
from speechboard.web.admin.setups import decide, preview, reference
from speechboard_scoring.task import UsageError

REFERENCE_USE = "A worker checks it first. With full feedback, teams see it in their reports."


class PhaseForm(MergingForm):
    """A phase together with its next setup."""

    reference = forms.FileField(required=False, help_text=f"A file or an archive. {REFERENCE_USE}")
    options = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text='One on a line, as in "collar: 5". Leave empty for the defaults.',
    )

    private_share = forms.FloatField(
        required=False,
        min_value=0.01,
        max_value=0.99,
        help_text="Such as 0.5. This share of the sessions is drawn in secret, and alone decides the final ranking.",
    )
    private_groups = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="Or list the private sessions, conversations or utterances yourself, one on a line.",
    )

    SETUP_FIELDS = ("reference", "options", "private_share", "private_groups")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.uploaded: PartialUpload | None = None
        self.wants_setup = False
        self.base: Setup | None = self.instance.base_setup if self.instance.pk else None
        if self.base and (options := self.base.stated_options):
            self.initial["options"] = yaml.safe_dump(options, allow_unicode=True).strip()
        if self.base:
            self.initial["private_share"] = self.base.private_share
            self.initial["private_groups"] = "\n".join(self.base.listed_groups)
        if task := self._known_task():
            self.fields["reference"].help_text = f"{reference_help(task.kind)} {REFERENCE_USE}"
            self.fields["options"].help_text = options_help(task.scorer)

    def _known_task(self) -> Task | None:
        """A new phase has one when it is added from the outline, or comes back with errors."""
        if self.instance.pk:
            return self.instance.task
        try:
            return self.fields["task"].clean(self["task"].value())
        except forms.ValidationError:
            return None

    def _differs_from_base(self) -> bool:
        cleaned, base = self.cleaned_data, self.base
        if cleaned["reference"] or self.uploaded:
            return True
        if base is None:
            return bool(cleaned["options"] or cleaned["private_share"] or cleaned["private_groups"])
        return not base.has_rules(cleaned["options"], cleaned["private_share"], cleaned["private_groups"])

    def add_setup(self, phase: Phase) -> None:
        values = {name: self.cleaned_data[name] for name in self.SETUP_FIELDS}
        if self.uploaded is None:
            add_setup(phase, **values)
            return
        with whole_file(self.uploaded) as file:
            values["reference"] = file
            add_setup(phase, **values)
        discard(self.uploaded)

    def clean_private_groups(self) -> list[str]:
        groups = sorted({line.strip() for line in self.cleaned_data["private_groups"].splitlines()} - {""})
        if groups and self.cleaned_data.get("private_share"):
            raise forms.ValidationError("Give a share or a list, not both.")
        return groups

    def clean_reveal_at(self) -> datetime | None:
        """A slip in the year or the time zone must not end a contest."""
        moment, phase = self.cleaned_data["reveal_at"], self.instance
        is_past = moment and moment < timezone.now() - timedelta(minutes=1)
        if is_past and not phase.is_past_reveal:
            raise forms.ValidationError("This time has passed. To reveal the scores at once, use the dashboard.")
        return moment

    def clean_options(self) -> dict[str, object]:
        task = self._known_task()
        try:
            values = yaml.safe_load(self.cleaned_data["options"]) or {}
        except (yaml.YAMLError, RecursionError, ValueError):
            values = None
        if not isinstance(values, dict):
            raise forms.ValidationError('Write one option on a line, with a colon and a space: "collar: 5".')
        return values if task else {}

    def clean(self) -> None:
        super().clean()
        if identifier := self.data.get("uploaded_reference"):
            self.uploaded = waiting_reference(identifier)
            if self.uploaded is None:
                self.add_error("reference", "The uploaded reference is gone or incomplete. Choose the file again.")
        task = self._known_task()
        if task is None or any(name in self.errors for name in self.SETUP_FIELDS):
            return
        self.wants_setup = self._differs_from_base()
        # Options are judged only for a new setup, so that outdated ones do not stand in the way of a new deadline.
        if self.wants_setup:
            try:
                options = task.scorer.parse_options(self.cleaned_data["options"])
            except UsageError as error:
                self.add_error("options", str(error))
                return
            self.cleaned_data["options"] = options.model_dump(mode="json", exclude_unset=True)
            if not (self.base or self.uploaded or self.cleaned_data["reference"]):
                self.add_error("reference", "These settings belong to a reference. Upload one with them.")


@admin.register(Phase)
class PhaseAdmin(ScopedAdmin):
    form = PhaseForm
    list_display = ["__str__", "state", "opens_at", "closes_at", "feedback"]
    list_filter = [("task__track__challenge", OwnFilter)]
    prepopulated_fields = SLUG_FROM_TITLE
    fixed_once_saved = ("task",)
    readonly_fields = ["versions"]
    fieldsets = [
        (None, {"fields": ["task", "title", "slug"]}),
        ("Reference", {"fields": ["versions", *PhaseForm.SETUP_FIELDS]}),
        ("Dates and quotas", {"fields": ["opens_at", "closes_at", "daily_quota", "total_quota"]}),
        (
            "What teams see",
            {"fields": ["feedback", "counting", "reveal_at", "items_released", "takes_late", "overall_weight"]},
        ),
    ]

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("<int:phase_id>/setups/<int:version>/", guarded(preview), name="preview"),
            path("<int:phase_id>/setups/<int:version>/reference", guarded(reference), name="reference"),
            path("<int:phase_id>/setups/<int:version>/decide", guarded(decide), name="decide"),
            *super().get_urls(),
        ]

    def save_model(self, request: HttpRequest, obj: Phase, form: Any, change: bool) -> None:
        # Only the edited fields, so as not to undo a worker that has just activated a setup.
        edited = [name for name in form.changed_data if name not in form.SETUP_FIELDS]
        obj.save(update_fields=edited if change else None)
        if form.wants_setup:
            # The admin saves in a transaction, and storing a large file inside it would block every other writer.
            transaction.on_commit(lambda: form.add_setup(obj))
            audit(request.user, obj.challenge, f'Added a setup to "{obj}".')
            messages.info(request, "A worker is checking the reference. The result appears below.")

    def response_post_save_add(self, request: HttpRequest, obj: Phase) -> HttpResponseRedirect:
        return HttpResponseRedirect(change_url(obj))

    response_post_save_change = response_post_save_add

    @admin.display(description="Setups")
    def versions(self, phase: Phase) -> str:
        setups = list(phase.setups.all()) if phase.pk else []
        if setups:  # a worker may have activated one of them since the phase was read
            phase.refresh_from_db(fields=["active_setup"])
        return render_to_string("admin/_setups.html", {"phase": phase, "setups": setups})
