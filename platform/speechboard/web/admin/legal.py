from typing import Any

from django.contrib import admin
from django.contrib.admin.widgets import AdminTextareaWidget
from django.db import models
from django.http import HttpRequest

from speechboard.legal.models import LegalPage
from speechboard.legal.publishing import publish, withdraw
from speechboard.web.admin.merging import MergingForm
from speechboard.web.admin.translating import (
    edited_fields,
    translation_sections,
    warn_of_stale_translations,
    with_translations,
)


@admin.register(LegalPage)
class LegalPageAdmin(admin.ModelAdmin):
    """Django's own permissions, which nobody is given, leave this to superusers."""

    form = with_translations(MergingForm, LegalPage)
    formfield_overrides = {models.TextField: {"widget": AdminTextareaWidget({"rows": 24})}}
    actions = None  # Deleting in bulk would pass by `withdraw`.

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return [(None, {"fields": ["body"] if obj else ["kind", "body"]}), *translation_sections(self.form)]

    def get_view_on_site_url(self, obj: Any = None) -> str | None:
        return obj.get_absolute_url() if obj else None

    def has_add_permission(self, request: HttpRequest) -> bool:
        return super().has_add_permission(request) and LegalPage.objects.count() < len(LegalPage.Kind)

    def save_model(self, request: HttpRequest, obj: LegalPage, form: Any, change: bool) -> None:
        if not change:
            publish(obj)
            return
        obj.save(update_fields=edited_fields(form))
        warn_of_stale_translations(request, [form])

    def delete_model(self, request: HttpRequest, obj: LegalPage) -> None:
        withdraw(obj)
