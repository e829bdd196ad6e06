"""Clips to send, and an organizer who imports ratings as the admin's pages let them."""

import csv
import io

import lxml.html
import soundfile
from django.test import Client

from tests.scoring.s2st_files import noise
from tests.site.cast import file, zipped

ITEMS = [f"clip{number:02}" for number in range(24)]


def clips(level=0.0, without=(), gain=1, items=ITEMS):
    """Without noise, this is the reference. Later items get more of it."""
    members = {}
    for seed, item in enumerate(items):
        content, samples = io.BytesIO(), noise(0.5, seed, 8000) + level * (1 + seed / 24) * noise(0.5, seed + 99, 8000)
        soundfile.write(content, gain * samples / 3, 8000, format="WAV")
        members |= {} if item in without else {f"{item}.wav": content.getvalue()}
    return zipped(members)


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def ratings_url(phase):
    return f"/admin/challenges/phase/{phase.pk}/ratings/"


class Tab:
    """A preview that stays open."""

    def __init__(self, organizer, url):
        self.client, self.url = Client(), url
        self.client.force_login(organizer)
        self.page = None

    @classmethod
    def of_upload(cls, organizer, phase, table, name="ratings.csv"):
        tab = cls(organizer, ratings_url(phase))
        tab.page = tab.client.post(tab.url, {"action": "import", "table": file(table, name)}, follow=True)
        tab.url = tab.page.request["PATH_INFO"]
        return tab

    @classmethod
    def of_undo(cls, organizer, table):
        tab = cls(organizer, f"{ratings_url(table.phase)}imports/{table.pk}/")
        tab.page = tab.client.get(tab.url)
        return tab

    def press(self, action, **fields):
        (form,) = lxml.html.fromstring(self.page.text).xpath("//form[contains(@class, 'steps')]")
        response = self.client.post(self.url, dict(form.form_values()) | fields | {"action": action}, follow=True)
        self.page = self.page if response.redirect_chain else response
        return response


def import_table(organizer, phase, table):
    assert "The ratings are imported." in Tab.of_upload(organizer, phase, table).press("import").text
    phase.task.refresh_from_db()
    phase.refresh_from_db()
    return phase.rating_imports.filter(state="applied").last()
