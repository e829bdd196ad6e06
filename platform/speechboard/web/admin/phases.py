import re
from collections.abc import Iterable
from contextlib import ExitStack
from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.files import File
from django.db import transaction
from django.http import HttpRequest, HttpResponseRedirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.accounts.models import User
from speechboard.challenges.audit import audit
from speechboard.challenges.changes import Change
from speechboard.challenges.exposure import Exposure, check_feedback, exposing_changes
from speechboard.challenges.models import Feedback, Phase, Setup, TrackTask
from speechboard.challenges.models.task import UPLOADS
from speechboard.challenges.setups import add_setup
from speechboard.core.languages import as_written
from speechboard.core.storage import movable, sha256_of
from speechboard.results.organizer.model_work import model_work
from speechboard.submissions.models import PartialUpload
from speechboard.submissions.uploads.resumable import discard, waiting_reference
from speechboard.web.admin import ratings
from speechboard.web.admin.challenges import SLUG_FROM_TITLE
from speechboard.web.admin.kinds import reference_help
from speechboard.web.admin.merging import MergingForm
from speechboard.web.admin.options import HELP, PREFIX, Unstated, option_fields, shown_options
from speechboard.web.admin.scoped import OwnFilter, ScopedAdmin, change_url
from speechboard.web.admin.setups import decide, preview, setup_file
from speechboard.web.admin.times import time_column
from speechboard.web.admin.translating import edited_fields
from speechboard_scoring.messages import Message, sentences, translated
from speechboard_scoring.options import UsageError

MAX_OPTIONS_UNFOLDED = 10
REFERENCE_USE = gettext_lazy("A worker checks it first. With full feedback, teams see it in their reports.")


