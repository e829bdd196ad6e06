"""The forms of a submission and of an upload, from a tab that was left open, and where they could only refuse."""

from datetime import timedelta

import lxml.html
import pytest
from django.utils import timezone

from speechboard.submissions.uploads.declarations import declared_values
from speechboard.teams.registration import team_of
from tests.site.cast import ask, change, scored


class Tab:
    def __init__(self, client, submission, action):
        self.client, self.url = client, f"/submissions/{submission.pk}/{action}"
        self._show(client.get(submission.get_absolute_url()))

    def save(self, **fields):
        page = self.client.post(self.url, self.values | fields)
        if page.status_code != 302:
            self._show(page)
        return page

    def _show(self, page):
        (form,) = lxml.html.fromstring(page.text).xpath(f"//form[@action='{self.url}']")
        self.values = {
            name: (text or "").removeprefix("\n").replace("\n", "\r\n") for name, text in form.fields.items()
        }


def test_saving_the_name_leaves_the_notes_that_were_saved_meanwhile(phase, owner, visit):
    sent = scored(owner, phase, "ABCD", description="a\n" * 999 + "a")
    mine, theirs = (Tab(visit(owner), sent, "describe") for _ in range(2))
    theirs.save(description="Beam of 8")
    assert mine.save(system_name="Cascade").status_code == 302
    sent.refresh_from_db()
    assert (sent.system_name, sent.description) == ("Cascade", "Beam of 8")
    Tab(visit(owner), sent, "describe").save(description="")
    sent.refresh_from_db()
    assert (sent.system_name, sent.description) == ("Cascade", "")


@pytest.mark.parametrize(
    ("action", "field", "stored"),
    [
        ("describe", "description", lambda sent: sent.description),
        ("links", "paper_url", lambda sent: sent.links.paper_url),
        ("declare", "declare.size", lambda sent: declared_values(sent)["size"]),
    ],
)
def test_second_edit_of_a_field_is_told_of_the_first(challenge, phase, owner, visit, action, field, stored):
    ask(challenge, "size", "submission")
    change(phase, is_benchmark=True)
    sent = scored(owner, phase, "ABCD")
    mine, theirs = (Tab(visit(owner), sent, action) for _ in range(2))
    theirs.save(**{field: "https://example.org/theirs"})
    assert "is now “https://example.org/theirs”" in mine.save(**{field: "https://example.org/mine"}).text
    sent.refresh_from_db()
    assert stored(sent) == "https://example.org/theirs"
    mine.save()
    sent.refresh_from_db()
    assert stored(sent) == "https://example.org/mine"


def test_sign_in_after_a_lost_save_leads_to_the_submission(phase, owner, visit):
    sent = scored(owner, phase, "ABCD")
    assert visit(owner).get(f"/submissions/{sent.pk}/describe")["Location"] == sent.get_absolute_url()


def test_poll_leaves_a_message_for_the_next_page(phase, owner, visit):
    client, sent = visit(owner), scored(owner, phase, "ABCD")
    client.post(f"/submissions/{sent.pk}/describe", {"system_name": "Cascade"})
    client.get(sent.get_absolute_url(), headers={"HX-Request": "true"})
    assert ["are saved" in client.get(sent.get_absolute_url()).text for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    ("obstacle", "reason", "offered"),
    [
        (
            "none",
            "left today",
            {"Submit for scoring", "Check only", "Submit this file for scoring", "Upload another file"},
        ),
        ("quota", "has used today", {"Check only", "Upload another file"}),
        ("deadline", "This phase closed", set()),
        ("team", "cannot submit", set()),
    ],
)
def test_only_what_would_be_taken_is_offered(challenge, phase, owner, visit, obstacle, reason, offered):
    scored(owner, phase, "AAAA")
    checked = scored(owner, phase, "ABCD", check_only=True)
    closes_at = timezone.now() - timedelta(seconds=1) if obstacle == "deadline" else None
    change(phase, daily_quota=1 if obstacle == "quota" else 2, closes_at=closes_at)
    change(team_of(owner, challenge), status="withdrawn" if obstacle == "team" else "approved")
    pages = [visit(owner).get(url).text for url in (f"/phases/{phase.pk}/submit/", checked.get_absolute_url())]
    buttons = "//main//*[contains(@class, 'button')][not(@hidden)]/text()"
    shown = {text for page in pages for text in lxml.html.fromstring(page).xpath(buttons)}
    assert shown - {"Download an example", "Save", "Copy"} == offered
    assert [reason in page for page in pages] == [True, obstacle != "none"]
    assert ("left today" in pages[0], "speechboard submit" in pages[0]) == (bool(offered),) * 2
