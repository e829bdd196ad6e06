"""The admin's one permission rule: organizers have all rights in their own challenges and none in others."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db import models, transaction
from django.http import HttpRequest
from django.urls import reverse

from speechboard.challenges.audit import audit, describe_change
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Challenge
from speechboard.web.admin.merging import MergingForm, MergingFormSet


def own(model: type[models.Model], request: HttpRequest) -> models.QuerySet[Any]:
    return model._default_manager.filter(
        **{f"{_path_to_challenge(model)}__in": Challenge.objects.organized_by(request.user)}
    )


def _path_to_challenge(model: type[models.Model]) -> str:
    """Each model's first foreign key leads to its parent, and so up to the challenge."""
    if model is Challenge:
        return "pk"
    parent = next(field for field in model._meta.fields if isinstance(field, models.ForeignKey))
    return f"{parent.name}__{_path_to_challenge(parent.related_model)}"


def _challenge_of(row: models.Model) -> Challenge:
    return Challenge.objects.get(
        pk__in=type(row)._default_manager.filter(pk=row.pk).values(_path_to_challenge(type(row)))
    )


def change_url(row: models.Model) -> str:
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])


def _changes(form: forms.ModelForm) -> list[str]:
    """The old and new values of the row's own columns, for the audit log."""
    columns = {field.name: field for field in form.instance._meta.concrete_fields}
    return [
        describe_change(name, form.initial.get(name), columns[name].value_from_object(form.instance))
        for name in form.changed_data
        if name in columns
    ]


class _Scoped:
    """Querysets do the limiting, so whatever can be loaded may be changed."""

    model: type[Any]
    form: Any = MergingForm
    formset: Any = MergingFormSet
    can_add = can_change = can_remove = True

    def get_queryset(self, request: HttpRequest) -> models.QuerySet[Any]:
        return own(self.model, request)

    def get_view_on_site_url(self, obj: Any = None) -> str | None:
        return obj.get_absolute_url() if obj and obj.pk and hasattr(obj, "get_absolute_url") else None

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return db_field.formfield(**kwargs, queryset=own(db_field.related_model, request))

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field = super().formfield_for_dbfield(db_field, request, **kwargs)  # type: ignore[misc]
        if isinstance(field, forms.SplitDateTimeField):
            field.error_messages["invalid_date"] = "Give the date as well, as in 2030-03-14."
            field.error_messages["invalid_time"] = "Give the time as well, as in 23:59."
        return field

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

    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any) -> Any:
        """A save reads its row with the challenge locked, so nothing can change between the reading and the writing."""
        if request.method != "POST":
            return super().changeform_view(request, object_id, *args, **kwargs)
        with transaction.atomic():
            if row := self.get_object(request, object_id or ""):
                _challenge_of(row).lock()
            return super().changeform_view(request, object_id, *args, **kwargs)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        """Disabled and not read-only, since Django checks "unique within its parent" only for fields of the form."""
        form = super().get_form(request, obj, change, **kwargs)
        for name in self.fixed_once_saved if obj else ():
            field = form.base_fields[name]
            field.disabled, field.widget = True, getattr(field.widget, "widget", field.widget)
        return form

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Rows that cannot be deleted singly, such as the audit log, still go with their challenge."""
        shown, counts, _, protected = super().get_deleted_objects(objs, request)
        return shown, counts, set(), protected

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        challenge = _challenge_of(form.instance)
        invalidate_boards(challenge)
        for edited in [form, *(row for formset in formsets for row in formset.initial_forms)] if change else ():
            if edited.instance.pk and (changes := _changes(edited)):
                audit(request.user, challenge, f'Changed "{edited.instance}": {"; ".join(changes)}.')

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.delete_queryset(request, self.model.objects.filter(pk=obj.pk))

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for challenge in {_challenge_of(row) for row in queryset}:
            invalidate_boards(challenge)
        super().delete_queryset(request, queryset)

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        audit(request.user, _challenge_of(obj), f'Added the {obj._meta.verbose_name} "{obj}".')
        return super().log_addition(request, obj, message)

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        entry = super().log_change(request, obj, message)
        if message:
            audit(
                request.user,
                _challenge_of(obj),
                f'Edited the {obj._meta.verbose_name} "{obj}". {entry.get_change_message()}',
            )
        return entry

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        for row in queryset:
            audit(request.user, _challenge_of(row), f'Deleted the {row._meta.verbose_name} "{row}".')
        return super().log_deletions(request, queryset)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Only the declared filters: a free look-up such as `?user__password__startswith=` reads by guessing."""
        declared = [
            each[0] if isinstance(each, tuple) else getattr(each, "parameter_name", each) for each in self.list_filter
        ]
        return lookup.removesuffix("__exact").removesuffix("__id") in declared


class ScopedTabularInline(_Scoped, admin.TabularInline):
    extra = 0
    show_change_link = True


class ScopedStackedInline(_Scoped, admin.StackedInline):
    extra = 0


class OwnFilter(admin.RelatedFieldListFilter):
    """Django's filter would list the names of every challenge's rows."""

    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [(row.pk, str(row)) for row in own(field.related_model, request)]
