"""The admin's one permission rule: organizers have all rights in their own challenges and none in others."""

from contextlib import nullcontext
from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import flatten_fieldsets
from django.db import models, transaction
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from speechboard.challenges.audit import audit
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import (
    Announcement,
    AuditEntry,
    Challenge,
    DataFile,
    FaqEntry,
    Image,
    Page,
    Phase,
    PublishedResult,
    Question,
    Setup,
    Terms,
    Track,
    TrackTask,
)
from speechboard.challenges.orphans import delete_rows
from speechboard.core.languages import Translatable
from speechboard.core.zones import zone_choices
from speechboard.submissions.models import Submission
from speechboard.teams.models import (
    Acceptance,
    Allowance,
    Answer,
    Download,
    Inquiry,
    Membership,
    SystemDescription,
    Team,
)
from speechboard.web.admin.auditing import named, saving_entries
from speechboard.web.admin.consent import question_context
from speechboard.web.admin.merging import MergingForm
from speechboard.web.admin.slugs import SlugFillingForm, SlugFillingFormSet
from speechboard.web.admin.times import MomentField, shown_zone
from speechboard.web.admin.translating import (
    translation_fields,
    translation_sections,
    warn_of_stale_translations,
    with_translations,
)
from speechboard_scoring.messages import Message, sentences, translated

# The lookup that leads from a row to the challenge whose organizers have all rights in it.
# A model that is not listed raises an error in the admin, so a new one cannot be reached by accident.
PATH_TO_CHALLENGE: dict[type[models.Model], str] = {
    Challenge: "pk",
    **dict.fromkeys(
        [Announcement, AuditEntry, DataFile, Download, FaqEntry, Image, Page, Question, Team, Terms, Track], "challenge"
    ),
    **dict.fromkeys([Allowance, Answer, Inquiry, Membership, Submission, SystemDescription], "team__challenge"),
    Acceptance: "terms__challenge",
    TrackTask: "track__challenge",
    **dict.fromkeys([Phase, PublishedResult], "task__track__challenge"),
    Setup: "phase__task__track__challenge",
}


def own(model: type[models.Model], request: HttpRequest) -> models.QuerySet[Any]:
    challenges = Challenge.objects.organized_by(request.user)
    return model._default_manager.filter(**{f"{PATH_TO_CHALLENGE[model]}__in": challenges})


def _challenge_of(row: models.Model) -> Challenge:
    model = type(row)
    return Challenge.objects.get(pk__in=model._default_manager.filter(pk=row.pk).values(PATH_TO_CHALLENGE[model]))


def change_url(row: models.Model) -> str:
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])


def record_save(request: HttpRequest, form: Any, formsets: Any = (), *, is_new: bool = False) -> None:
    """Renews the boards, writes the audit log, and warns of translations that were left behind."""
    challenge = _challenge_of(form.instance)
    invalidate_boards(challenge)
    for action in saving_entries(form, formsets, is_new=is_new):
        audit(request.user, challenge, action)
    forms_saved = [form, *(row for formset in formsets for row in formset.initial_forms if row.instance.pk)]
    warn_of_stale_translations(request, forms_saved)


class _Scoped:
    """Querysets do the limiting, so whatever can be loaded may be changed."""

    model: type[Any]
    form: Any = MergingForm
    formset: Any = SlugFillingFormSet
    can_add = can_change = can_remove = True

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        if hasattr(self.model, "slug"):
            self.form = type(self.form.__name__, (SlugFillingForm, self.form), {})
        only_shown = set(self.readonly_fields)  # type: ignore[attr-defined]
        if issubclass(self.model, Translatable) and only_shown.isdisjoint(self.model.TRANSLATED):
            self.form = with_translations(self.form, self.model)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return [*self.own_fieldsets(request, obj), *translation_sections(self.form)]

    def own_fieldsets(self, request: HttpRequest, obj: Any) -> list[Any]:
        """Returns all sections but those of the translations."""
        names = self.get_fields(request, obj)  # type: ignore[attr-defined]
        return [(None, {"fields": [name for name in names if name not in translation_fields(self.form)]})]

    def get_queryset(self, request: HttpRequest) -> models.QuerySet[Any]:
        return own(self.model, request)

    def get_view_on_site_url(self, obj: Any = None) -> str | None:
        return obj.get_absolute_url() if obj and obj.pk and hasattr(obj, "get_absolute_url") else None

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return db_field.formfield(**kwargs, queryset=own(db_field.related_model, request))

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if isinstance(db_field, models.DateTimeField):
            zone = dict(zone_choices())[timezone.get_current_timezone_name()]
            help_text = sentences(_("Time zone: {zone}.").format(zone=zone), db_field.help_text)
            kwargs |= {"form_class": MomentField, "help_text": translated(help_text)}
        return super().formfield_for_dbfield(db_field, request, **kwargs)  # type: ignore[misc]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return True

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.can_add

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.can_change

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.can_remove


