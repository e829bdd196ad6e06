from typing import Any
from urllib.parse import quote

from django import forms
from django.contrib import admin
from django.core.files import File
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.challenges.images import CONTENT_TYPES, check_image, put_image
from speechboard.challenges.models import Image
from speechboard.web.admin.merging import MergingForm
from speechboard.web.admin.scoped import ScopedTabularInline
from speechboard.web.requests import refusal_as_field_error


class ImageForm(MergingForm):
    file = forms.FileField(
        label=gettext_lazy("File"), required=False, widget=forms.FileInput({"accept": ",".join(CONTENT_TYPES)})
    )

    def clean_file(self) -> File | None:
        file = self.cleaned_data["file"]
        if file and self.instance.pk:
            file.name = self.instance.name  # Pages refer to it by this name.
        with refusal_as_field_error():
            if file:
                check_image(file)
        return file

    def save(self, commit: bool = True) -> Any:
        return put_image(self.instance.challenge, self.cleaned_data["file"])


class ImageInline(ScopedTabularInline):
    model = Image
    form = ImageForm
    fields = ("markdown", "file")
    readonly_fields = ("markdown",)
    verbose_name_plural = gettext_lazy("Images for pages")

    @admin.display(description=gettext_lazy("In a page, write"))
    def markdown(self, image: Image) -> str:
        return format_html("<code>![{}]({})</code>", _("What it shows"), quote(image.name)) if image.pk else "–"
