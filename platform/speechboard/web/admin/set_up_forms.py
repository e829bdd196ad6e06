"""The set-up page's forms are the admin's own, with fewer fields. They are saved all together or not at all."""

from collections.abc import Iterator, Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from speechboard.challenges.changes import Change, unanswered
from speechboard.challenges.exposure import Exposure, exposing_changes
from speechboard.challenges.models import Challenge, Page, Phase
from speechboard.challenges.publishing import publish, publishing_changes
from speechboard.core.languages import as_written
from speechboard.submissions.models import PartialUpload
from speechboard.web.admin.challenge_form import ChallengeTextsForm
from speechboard.web.admin.consent import ASKS
from speechboard.web.admin.merging import MergingForm
from speechboard.web.admin.phase_form import PhaseForm
from speechboard.web.admin.scoped import record_save
from speechboard.web.admin.times import MomentField, read_dates_in
from speechboard.web.admin.translating import translation_fields, with_translations
from speechboard.web.requests import SignedInRequest
from speechboard_scoring.messages import Message

# A day that is picked by itself gets this time, which can still be edited.
USUAL_TIMES = {"opens_at": "00:00:00", "closes_at": "23:59:59", "reveal_at": "23:59:59"}


class PhaseRow(PhaseForm):
    class Meta:
        model = Phase
        fields = [*USUAL_TIMES, "feedback", "daily_quota", "total_quota"]
        field_classes = dict.fromkeys(USUAL_TIMES, MomentField)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["private_groups"].disabled = True
        self.fields["private_groups"].show_hidden_initial = False
        for name, usual in USUAL_TIMES.items():
            day, clock = self.fields[name].widget.widgets
            day.input_type = "date"
            day.attrs["aria-label"] = _("{field}: date").format(field=self[name].label)
            clock.attrs |= {"aria-label": _("{field}: time").format(field=self[name].label), "placeholder": "--:--"}
            clock.attrs["data-usual"] = usual

    def dates(self) -> list[forms.BoundField]:
        return [self[name] for name in USUAL_TIMES]

    def drop_zones(self) -> Iterator[tuple[forms.BoundField, str, PartialUpload | None]]:
        """Yields each file's field, the name of the field that stands for it once it is sent, and what was sent."""
        for role in self.uploads:
            yield self[role], self.add_prefix(f"uploaded_{role}"), self.uploaded.get(role)

    def faults(self) -> list[str]:
        """Returns the errors that have no field in the row, apart from the wait for a yes."""
        shown = {*self.Meta.fields, *self.uploads, "private_share"}
        others = (errors for name, errors in self.errors.as_data().items() if name not in shown)
        return [text for errors in others for error in errors if error.code != ASKS for text in error.messages]

    def exposing_changes(self, before: list[Exposure], after: Exposure) -> list[Change]:
        """One file may be dropped on two phases, so the page asks this of all its rows together."""
        return []

    def _entered_options(self) -> dict[str, object]:
        return self.options


class SetUpForms:
    def __init__(self, request: SignedInRequest, challenge: Challenge, hashes: dict[int, str]) -> None:
        """`hashes` has the SHA-256 of each reference that was sent, by the id of its phase."""
        self.request, self.is_sent = request, request.method == "POST"
        self.publishes = "publish" in request.POST and challenge.is_draft
        names = ["title", "summary", "time_zone", "contact_email"]
        about = forms.modelform_factory(Challenge, with_translations(ChallengeTextsForm, Challenge), names)
        page = forms.modelform_factory(Page, with_translations(MergingForm, Page), ["title", "body"])
        self.about = self._form(about, Challenge.objects.get(pk=challenge.pk), "challenge")
        self.pages = [self._form(page, each, f"page-{each.pk}") for each in challenge.pages.all()]
        self.phases = [self._form(PhaseRow, each, f"phase-{each.pk}") for each in Phase.objects.of([challenge])]
        self._before = [Exposure.of(each) for each in Phase.objects.of([challenge])]
        for form in self.pages:
            form.fields["title"].disabled = True
            for field in form.fields.values():
                field.widget.attrs["rows"] = 5
        for row in self.phases:
            row.organizer, row.sent_sha256 = request.user, hashes.get(row.instance.pk, "")
            read_dates_in(self.about["time_zone"].value(), row)
        self.questions: list[Change] = []

    def _form(self, form_class: Any, row: Any, prefix: str) -> Any:
        """A row that was added after the page was opened has sent nothing, and must stay as it is."""
        is_sent = self.is_sent and prefix in self.request.POST.getlist("shown")
        sent = (self.request.POST, self.request.FILES) if is_sent else ()
        return form_class(*sent, instance=row, prefix=prefix)

    @property
    def _sent(self) -> list[Any]:
        return [form for form in (self.about, *self.pages, *self.phases) if form.is_bound]

    @property
    def has_errors(self) -> bool:
        return any(
            error.code != ASKS for form in self._sent for each in form.errors.as_data().values() for error in each
        )

    def is_valid(self) -> bool:
        """This also sets `questions`, to which the page must have the organizer's yes."""
        if not self.about.is_bound or self.has_errors:
            return False
        after = [row.exposure() if row.is_bound else Exposure.of(row.instance) for row in self.phases]
        changes = [question for form in self._sent for question in form.questions]
        changes += exposing_changes(self.request.user, self._before, after)
        if self.publishes:
            changes += self._publishing(after)
        self.questions = [change for change in dict.fromkeys(changes) if change.needs_consent]
        return not unanswered(self.questions, self.request.POST.get("consent", ""))

    def _publishing(self, after: Sequence[Exposure]) -> list[Change]:
        challenge = self.about.instance
        change = Change.of_field(as_written(challenge), "is_draft", True, False)
        published = Change(change.place, Message("it is published"), change.consequence)
        return [published, *publishing_changes(challenge, after, self.about.still_holds)]

    def save(self) -> None:
        for form in self._sent:
            if form in self.phases:
                form.save_phase()
            elif form.changed_data:
                form.save()
            if form.changed_data:
                record_save(self.request, form)
        self.about.save_terms()
        if self.publishes:
            publish(self.request.user, self.about.instance)

    def texts(self) -> Iterator[tuple[str, list[forms.BoundField]]]:
        """Yields each text's heading and its fields, with only the translations that it has."""
        groups = [(_("Summary"), self.about, "summary"), (_("Terms"), self.about, "terms_text")]
        for heading, form, name in [*groups, *((str(page.instance), page, "body") for page in self.pages)]:
            keys = [
                key for key, (_language, of) in translation_fields(form).items() if of == name and form.initial[key]
            ]
            yield heading, [form[each] for each in (name, *keys)]
