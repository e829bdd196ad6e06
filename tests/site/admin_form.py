"""A row's form in the admin, open in a tab until it is saved."""

import re
from datetime import datetime
from unittest import mock

import lxml.html
from django.core.files import File
from django.test import Client
from django.urls import reverse


class AdminForm:
    def __init__(self, user, row, url=None):
        self.client = Client()
        self.client.force_login(user)
        self.url = url or reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])
        self._show(self.client.get(self.url))

    def save(self, **fields):
        """Sends what a browser would. After an error, the tab holds the form as it came back."""
        values = dict(self.values)
        for name, value in fields.items():
            if f"{name}_0" in values:
                parts = [f"{value:%Y-%m-%d}", f"{value:%H:%M:%S}"] if isinstance(value, datetime) else ["", ""]
                values[f"{name}_0"], values[f"{name}_1"] = parts
            elif value is False:
                values.pop(name, None)
            else:
                values[name] = "" if value is None else value
        # A test's own transaction never commits.
        with mock.patch("django.db.transaction.on_commit", lambda action: action()):
            page = self.client.post(self.url, values)
        if page.status_code == 200:
            self._show(page)
        return page

    def save_and_agree(self, **fields):
        page = self.save(**fields)
        if page.status_code == 200 and page.context.get("consent"):
            files = {name: value.open() for name, value in fields.items() if isinstance(value, File)}
            return self.save(consent=page.context["consent"], **files)
        return page

    def _show(self, page):
        assert page.status_code == 200
        self.page = page
        (form,) = lxml.html.fromstring(page.text).xpath(
            "//div[@id='content-main']//form | //form[contains(@class, 'set-up')] | //div[@class='narrow']/form"
        )
        sent = {}
        for field in form.inputs:
            is_sent = field.value is not None or getattr(field, "type", "") not in ("checkbox", "radio", "file")
            if field.name and is_sent and getattr(field, "type", "") != "submit" and "disabled" not in field.attrib:
                value = field.value or ""
                value = value.removeprefix("\n") if field.tag == "textarea" else value
                value = re.sub(r"\r?\n", "\r\n", value)
                sent.setdefault(field.name, []).append(value)
        self.values = {name: values[0] if len(values) == 1 else values for name, values in sent.items()}
