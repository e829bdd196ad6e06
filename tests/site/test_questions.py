"""The dates of the registration, a team's tracks, and its answers."""

import io
import zipfile
from datetime import timedelta

import lxml.html
import pytest
from django.utils import timezone

from speechboard.core.errors import NotAllowed
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams.accounts import delete_account
from speechboard.teams.models import Answer
from speechboard.teams.registration import create_team, join_team, team_of
from tests.site.admin_form import AdminForm
from tests.site.cast import answers, ask, change, edit, export, file, make_phase, person, scored, stored_files

TEAM_PAGE, MANAGE = "/challenges/cup/team/", "/challenges/cup/team/manage"
DAY = timedelta(days=1)


@pytest.fixture
def questions(challenge):
    return {
        "plan": ask(challenge, "plan", required=True),
        "sector": ask(challenge, "sector", kind="choice", choices=["Academia", "Industry"]),
        "rules": ask(challenge, "rules", kind="checkbox", required=True),
        "agreement": ask(challenge, "agreement", kind="file", required=True),
        "passport": ask(challenge, "passport", "member", "file"),
    }


def filled_in(**changes):
    given = {"plan": "=1+1 <b>", "sector": "Industry", "rules": "on", "agreement": file("signed", "协议.pdf")}
    given |= {"passport": file("personal", "me.png")} | changes
    return {"name": "Larks"} | {f"answer.{slug}": value for slug, value in given.items() if value is not None}


@pytest.fixture
def captain(challenge, questions, visit):
    user = person("captain")
    assert visit(user).post(TEAM_PAGE, filled_in()).status_code == 302
    return user


@pytest.mark.parametrize(
    ("field", "shift", "message"),
    [
        ("registration_opens_at", DAY, "Registration opens on"),
        ("registration_closes_at", -DAY, "Registration closed on"),
        ("registration_closed", None, "Registration is closed."),
    ],
)
def test_no_team_registers_outside_the_dates_but_members_join(challenge, owner, stranger, visit, field, shift, message):
    edit(challenge, **{field: timezone.now() + shift if shift else "on"})
    assert message in visit(stranger).get(TEAM_PAGE).text
    assert message in visit(stranger).post(TEAM_PAGE, {"name": "Late"}).text
    assert challenge.teams.count() == 1
    visit(stranger).post(team_of(owner, challenge).invitation_path)
    assert team_of(stranger, challenge) == team_of(owner, challenge)


def test_answers_stand_where_teams_are_approved_and_in_the_exports(challenge, captain, organizer, visit):
    admin = visit(organizer)
    assert "=1+1 &lt;b&gt;" in admin.get("/admin/teams/team/").text
    (row,) = export(admin, challenge, "teams.csv")
    given = [row[f"answer: {slug}"] for slug in ("plan", "sector", "rules", "agreement", "passport")]
    assert given == ["'=1+1 <b>", "Industry", "yes", "协议.pdf", "me.png"]
    content = admin.get(f"/admin/challenges/challenge/{challenge.pk}/export/registration-files.zip").getvalue()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert set(map(archive.read, archive.namelist())) == {b"signed", b"personal"}


@pytest.mark.parametrize("wrong", [{"plan": " "}, {"rules": None}, {"agreement": None}, {"sector": "Army"}])
def test_wrong_or_missing_answer_registers_nothing(challenge, questions, stranger, visit, wrong):
    before = stored_files()
    page = visit(stranger).post(TEAM_PAGE, filled_in(**wrong))
    assert list(page.context["form"].errors) == [f"answer.{slug}" for slug in wrong]
    assert (challenge.teams.count(), stored_files()) == (0, before)


def test_personal_answer_is_hidden_from_teammates_and_goes_with_the_account(challenge, captain, stranger, visit):
    team = team_of(captain, challenge)
    join_team(stranger, team)
    personal, shared = (Answer.objects.get(question__slug=slug) for slug in ("passport", "agreement"))
    statuses = [visit(stranger).get(f"/teams/{team.pk}/answers/{each.pk}").status_code for each in (personal, shared)]
    assert (statuses, "me.png" in visit(stranger).get(TEAM_PAGE).text) == ([404, 200], False)
    delete_account(captain)
    assert {personal.file_key, shared.file_key} & stored_files() == {shared.file_key}
    assert team.answers.count() == 4


def test_personal_answer_goes_with_the_account_of_one_who_has_left(challenge, captain, stranger, visit):
    join_team(stranger, team_of(captain, challenge))
    visit(captain).post(MANAGE, {"action": "leave"})
    delete_account(captain)
    assert not Answer.objects.filter(question__slug="passport").exists()


