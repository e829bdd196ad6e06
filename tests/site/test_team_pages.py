"""A team's pages say only what is true of it, offer only what it may do, and keep what was typed."""

from datetime import timedelta

import lxml.html
import pytest
from django.urls import reverse
from django.utils import timezone

from speechboard.challenges.terms import set_terms
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams import management
from speechboard.teams.models import Acceptance, Answer, Mail
from speechboard.teams.registration import create_team, join_team, membership_of, team_of
from speechboard.teams.tracks import tracks_of
from tests.site.admin_form import AdminForm
from tests.site.cast import answers, ask, change, edit, export, file, make_phase, person, scored
from tests.site.tab import Tab

TEAM_PAGE = "/challenges/cup/team/"


@pytest.fixture
def team(challenge, owner):
    return team_of(owner, challenge)


@pytest.mark.parametrize("had_terms", [True, False])
@pytest.mark.parametrize("button", ["Create the team", "Join the team"])
def test_terms_that_change_under_an_open_form_are_shown_and_can_be_accepted(
    challenge, team, stranger, visit, button, had_terms
):
    ask(challenge, "country", "member")
    set_terms(challenge, "Be fair." if had_terms else "")
    tab = Tab(visit(stranger), team.invitation_path if "Join" in button else TEAM_PAGE)
    set_terms(challenge, "Be very fair.")
    tab.press(button, {"name": "Larks", "answer.country": "Peru", "accept": "on"})
    assert "Be very fair." in tab.text and "may have changed" in tab.text
    tab.press(button)  # The old tick is gone.
    assert team_of(stranger, challenge) is None
    tab.press(button, {"accept": "on"})
    assert (Acceptance.objects.get().terms.text, Answer.objects.get().value) == ("Be very fair.", "Peru")


def test_terms_that_change_twice_can_be_accepted_on_the_teams_page(challenge, owner, visit):
    set_terms(challenge, "Be fair.")
    tab = Tab(visit(owner), TEAM_PAGE)
    set_terms(challenge, "Be very fair.")
    tab.press("Accept", {"accept": "on"})
    assert not Acceptance.objects.exists()
    tab.press("Accept", {"accept": "on"})
    assert Acceptance.objects.get().terms.version == 2


def test_refused_answers_come_back_as_they_were_typed(challenge, owner, visit):
    ask(challenge, "plan")
    ask(challenge, "form", kind="file")
    tab = Tab(visit(owner), TEAM_PAGE)
    tab.press("Save the answers", {"answer.plan": "A long plan", "answer.form": file(b"", "empty.pdf")})
    assert "Choose them again" in tab.text and not Answer.objects.exists()
    assert tab.page.xpath("//details[@open]//textarea")
    tab.press("Save the answers")
    assert Answer.objects.get().value == "A long plan"


def test_refused_names_come_back_on_a_page_that_still_works(challenge, team, owner, rival, visit):
    set_terms(challenge, "Be fair.")
    tab = Tab(visit(owner), TEAM_PAGE)
    tab.press("Save", {"name": "Team rival", "affiliation": "A lab"})
    assert "already registered" in tab.text and "may have changed" not in tab.text
    assert tab.client.get(tab.url).url == TEAM_PAGE
    tab.press("Save", {"name": "Owls"})
    team.refresh_from_db()
    assert (team.name, team.affiliation) == ("Owls", "A lab")


def test_answer_keeps_its_lines(challenge, owner, organizer, visit):
    ask(challenge, "plan")
    tab = Tab(visit(owner), TEAM_PAGE)
    tab.press("Save the answers", {"answer.plan": "One <b>\r\n\r\n  two "})
    assert export(visit(organizer), challenge, "teams.csv")[0]["answer: plan"] == "One <b>\n\n  two"
    for page in (tab.html, visit(organizer).get("/admin/teams/team/").text):
        assert "One &lt;b&gt;<br><br>  two" in page
    tab.press("Save the answers", {"answer.plan": "a\r\n" * 999 + "ab"})  # A browser counts 2,000 characters.
    assert len(Answer.objects.get().value) == 2000


