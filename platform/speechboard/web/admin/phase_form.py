"""The form of a phase, which its own page and the set-up page share."""

import re
from collections.abc import Iterable
from contextlib import ExitStack
from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.core.files import File
from django.db import transaction
from django.http import HttpRequest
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
from speechboard.submissions.models import PartialUpload
from speechboard.submissions.uploads.resumable import discard, waiting_reference
from speechboard.web.admin.kinds import reference_help
from speechboard.web.admin.merging import MergingForm
from speechboard.web.admin.options import PREFIX, Unstated, shown_options
from speechboard.web.admin.translating import edited_fields
from speechboard_scoring.messages import Message, sentences, translated
from speechboard_scoring.options import UsageError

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

    def exposure(self) -> Exposure:
        """Returns what the phase would have after this save."""
        sha256 = self.sent_sha256 or (self.base.reference_sha256 if self.base else "")
        split = self.cleaned_data["private_share"], self.cleaned_data["private_groups"]
        return Exposure.wanted(self.instance, sha256, self.options, *split)

    def changes(self, stored: Phase | None) -> Iterable[Change]:
        phase, after = self.instance, self.exposure()
        if stored:
            check_feedback(stored.feedback, after)
        exposing = self.exposing_changes([Exposure.of(stored)] if stored else [], after)
        return [*(super().changes(stored) if stored else Change.of_new_phase(after.place, phase)), *exposing]

    def exposing_changes(self, before: list[Exposure], after: Exposure) -> list[Change]:
        return exposing_changes(self.organizer, before, [after])

    def save_phase(self) -> None:
        phase = self.instance
        # Only the edited fields are saved, so as not to undo a worker that has just activated a setup.
        edited = [name for name in edited_fields(self) - set(self.SETUP_FIELDS) if not name.startswith(PREFIX)]
        phase.save(update_fields=edited if phase.pk else None)
        if self.wants_setup:
            # The admin saves in a transaction, and storing a large file inside it would block every other writer.
            transaction.on_commit(self._add_setup)
            action = Message('Added a setup to "{phase}".', phase=as_written(phase))
            new_program = Message("It has a new program.") if self.is_sent("program") else ""
            audit(self.organizer, phase.challenge, sentences(action, new_program))

    def _add_setup(self) -> None:
        values: dict[str, Any] = {name: self.cleaned_data.get(name) for name in self.SETUP_FIELDS}
        with ExitStack() as stack:
            values |= {role: stack.enter_context(movable(each.path, each.name)) for role, each in self.uploaded.items()}
            add_setup(self.instance, options=self.options, **values)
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
        for role in (role for role in self.uploads if self.data.get(self.add_prefix(f"uploaded_{role}"))):
            if waiting := waiting_reference(self.data[self.add_prefix(f"uploaded_{role}")]):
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


def sent_sha256(request: HttpRequest, prefix: str = "") -> str:
    if uploaded := waiting_reference(request.POST.get(f"{prefix}uploaded_reference", "")):
        with uploaded.path.open("rb") as file:
            return sha256_of(File(file))
    sent = request.FILES.get(f"{prefix}reference")
    return "" if sent is None else sha256_of(sent)
