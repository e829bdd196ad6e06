"""A challenge that has ended loses its personal data, after notice, and keeps its results."""

from datetime import timedelta

import pytest
from django.utils import timezone

from speechboard.challenges.models import Challenge
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.teams.answers import change_answers
from speechboard.teams.erasure import follow_erasures
from speechboard.teams.models import Answer, Download, Mail
from speechboard.teams.registration import membership_of
from tests.site.admin_form import AdminForm
from tests.site.cast import ask, board_rows, change, file, make_challenge, member, scored, stored_files


@pytest.fixture
def later(monkeypatch):
    """Lets days pass, and has the sweeper make a round."""
    now, passed = timezone.now, []
    monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(days=sum(passed)))

    def wait(days):
        passed.append(days)
        follow_erasures()
        return Challenge.objects.get(slug="cup")

    return wait


def give_answers(user, challenge):
    for slug, asked_of, kind in (("city", "team", "text"), ("phone", "member", "text"), ("signed", "team", "file")):
        ask(challenge, slug, asked_of, kind, required=True)
    change_answers(membership_of(user, challenge), {"city": "Lyon", "phone": "0123", "signed": file("ink", "a.pdf")})
    Download.objects.create(challenge=challenge, user=user, name="train.zip")


@pytest.fixture
def ended(challenge, phase, owner, organizer, settings):
    scored(owner, phase, "ABCA")
    give_answers(owner, challenge)
    reveal_now(organizer, phase)
    settings.SENDS_MAIL = True
    change(challenge, erase_at=timezone.now() + timedelta(days=30))
    return challenge


def subjects(organizer):
    return [mail.subject[6:] for mail in Mail.objects.filter(recipient=organizer.email).order_by("id")]


def kept(challenge):
    answers = Answer.objects.filter(team__challenge=challenge).values_list("question__slug", flat=True)
    return sorted(answers), challenge.downloads.count()


WHOLE = ["city", "phone", "signed"], 1


def test_notice_comes_first_and_results_stay(ended, phase, organizer, owner, later, client, visit):
    other = make_challenge("other", organizer)
    phase.task.phases.create(slug="open", title="Never closes", feedback="full")
    give_answers(member("neighbour", other), other)
    rows, files, signed = (
        board_rows(client, phase),
        stored_files(),
        Answer.objects.get(team__challenge=ended, question__slug="signed"),
    )
    assert "are erased once the challenge has ended" in visit(owner).get("/challenges/cup/team/").text

    assert later(15).erasure_due_at is None
    assert later(2).erasure_due_at > ended.erase_at  # The sweeper was a day late, and the notice is no shorter.
    assert "will be erased on" in visit(organizer).get(f"/admin/challenges/challenge/{ended.pk}/dashboard/").text
    later(13.5)
    assert (subjects(organizer), kept(ended)) == (["Personal data will be erased"], WHOLE)
    later(1)
    later(100)

    assert subjects(organizer) == ["Personal data will be erased", "Personal data was erased"]
    assert (kept(ended), kept(other)) == ((["city"], 0), WHOLE)
    assert stored_files() == files - {signed.file_key} and board_rows(client, phase) == rows
    page = visit(owner).get("/challenges/cup/team/").text
    assert "were erased on" in page and "ask for an answer" not in page and "Phone" not in page
    change_answers(membership_of(owner, Challenge.objects.get(slug="cup")), {"city": "Paris"})


@pytest.mark.parametrize("state", ["open", "extended", "hidden"])
def test_nothing_is_erased_while_a_phase_has_not_ended(ended, phase, organizer, later, visit, state):
    closes_at = timezone.now() + timedelta(days=99 if state == "open" else 0)
    last = phase.task.phases.create(
        slug="last", title="Last", closes_at=closes_at, feedback="none" if state == "hidden" else "full"
    )
    if state == "extended":
        last.allowances.create(team=ended.teams.get(), closes_at=timezone.now() + timedelta(days=99))
    later(40)
    later(40)
    assert (set(subjects(organizer)), kept(ended)) == ({"The erasure of personal data waits"}, WHOLE)
    assert (
        "have ended: one/slu/last." in visit(organizer).get(f"/admin/challenges/challenge/{ended.pk}/dashboard/").text
    )


@pytest.mark.parametrize("days", [None, 35, 300])
def test_moving_the_date_withdraws_the_notice(ended, later, days):
    later(16.1)
    change(ended, erase_at=days and ended.erase_at + timedelta(days=days - 30))
    later(15)
    assert kept(ended) == WHOLE


def test_a_date_in_the_past_is_asked_about_and_still_gives_notice(ended, organizer, later):
    tab = AdminForm(organizer, ended)
    page = tab.save(erase_at=timezone.now() - timedelta(days=365))
    assert "erased for good" in page.text
    tab.save(consent=page.context["consent"])
    later(0)
    later(13)
    assert kept(ended) == WHOLE
    later(1.1)
    assert kept(ended) == (["city"], 0)
