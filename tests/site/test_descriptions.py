from datetime import timedelta

import pytest
from django.utils import timezone

from speechboard.submissions.contest.reveal import reveal_now
from speechboard.teams.models import SystemDescription
from tests.site.admin_form import AdminForm
from tests.site.cast import board_rows, change, edit, export, file, make_phase, scored, stored_files


@pytest.fixture
def phases(challenge, phase, owner, organizer):
    change(challenge, requires_description=True)
    both = [phase, make_phase(challenge, track="two")]
    for each in both:
        change(each.task, description_due_at=timezone.now() + timedelta(days=1))
        scored(owner, each, "ABCD")
        reveal_now(organizer, each)
    return both


@pytest.fixture
def hand_in(owner, visit):
    def send(*phases, text="first"):
        form = {"action": "describe", "tasks": [each.task_id for each in phases]}
        form["pdf"] = file(f"%PDF-1.7 {text}", "paper.pdf")
        return visit(owner).post("/challenges/cup/team/manage", form, follow=True).text

    return send


def ranks(client, phases):
    return [board_rows(client, phase)[0]["rank"] for phase in phases]


def test_each_task_needs_its_own(phases, hand_in, client):
    hand_in(phases[1])
    assert ranks(client, phases) == [None, 1]


def test_returned_one_is_missing_and_may_be_replaced_after_the_deadline(phases, hand_in, owner, organizer, visit):
    hand_in(*phases)
    edit(phases[0].task, description_due_at=timezone.now() - timedelta(minutes=1))
    assert "was due on" in hand_in(phases[0], text="second")
    form = AdminForm(organizer, phases[0].task.descriptions.get())
    assert form.save(state="returned").status_code == 200
    assert "can change who wins" in form.save(note="Name your training data.").text
    form.save_and_agree()
    assert ranks(visit(), phases) == [None, 1]
    assert "Name your training data." in visit(owner).get("/challenges/cup/team/").text
    hand_in(phases[0], text="second")
    edit(phases[0].task.descriptions.get(), state="accepted")
    assert ranks(visit(), phases) == [1, 1]
    stored_files()
    links = [f"/teams/{each.team_id}/descriptions/{each.task_id}.pdf" for each in SystemDescription.objects.all()]
    assert [visit(owner).get(link).getvalue() for link in links] == [b"%PDF-1.7 second", b"%PDF-1.7 first"]


def test_acceptance_is_of_one_pdf(phases, hand_in):
    hand_in(phases[0])
    edit(SystemDescription.objects.get(), state="accepted")
    hand_in(phases[0])
    assert SystemDescription.objects.get().state == "accepted"
    hand_in(phases[0], text="second")
    assert SystemDescription.objects.get().state == "received"


def test_old_tab_accepts_no_pdf_that_came_since(phases, hand_in, organizer):
    hand_in(phases[0])
    tab = AdminForm(organizer, SystemDescription.objects.get())
    hand_in(phases[0], text="second")
    assert "sent another PDF" in tab.save(state="accepted").text
    assert SystemDescription.objects.get().state == "received"
    assert tab.save().status_code == 302
    assert SystemDescription.objects.get().state == "accepted"


def test_the_organizers_scores_rank_an_undescribed_team_until_the_reveal(challenge, phase, owner, organizer, visit):
    change(challenge, requires_description=True)
    scored(owner, phase, "ABCD")
    (row,) = visit(organizer).get("/api/v1/challenges/cup/scores").json()["items"]
    assert (row["rank"], row["role"], ranks(visit(), [phase])) == (1, "counted", [1])
    assert [row["rank"] for row in export(visit(organizer), challenge, "scores.csv")] == ["1"]
    edit(phase, reveal_at=timezone.now())
    (row,) = export(visit(organizer), challenge, "scores.csv")
    assert (row["rank"], row["role"], ranks(visit(), [phase])) == ("", "undescribed", [None])
