"""Answering teams' questions, and the FAQ."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from speechboard.challenges.changes import Change
from speechboard.challenges.models import FaqEntry
from speechboard.teams.inquiries import answer, names_in, publish
from speechboard.teams.models import Inquiry
from speechboard.web.admin.merging import MergingForm
from speechboard.web.admin.scoped import OwnFilter, ScopedAdmin, change_url
from speechboard.web.admin.times import time_column
from speechboard_scoring.messages import Message, joined

IN_FAQ = ("teams", "everyone")


class AnswerForm(MergingForm):
    readers = forms.ChoiceField(
        label=gettext_lazy("Who reads the answer"),
        widget=forms.RadioSelect,
        required=False,
        choices=[
            ("team", gettext_lazy("Only this team")),
            ("teams", gettext_lazy("All approved teams, in the FAQ")),
            ("everyone", gettext_lazy("Everyone, in the FAQ")),
        ],
    )
    public_question = forms.CharField(
        label=gettext_lazy("The question in the FAQ"),
        help_text=gettext_lazy("The FAQ names neither the team nor its submission. Take out what else would tell."),
        widget=forms.Textarea({"rows": 4, "class": "vLargeTextField"}),
        max_length=4000,
        required=False,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["answer"].widget.attrs["rows"] = 6
        self.initial.update(readers="team", public_question=self.instance.text)

    @property
    def publishes(self) -> bool:
        return self.cleaned_data.get("readers") in IN_FAQ and self.instance.faq_entry is None

    def clean(self) -> dict[str, Any] | None:
        cleaned = super().clean()
        if self.publishes and self.cleaned_data.get("public_question") == "":
            self.add_error("public_question", _("Write the question as others are to read it."))
        return cleaned

    def changes(self, stored: Inquiry) -> Iterable[Change]:
        text = f"{self.cleaned_data['public_question']}\n{self.instance.answer}"
        if self.publishes and (names := names_in(stored.team, text)):
            what = Message("The FAQ would show: {names}.", names=joined(names))
            yield Change("", what, gettext_lazy("Its readers could tell which team asked."))


class AnsweredFilter(admin.SimpleListFilter):
    title = gettext_lazy("state")
    parameter_name = "answered"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("no", _("Waiting for an answer")), ("yes", _("Answered"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Inquiry]) -> QuerySet[Inquiry]:
        return queryset.filter(answered_at__isnull=self.value() == "no") if self.value() else queryset


@admin.register(Inquiry)
class InquiryAdmin(ScopedAdmin):
    form = AnswerForm
    can_add = False
    list_display = [
        "beginning",
        "team",
        "is_answered",
        time_column("asked_at", pgettext_lazy("of a question", "Asked")),
    ]
    list_select_related = ["team__challenge"]
    list_filter = [("team__challenge", OwnFilter), AnsweredFilter]
    search_fields = ["team__name", "text"]
    readonly_fields = ["team", "asked_at", "submission", "text", "in_faq"]

    def own_fieldsets(self, request: HttpRequest, obj: Any) -> list[Any]:
        about = ["team", "asked_at", *(["submission"] if obj and obj.submission_id else []), "text", "answer"]
        return [
            (None, {"fields": about + (["in_faq"] if obj and obj.faq_entry_id else ["readers", "public_question"])})
        ]

    def save_model(self, request: HttpRequest, obj: Inquiry, form: Any, change: bool) -> None:
        if "answer" in form.changed_data:
            answer(obj, obj.answer)
        if obj.faq_entry and form.cleaned_data["readers"] in IN_FAQ:
            messages.warning(request, _("This question was in the FAQ already, and that entry stays as it is."))
        elif form.publishes:
            given = form.cleaned_data
            publish(request.user, obj, given["public_question"], teams_only=given["readers"] == "teams")

    @admin.display(description=pgettext_lazy("FAQ", "question"))
    def beginning(self, inquiry: Inquiry) -> str:
        return Truncator(inquiry.text).chars(120)

    @admin.display(description=gettext_lazy("Answered"), boolean=True)
    def is_answered(self, inquiry: Inquiry) -> bool:
        return inquiry.answered_at is not None

    @admin.display(description=gettext_lazy("FAQ"))
    def in_faq(self, inquiry: Inquiry) -> str:
        text = _('The FAQ has a copy, which this page does not change. <a href="{url}">Edit or remove it</a>')
        return format_html(text, url=change_url(inquiry.faq_entry)) if inquiry.faq_entry else ""


@admin.register(FaqEntry)
class FaqAdmin(ScopedAdmin):
    list_display = ["beginning", "teams_only", "challenge"]
    list_filter = [("challenge", OwnFilter)]
    fixed_once_saved = ("challenge",)
    parent_first = "challenge"

    @admin.display(description=pgettext_lazy("FAQ", "question"))
    def beginning(self, entry: FaqEntry) -> str:
        return str(entry)