def test_one_who_joins_answers_the_personal_questions_alone(challenge, owner, stranger, visit):
    ask(challenge, "plan", required=True)
    ask(challenge, "country", "member", required=True)
    path = team_of(owner, challenge).invitation_path
    assert visit(stranger).post(path).status_code == 200
    assert visit(stranger).post(path, {"answer.country": "Peru"}).status_code == 302
    assert Answer.objects.get().user == stranger


def test_answers_can_be_corrected_but_not_the_file_of_an_approved_team(captain, visit):
    form = {"action": "answer"} | filled_in(plan="Other", agreement=file("forged", "new.pdf"), passport=None)
    assert "协议.pdf stays" in visit(captain).post(MANAGE, form).text
    del form["answer.agreement"]
    visit(captain).post(MANAGE, form)
    values = dict(Answer.objects.values_list("question__slug", "value"))
    assert (values["plan"], values["agreement"], values["passport"]) == ("Other", "协议.pdf", "me.png")


@pytest.mark.parametrize(
    ("changes", "is_taken"),
    [
        ({"title": "Other words"}, False),
        ({"help": "Or the opposite."}, False),
        ({"asked_of": "member"}, False),
        ({"choices": "Academia\nCompany"}, False),
        ({"choices": "State\nAcademia\nIndustry"}, True),
        ({"is_retired": "on"}, True),
    ],
)
def test_question_with_answers_keeps_its_meaning(captain, questions, organizer, changes, is_taken):
    page = AdminForm(organizer, questions["sector"]).save(**changes)
    assert (page.status_code == 302, "meaning cannot change" in page.text) == (is_taken, not is_taken)


def test_question_with_answers_cannot_be_deleted(captain, questions, organizer, visit):
    visit(organizer).post(f"/admin/challenges/question/{questions['plan'].pk}/delete/", {"post": "yes"})
    assert questions["plan"].answers.count() == 1


def test_nobody_answers_words_that_they_have_not_seen(challenge, stranger, visit):
    question, client = ask(challenge, "share", kind="checkbox"), visit(stranger)
    (asked,) = lxml.html.fromstring(client.get(TEAM_PAGE).text).xpath("//input[@name='asked']/@value")
    edit(question, title="Keep my data secret")
    page = client.post(TEAM_PAGE, {"name": "Larks", "asked": asked, "answer.share": "on"})
    assert ("The questions changed" in page.text, challenge.teams.count()) == (True, 0)


def test_answer_at_registration_cannot_be_made_public(questions, organizer):
    page = AdminForm(organizer, questions["plan"]).save(is_public="on")
    assert list(page.context["adminform"].form.errors) == ["is_public"]


@pytest.fixture
def second(challenge, phase):
    return make_phase(challenge, track="two")


def test_team_submits_only_to_its_tracks(challenge, phase, second, stranger, organizer, visit):
    form = {"name": "Larks", "asks_tracks": "True"}
    assert "at least one track" in visit(stranger).post(TEAM_PAGE, form).text
    visit(stranger).post(TEAM_PAGE, form | {"tracks": second.task.track_id})
    scored(stranger, second, "ABCD")
    with pytest.raises(NotAllowed, match='not registered for "Track one"'):
        submit(stranger, phase, answers("ABCD"))
    assert export(visit(organizer), challenge, "teams.csv")[0]["tracks"] == "two"


def test_team_stays_in_a_track_that_it_has_submitted_to(phase, second, owner, visit):
    scored(owner, phase, "ABCD")
    page = visit(owner).post(MANAGE, {"action": "tracks", "tracks": second.task.track_id}, follow=True)
    assert "so it stays in that track" in page.text


@pytest.mark.parametrize("rule", [{"registration_closed": True}, {"registration": "approval"}])
def test_only_organizers_add_a_track_once_registration_is_over(challenge, phase, second, stranger, visit, rule):
    team, both = create_team(stranger, challenge, "Larks", tracks=[phase.task.track]), list(challenge.tracks.all())
    change(challenge, **rule)
    visit(stranger).post(MANAGE, {"action": "tracks", "tracks": [each.pk for each in both]})
    edit(team, affiliation="Somewhere")
    assert list(team.tracks.all()) == both[:1]
    edit(team, chosen_tracks=[each.pk for each in both])
    assert list(team.tracks.all()) == both


def test_deleting_its_only_track_puts_a_team_in_no_other(challenge, phase, second, stranger, organizer, visit):
    create_team(stranger, challenge, "Larks", tracks=[phase.task.track])
    visit(organizer).post(f"/admin/challenges/track/{phase.task.track_id}/delete/", {"post": "yes"})
    change(challenge, registration="approval")
    assert challenge.tracks.count() == 1
    assert [visit(stranger).get(url).status_code for url in (TEAM_PAGE, f"/phases/{second.pk}/example")] == [200, 404]
    with pytest.raises(NotAllowed, match="not registered"):
        submit(stranger, second, answers("ABCD"))