@pytest.mark.parametrize(("status", "kept"), [("approved", "old.pdf"), ("pending", "new.pdf")])
def test_returning_member_is_asked_only_for_a_file_that_will_be_kept(challenge, team, stranger, visit, status, kept):
    ask(challenge, "signed", "member", "file", required=True)
    ask(challenge, "country", "member")
    change(team, status="pending")
    join_team(stranger, team, answers={"signed": file("old", "old.pdf"), "country": "Peru"})
    management.leave(membership_of(stranger, challenge))
    tab = Tab(visit(stranger), team.invitation_path)
    change(team, status=status)
    tab.press("Join the team", {"answer.signed": file("new", "new.pdf")})
    if status == "approved":
        assert "old.pdf, stays" in tab.text and not tab.page.xpath("//input[@type='file']")
        tab.press("Join the team")
    assert team_of(stranger, challenge) == team
    assert list(Answer.objects.values_list("value", flat=True)) == [kept, "Peru"]


def test_form_of_a_former_member_or_of_a_second_team_says_that_nothing_was_done(challenge, team, stranger, visit):
    registration = Tab(visit(stranger), TEAM_PAGE)
    join_team(stranger, team)
    assert "no other was registered" in registration.press("Create the team", {"name": "Larks"}).text
    set_terms(challenge, "Be fair.")
    tabs = {button: Tab(visit(stranger), TEAM_PAGE) for button in ("Leave the team", "Accept")}
    management.leave(membership_of(stranger, challenge))
    for button, tab in tabs.items():
        assert "nothing was changed" in tab.press(button).text


def test_old_page_deletes_no_team_without_saying_so(challenge, team, owner, stranger, visit):
    join_team(stranger, team)
    tab = Tab(visit(owner), TEAM_PAGE)
    management.leave(membership_of(stranger, challenge))
    assert "you are the last member" in tab.press("Leave the team").text
    assert "the team is deleted" in tab.html
    tab.press("Leave the team")
    assert not challenge.teams.exists()


def test_every_act_that_a_team_cannot_undo_asks_first(challenge, team, owner, stranger, visit):
    join_team(stranger, team)
    buttons = Tab(visit(owner), TEAM_PAGE).page.xpath("//button[@name='action']")
    asks = {each.get("value").split()[0]: bool(each.get("data-confirm")) for each in buttons}
    assert asks == dict.fromkeys(["promote", "remove", "leave", "withdraw", "renew"], True) | {"rename": False}


@pytest.mark.parametrize("status", ["pending", "declined", "withdrawn", "disqualified"])
def test_team_that_is_not_approved_is_promised_nothing(challenge, phase, team, owner, visit, status):
    make_phase(challenge, track="two")
    submission, checked = scored(owner, phase, "ABCD"), scored(owner, phase, "ABCA", check_only=True)
    change(challenge, registration="approval", requires_description=True)
    change(phase, participants_only=True)
    set_terms(challenge, "Be fair.")
    edit(team, status=status, reason="Read <this>.")
    urls = [TEAM_PAGE, "/challenges/cup/", "/accounts/delete/", phase.get_absolute_url(), f"/phases/{phase.pk}/submit/"]
    urls += [submission.get_absolute_url(), checked.get_absolute_url()]
    client = visit(owner)
    pages = [client.get(url).text for url in urls]
    assert "Read &lt;this&gt;." in pages[0] and team.get_status_display() in pages[1]

    false = ["stay on the boards", "was approved", ">Counts<", "This one counts", "Make primary", "file for scoring"]
    only_while_waiting = ["link can join", "invite a colleague", "Missing", "Save the tracks", "it still needs"]
    only_while_waiting.append("The terms have changed")
    said = [words for words in false + only_while_waiting if words in "".join(pages)]
    assert said == (only_while_waiting if status == "pending" else [])


def test_new_status_comes_without_the_reason_of_the_old_one(challenge, phase, team, owner, organizer, visit, settings):
    settings.SENDS_MAIL = True
    edit(team, status="disqualified", reason="Copied.")
    edit(team, status="approved")
    assert ["Copied." in mail.body for mail in Mail.objects.order_by("id")] == [True, False]
    edit(team, status="pending", reason="Sign the form.")
    assert "Tell the team why" in AdminForm(organizer, team).save(status="disqualified").text
    assert "Sign the form." not in Tab(visit(owner), TEAM_PAGE).press("Withdraw from the challenge").text

    Mail.objects.all().delete()
    change(phase, closes_at=timezone.now() + timedelta(days=1))
    grant = {"allowances-TOTAL_FORMS": 1, "allowances-0-phase": phase.pk, "allowances-0-extra_submissions": 2}
    edit(team, **grant)
    assert (team.allowances.count(), Mail.objects.count()) == (1, 0)


