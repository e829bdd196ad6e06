from datetime import timedelta

import pytest
from django.utils import timezone

from speechboard.submissions.contest.reveal import reveal_now
from speechboard.teams.mailings import chosen_teams
from speechboard.teams.models import SystemDescription
from tests.site.admin_form import AdminForm
from tests.site.cast import board_rows, change, edit, export, file, make_phase, member, scored, stored_files
from tests.site.tab import Tab

TEAM_PAGE = "/challenges/cup/team/"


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


@pytest.fixture
def tasks(challenge, phase):
    change(challenge, requires_description=True)
    return [phase.task, make_phase(challenge, track="two").task]


def upload(tab, name, place=0, **typed):
    return tab.press("Upload the description", {"pdf": file(f"%PDF-1.7 {name}", name)} | typed, place=place)


def stored():
    return dict(SystemDescription.objects.values_list("task", "file_name"))


def test_revision_goes_to_the_task_that_it_revises(tasks, owner, visit):
    tab = upload(Tab(visit(owner), TEAM_PAGE), "第一版.pdf", tasks=[tasks[1].pk])
    assert "stored for Track two / Task slu." in tab.text
    assert "第一版.pdf" in tab.text and tab.page.xpath("//li[@class='paper']//time")
    upload(tab, "second.pdf")
    assert stored() == {tasks[1].pk: "second.pdf"}
    assert "same PDF as before" in upload(tab, "second.pdf").text
    upload(tab, "other.pdf", place=1)
    assert stored() == {tasks[0].pk: "other.pdf", tasks[1].pk: "second.pdf"}


def test_revision_of_a_shared_pdf_goes_where_it_was_returned(tasks, owner, visit):
    upload(Tab(visit(owner), TEAM_PAGE), "first.pdf")
    change(tasks[1].descriptions.get(), state="returned")
    upload(Tab(visit(owner), TEAM_PAGE), "second.pdf")
    assert stored() == {tasks[0].pk: "first.pdf", tasks[1].pk: "second.pdf"}


def test_refused_file_leaves_the_ticks_as_they_were(tasks, owner, visit):
    tab = upload(Tab(visit(owner), TEAM_PAGE), "", pdf=file("text", "a.docx"), tasks=[tasks[1].pk])
    assert "Choose a PDF file" in tab.text
    upload(tab, "first.pdf")
    assert stored() == {tasks[1].pk: "first.pdf"}


def test_older_page_replaces_no_pdf_that_it_has_not_shown(tasks, owner, visit):
    old_tab = Tab(visit(owner), TEAM_PAGE)
    upload(Tab(visit(owner), TEAM_PAGE), "first.pdf")
    files = stored_files()
    assert "first.pdf was handed in for" in upload(old_tab, "second.pdf").text
    assert (set(stored().values()), stored_files()) == ({"first.pdf"}, files)
    upload(old_tab, "second.pdf")
    assert set(stored().values()) == {"second.pdf"}


def test_team_takes_back_only_the_pdf_that_it_saw(challenge, tasks, owner, visit):
    before = stored_files()
    tab, old_tab = upload(Tab(visit(owner), TEAM_PAGE), "first.pdf"), Tab(visit(owner), TEAM_PAGE)
    upload(tab, "second.pdf")
    assert "Nothing was taken back" in old_tab.press("Take back").text
    tab.press("Take back")
    assert (stored(), len(stored_files() - before)) == ({tasks[1].pk: "second.pdf"}, 1)
    assert "Took back" in challenge.audit_entries.first().action
    tab.press("Take back")
    assert (stored(), stored_files()) == ({}, before)


@pytest.mark.parametrize("since", ["was due already", "would change revealed results", "no longer taking part"])
def test_description_cannot_be_taken_back_once_it_is_fixed(phase, tasks, owner, organizer, visit, since):
    team = scored(owner, phase, "ABCD").team
    tab = upload(Tab(visit(owner), TEAM_PAGE), "first.pdf", tasks=[phase.task_id])
    if "due" in since:
        change(phase.task, description_due_at=timezone.now())
    elif "revealed" in since:
        reveal_now(organizer, phase)
    else:
        change(team, status="withdrawn")
    assert since in tab.press("Take back").text
    assert ("Take back" in tab.text, stored()) == (False, {phase.task_id: "first.pdf"})


def test_team_that_came_for_the_benchmark_lacks_no_description(challenge, phase, owner, organizer, visit):
    change(challenge, requires_description=True)
    change(phase, is_benchmark=True)
    development = make_phase(challenge, slug="practice")
    team = scored(owner, phase, "ABCD").team
    reveal_now(organizer, phase)
    phase.refresh_from_db()
    late = member("late", challenge)
    assert "Missing" not in visit(late).get(TEAM_PAGE).text
    for each in (phase, development):
        scored(late, each, "ABCD")
    assert ["Missing" in visit(user).get(TEAM_PAGE).text for user in (owner, late)] == [True, False]
    assert chosen_teams(challenge, "without_description", None, with_waiting=False) == [team]