class PhaseForm(MergingForm):
    """A phase together with its next setup."""

    reference = forms.FileField(label=gettext_lazy("Reference"), required=False)
    program = forms.FileField(
        label=gettext_lazy("Scoring program"),
        required=False,
        help_text=gettext_lazy(
            "A zip with its <code>metadata.yaml</code>, as for Codabench, or one Python script. It reads "
            "<code>/app/input/ref</code> and <code>/app/input/res</code>, and writes "
            "<code>/app/output/scores.json</code>."
        ),
    )
    example = forms.FileField(
        label=gettext_lazy("Example submission"),
        required=False,
        help_text=gettext_lazy(
            "A valid submission, such as a baseline. The program is tried on it first. "
            "Teams can download it only where feedback is full."
        ),
    )
    private_share = forms.FloatField(
        label=gettext_lazy("Private share"),
        required=False,
        min_value=0.01,
        max_value=0.99,
        help_text=gettext_lazy(
            "Such as 0.5. This share of the speakers or sessions is drawn in secret, and decides the final ranking."
        ),
    )
    private_groups = forms.CharField(
        label=gettext_lazy("Private groups"),
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text=gettext_lazy("Or list the private speakers, sessions or other groups yourself, one on a line."),
    )

    organizer: User
    sent_sha256 = ""  # This is the hash of the reference that came with the form.

    SETUP_FIELDS = (*UPLOADS, "private_share", "private_groups")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.uploaded: dict[str, PartialUpload] = {}  # The page's script sent these files ahead of the form.
        self.wants_setup = False
        self.base: Setup | None = self.instance.base_setup if self.instance.pk else None
        self.options: dict[str, object] = self.base.stated_options if self.base else {}
        if self.base:
            self.initial.update(shown_options(self.options))
            self.initial["private_share"] = self.base.private_share
            self.initial["private_groups"] = "\n".join(self.base.listed_groups)
        if self.instance.pk is None:
            self.fields["feedback"].choices = [("", _("Choose…")), *reversed(Feedback.choices)]  # type: ignore[attr-defined]
            self.initial["feedback"] = ""
        kind = task.kind if (task := self._known_task()) else "generic"
        self.uploads = task.uploads if task else ("reference",)
        self.fields["reference"].help_text = translated(sentences(reference_help(kind).strip(), REFERENCE_USE))

    def _known_task(self) -> TrackTask | None:
        if self.instance.pk:
            return self.instance.task
        try:
            return self.fields["task"].clean(self["task"].value())
        except forms.ValidationError:
            return None

    def is_sent(self, role: str) -> bool:
        return bool(self.cleaned_data.get(role)) or role in self.uploaded

    def _differs_from_base(self) -> bool:
        cleaned, base = self.cleaned_data, self.base
        if any(map(self.is_sent, self.uploads)):
            return True
        if base is None:
            return bool(self.options or cleaned["private_share"] or cleaned["private_groups"])
        return not base.has_rules(self.options, cleaned["private_share"], cleaned["private_groups"])

    def changes(self, stored: Phase | None) -> Iterable[Change]:
        phase, cleaned = self.instance, self.cleaned_data
        sha256 = self.sent_sha256 or (self.base.reference_sha256 if self.base else "")
        after = Exposure.wanted(phase, sha256, self.options, cleaned["private_share"], cleaned["private_groups"])
        if stored:
            check_feedback(stored.feedback, after)
        exposing = exposing_changes(self.organizer, [Exposure.of(stored)] if stored else [], [after])
        return [*(super().changes(stored) if stored else Change.of_new_phase(after.place, phase)), *exposing]

    def add_setup(self, phase: Phase) -> None:
        values: dict[str, Any] = {name: self.cleaned_data.get(name) for name in self.SETUP_FIELDS}
        with ExitStack() as stack:
            values |= {role: stack.enter_context(movable(each.path, each.name)) for role, each in self.uploaded.items()}
            add_setup(phase, options=self.options, **values)
        for each in self.uploaded.values():
            discard(each)

    def clean_private_groups(self) -> list[str]:
        groups = sorted({line.strip() for line in self.cleaned_data["private_groups"].splitlines()} - {""})
        if groups and self.cleaned_data.get("private_share"):
            raise forms.ValidationError(_("Give a share or a list, not both."))
        return groups

    def clean_reveal_at(self) -> datetime | None:
        """A slip in the year or the time zone must not end a contest."""
        moment, phase = self.cleaned_data["reveal_at"], self.instance
        is_past = moment and moment < timezone.now() - timedelta(minutes=1)
        if is_past and not phase.is_past_reveal:
            raise forms.ValidationError(_("This time has passed. To reveal the scores at once, use the dashboard."))
        return moment

    def _entered_options(self) -> dict[str, object]:
        """An option that was not edited keeps its stored value to the letter."""
        options = {}
        for field in filter(lambda field: field.startswith(PREFIX), self.fields):
            name = field.removeprefix(PREFIX)
            value = self.cleaned_data[field] if field in self.changed_data else self.options.get(name, Unstated)
            if value is not Unstated:
                options[name] = value
        return options

    def clean(self) -> None:
        super().clean()
        for role in (role for role in self.uploads if self.data.get(f"uploaded_{role}")):
            if waiting := waiting_reference(self.data[f"uploaded_{role}"]):
                self.uploaded[role] = waiting
            else:
                self.add_error(role, _("The uploaded file is gone or incomplete. Choose it again."))
        task = self._known_task()
        if task is None or any(name in self.SETUP_FIELDS or name.startswith(PREFIX) for name in self.errors):
            return
        # Options that the task no longer has are not in the form, and by themselves are no change.
        if any(name.startswith(PREFIX) for name in self.changed_data) or self._differs_from_base():
            self.options = self._entered_options()
        self.wants_setup = self._differs_from_base()
        # Options are judged only for a new setup, so that outdated ones do not stand in the way of a new deadline.
        if self.wants_setup:
            try:
                options = task.scorer.parse_options(self.options)
            except UsageError as error:
                named = re.match(r"Option (\w+)", str(error))
                field = PREFIX + named[1] if named and PREFIX + named[1] in self.fields else None
                self.add_error(field, translated(error))
                return
            self.options = options.model_dump(mode="json", exclude_unset=True)
            if not (self.base or self.is_sent("reference")):
                self.add_error("reference", _("These settings belong to a reference. Upload one with them."))
            for role in self.uploads[1:]:
                if not (self.is_sent(role) or (self.base and getattr(self.base, f"{role}_key"))):
                    self.add_error(role, _("This phase cannot score without this file. Upload it too."))


def _sent_sha256(request: HttpRequest) -> str:
    if uploaded := waiting_reference(request.POST.get("uploaded_reference", "")):
        with uploaded.path.open("rb") as file:
            return sha256_of(File(file))
    return sha256_of(request.FILES["reference"]) if "reference" in request.FILES else ""  # type: ignore[arg-type]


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
    prepopulated_fields = SLUG_FROM_TITLE
    fixed_once_saved = ("task",)
    readonly_fields = ["versions"]
    parent_first = "task"

    def own_fieldsets(self, request: HttpRequest, obj: Any) -> list[Any]:
        shown = ["feedback", "counting", "reveal_at", "items_released", "takes_late", "overall_weight"]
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
        request.sent_sha256 = _sent_sha256(request)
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
        # Only the edited fields are saved, so as not to undo a worker that has just activated a setup.
        edited = [name for name in edited_fields(form) - set(form.SETUP_FIELDS) if not name.startswith(PREFIX)]
        obj.save(update_fields=edited if change else None)
        if form.wants_setup:
            # The admin saves in a transaction, and storing a large file inside it would block every other writer.
            transaction.on_commit(lambda: form.add_setup(obj))
            action = Message('Added a setup to "{phase}".', phase=as_written(obj))
            new_program = Message("It has a new program.") if form.is_sent("program") else ""
            audit(request.user, obj.challenge, sentences(action, new_program))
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