class ScopedAdmin(_Scoped, admin.ModelAdmin):
    fixed_once_saved: tuple[str, ...] = ()

    parent_first = ""  # A new row's form depends on this field, as for its time zone.

    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any) -> Any:
        """A save reads its row with the challenge locked, so nothing can change between the reading and the writing."""
        row = self.get_object(request, object_id) if object_id else None
        known = row or self.parent_of_new(request)
        if self.parent_first and not (object_id or known):
            return self.ask_for_parent(request)
        challenge = _challenge_of(known) if known else None
        with timezone.override(shown_zone(request, challenge.time_zone if challenge else "UTC")):
            with transaction.atomic() if request.method == "POST" else nullcontext():
                if challenge and request.method == "POST":
                    challenge.lock()
                response = super().changeform_view(request, object_id, *args, **kwargs)
            return response.render() if isinstance(response, TemplateResponse) else response

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        context |= question_context(context, request.POST.get("consent", ""))
        return super().render_change_form(request, context, *args, **kwargs)

    def parent_of_new(self, request: HttpRequest) -> Any:
        if not self.parent_first:
            return None
        parents = self._parents(request)
        chosen = request.POST.get(self.parent_first) or request.GET.get(self.parent_first, "")
        if not chosen and parents.count() == 1:
            return parents.get()
        return parents.filter(pk=chosen[:18]).first() if chosen.isascii() and chosen.isdecimal() else None

    def _parents(self, request: HttpRequest) -> models.QuerySet[Any]:
        return own(getattr(self.model, self.parent_first).field.related_model, request)

    def ask_for_parent(self, request: HttpRequest) -> TemplateResponse:
        noun = self._parents(request).model._meta.verbose_name
        context = {
            "title": _("Add a {part} to which {parent}?").format(part=self.opts.verbose_name, parent=noun),
            "noun": noun,
            "name": self.parent_first,
            "parents": self._parents(request),
        }
        return TemplateResponse(request, "admin/parents.html", self.admin_site.each_context(request) | context)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        """Fixed fields are disabled, not read-only, since Django checks uniqueness only for fields of the form."""
        form: Any = super().get_form(request, obj, change, **kwargs)
        for name in self.fixed_once_saved if obj else ():
            field = form.base_fields[name]
            field.disabled, field.widget = True, getattr(field.widget, "widget", field.widget)
        if obj is None and (parent := self.parent_of_new(request)):
            field = form.base_fields[self.parent_first]
            field.widget = getattr(field.widget, "widget", field.widget)
            field.empty_label, field.queryset = None, field.queryset.filter(pk=parent.pk)
        return form

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Rows that cannot be deleted singly, such as the audit log, still go with their challenge."""
        shown, counts, _lacking, protected = super().get_deleted_objects(objs, request)
        return shown, counts, set(), protected

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        record_save(request, form, formsets, is_new=not change)

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.delete_queryset(request, self.model.objects.filter(pk=obj.pk))

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for challenge in {_challenge_of(row) for row in queryset}:
            invalidate_boards(challenge)
        delete_rows(queryset)

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        audit(request.user, _challenge_of(obj), Message("Added {row}.", row=named(obj)))
        return super().log_addition(request, obj, message)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        for row in queryset:
            audit(request.user, _challenge_of(row), Message("Deleted {row}.", row=named(row)))
        return super().log_deletions(request, queryset)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Only the declared filters work, since a look-up such as `?user__password__startswith=` reads by guessing."""
        declared = [
            each[0] if isinstance(each, tuple) else getattr(each, "parameter_name", each) for each in self.list_filter
        ]
        return lookup.removesuffix("__exact").removesuffix("__id") in declared


class ScopedTabularInline(_Scoped, admin.TabularInline):
    extra = 0
    show_change_link = True

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        """A table has no sections to fold."""
        return [(None, {"fields": flatten_fieldsets(super().get_fieldsets(request, obj))})]


class ScopedStackedInline(_Scoped, admin.StackedInline):
    extra = 0


class OwnFilter(admin.RelatedFieldListFilter):
    """Django's filter would list the names of every challenge's rows."""

    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [(row.pk, str(row)) for row in own(field.related_model, request)]