@pytest.mark.parametrize(
    ("obstacle", "words", "bars_registering"),
    [
        ("full", "This team is full", False),
        ("withdrawn", "no longer taking part", False),
        ("removed", "cannot change teams", True),
        ("reviewer", "You review", True),
        ("domain", "uni.example", True),
        ("in a team", "only one team", False),
    ],
)
def test_form_that_could_only_refuse_gives_way_to_its_reason(
    challenge, phase, team, owner, stranger, visit, obstacle, words, bars_registering
):
    if obstacle == "full":
        change(challenge, max_team_size=1)
        assert team.invitation not in visit(owner).get(TEAM_PAGE).text
    elif obstacle == "withdrawn":
        management.withdraw(membership_of(owner, challenge))
    elif obstacle == "reviewer":
        challenge.reviewers.add(stranger)
    elif obstacle == "domain":
        change(challenge, registration="domain", email_domains="uni.example")
    elif obstacle == "in a team":
        create_team(stranger, challenge, "Larks")
    else:
        join_team(stranger, create_team(captain := person("captain"), challenge, "Larks"))
        scored(captain, phase, "ABCD")
        management.remove_member(membership_of(captain, challenge), membership_of(stranger, challenge).pk)

    pages = [visit(stranger).get(url) for url in [team.invitation_path, *[TEAM_PAGE] * bars_registering]]
    pages += [visit().get(team.invitation_path)] if obstacle in ("full", "withdrawn") else []
    for page in pages:
        (main,) = lxml.html.fromstring(page.text).xpath("//main")
        assert (words in main.text_content(), main.xpath(".//form")) == (True, [])


def test_registration_that_closes_under_an_open_form_keeps_what_was_typed(challenge, stranger, visit):
    tab = Tab(visit(stranger), TEAM_PAGE)
    change(challenge, registration_closed=True)
    assert tab.press("Create the team", {"name": "Larks"}).text.count("Registration is closed.") == 1
    change(challenge, registration_closed=False)
    tab.press("Create the team")
    assert team_of(stranger, challenge).name == "Larks"


@pytest.mark.parametrize(
    ("button", "field"),
    [("Save", "affiliation"), ("Save the answers", "answer.country"), ("Save the tracks", "tracks")],
)
def test_second_edit_of_a_field_is_told_of_the_first(challenge, phase, team, owner, visit, button, field):
    def stored():
        team.refresh_from_db()
        answers = {f"answer.{each.question.slug}": each.value for each in team.answers.all()}
        return ({"affiliation": team.affiliation, "tracks": [each.pk for each in tracks_of(team)]} | answers)[field]

    ask(challenge, "country")
    other = challenge.tracks.create(slug="two", title="Two")
    first, second = ([phase.task.track_id], [other.pk]) if field == "tracks" else ("Peru", "Chile")
    tab, untouched_tab = Tab(visit(owner), TEAM_PAGE), Tab(visit(owner), TEAM_PAGE)
    Tab(visit(owner), TEAM_PAGE).press(button, {field: first})
    untouched_tab.press(button)
    assert "This changed after you opened the page" in tab.press(button, {field: second}).text
    assert stored() == first
    assert f"is now “{'Track one' if field == 'tracks' else first}”" in tab.text
    tab.press(button)
    assert stored() == second


def test_refused_form_polls_the_teams_page(phase, owner, visit):
    submit(owner, phase, answers("ABCD"))
    tab = Tab(visit(owner), TEAM_PAGE).press("Save", {"name": " "})
    assert (tab.url != TEAM_PAGE, tab.page.xpath("//@hx-get")) == (True, [TEAM_PAGE])


def test_save_that_was_lost_to_a_sign_in_says_so(phase, owner, visit):
    for url in (f"{TEAM_PAGE}manage", reverse("describe_submission", args=[scored(owner, phase, "ABCD").pk])):
        assert "Nothing was saved" in Tab(visit(owner), url).text


def test_no_page_invites_a_withdrawn_team_to_submit(challenge, phase, team, owner, rival, visit):
    def offers(user):
        return [f'href="/phases/{phase.pk}/submit/"' in visit(user).get(url).text for url in pages]

    pages = challenge.get_absolute_url(), phase.get_absolute_url()
    management.withdraw(membership_of(owner, challenge))
    assert (offers(None), offers(rival), offers(owner)) == ([True, True], [True, True], [False, False])


def test_former_member_is_not_sent_to_register(challenge, phase, team, owner, stranger, visit):
    join_team(stranger, team)
    scored(owner, phase, "ABCD")
    management.leave(membership_of(stranger, challenge))
    page = Tab(visit(stranger), f"/phases/{phase.pk}/submit/").text
    assert ("you cannot change teams" in page, "Register a team" in page, "join a team" in page) == (True, False, False)
