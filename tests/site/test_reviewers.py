"""A reviewer decides system descriptions. test_leaks.py also walks every route as one."""

import pytest
from django.urls import reverse

from speechboard.core.errors import NotAllowed, Refused
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.teams.models import Mail, SystemDescription
from speechboard.teams.moderation import reset_path
from speechboard.teams.registration import create_team, membership_of
from tests.site.admin_form import AdminForm
from tests.site.cast import board_rows, change, describe, edit, make_challenge, person, scored


@pytest.fixture
def reviewer(challenge):
    challenge.reviewers.add(user := person("reviewer"))
    return user


@pytest.fixture
def description(challenge, phase, owner, visit):
    change(challenge, requires_description=True)
    describe(visit(owner))
    return SystemDescription.objects.get()


def review_path(description):
    return reverse("review", args=["cup", description.team_id, description.task_id])


def test_a_reviewer_reads_and_decides_and_has_no_admin(challenge, description, owner, stranger, visit, settings):
    settings.SENDS_MAIL = True
    edit(challenge, reviewer_emails=stranger.email)
    assert "/challenges/cup/reviews/" in Mail.objects.get(recipient=stranger.email).body
    browser = visit(stranger)
    assert "/reviews/" in browser.get(description.task.phases.get().get_absolute_url()).text
    assert (
        browser.get(reverse("description", args=[description.team_id, description.task_id])).getvalue() == b"%PDF-1.7"
    )

    tab = AdminForm(stranger, None, review_path(description))
    assert "Tell the team what to change." in tab.save(state="returned").text
    assert tab.save(note="Name the data.").status_code == 302
    assert SystemDescription.objects.get().state == "returned"
    assert "Name the data." in Mail.objects.get(recipient=owner.email).body
    assert challenge.audit_entries.first().actor == stranger.email
    assert browser.get("/admin/", follow=True).status_code == 403

    edit(challenge, reviewer_emails="")
    assert tab.save(state="accepted").status_code == 404


def test_others_get_no_review_page(description, reviewer, owner, stranger, visit):
    make_challenge("other", person("chair")).reviewers.add(stranger)
    pdf = reverse("description", args=[description.team_id, description.task_id])
    urls = [review_path(description), review_path(description).replace("cup", "other"), "/challenges/cup/reviews/"]
    assert {visit(stranger).get(url).status_code for url in [*urls, pdf]} == {404}
    assert {visit(owner).post(url, {"state": "accepted"}).status_code for url in urls} == {404}
    assert "/reviews/" not in visit(stranger).get(description.task.phases.get().get_absolute_url()).text


def test_a_decision_is_on_the_pdf_that_was_read(description, reviewer, owner, visit):
    tab = AdminForm(reviewer, None, review_path(description))
    describe(visit(owner), "%PDF-1.7 revised")
    assert "The team sent another PDF" in tab.save(state="accepted").text
    assert SystemDescription.objects.get().state == "received"


def test_a_decision_that_moves_revealed_ranks_needs_a_yes(description, phase, reviewer, organizer, owner, client):
    scored(owner, phase, "ABCD")
    reveal_now(organizer, phase)
    tab = AdminForm(reviewer, None, review_path(description))
    page = tab.save(state="returned", note="Empty.")
    assert "this can change who wins" in page.text and board_rows(client, phase)[0]["rank"] == 1
    tab.save(consent=page.context["consent"])
    assert board_rows(client, phase)[0]["rank"] is None


def test_nobody_is_both_a_reviewer_and_in_a_team(challenge, organizer, owner, reviewer):
    assert "cannot review its rivals" in AdminForm(organizer, challenge).save(reviewer_emails=owner.email).text
    with pytest.raises(Refused, match="cannot be in one of its teams"):
        create_team(reviewer, challenge, "Judges")


def test_an_organizer_elsewhere_cannot_take_over_a_reviewers_account(reviewer):
    other = make_challenge("other", chair := person("chair"))
    create_team(reviewer, other, "Readers")
    with pytest.raises(NotAllowed):
        reset_path(chair, membership_of(reviewer, other))
