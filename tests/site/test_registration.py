import re

import pytest
from allauth.account.models import EmailAddress
from django.utils import timezone

from speechboard.challenges.terms import set_terms
from speechboard.core.errors import NotAllowed, Refused
from speechboard.results.reports.notifications import announce_reveals
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams import management
from speechboard.teams.accounts import delete_account
from speechboard.teams.models import Acceptance, Team
from speechboard.teams.moderation import set_status
from speechboard.teams.outbox import send_due_mail
from speechboard.teams.registration import create_team, join_team, membership_of, team_of
from tests.site.cast import answers, change, edit, file, make_challenge, member, person, scored


def test_waiting_teams_get_data_and_uploads_once_approved_in_bulk(challenge, phase, organizer, visit):
    change(challenge, registration="approval")
    challenge.pages.create(slug="data", title="Data", body="link", teams_only=True)
    users = [member(name, challenge) for name in "ab"]
    guarded = ["/challenges/cup/pages/data/", f"/api/v1/phases/{phase.pk}/example"]
    assert [visit(users[0]).get(url).status_code for url in guarded] == [404, 404]
    assert visit(users[0]).post(f"/api/v1/phases/{phase.pk}/submissions", {"file": answers("A")}).status_code == 403

    selected = list(Team.objects.values_list("pk", flat=True))
    visit(organizer).post("/admin/teams/team/", {"action": "approve", "_selected_action": selected})
    assert [visit(users[1]).get(url).status_code for url in guarded] == [200, 200]


@pytest.mark.parametrize(
    ("host", "confirmed", "status"),
    [("lab.uni.example", True, "approved"), ("uni.example", False, "pending"), ("notuni.example", True, None)],
)
def test_domain_admits_only_a_confirmed_address(challenge, stranger, host, confirmed, status):
    change(challenge, registration="domain", email_domains="@Uni.example, other.example")
    change(stranger, email=f"someone@{host}")
    EmailAddress.objects.create(user=stranger, email=stranger.email, verified=confirmed)
    if status:
        assert create_team(stranger, challenge, "T").status == status
    else:
        with pytest.raises(Refused, match=r"uni\.example, other\.example"):
            create_team(stranger, challenge, "T")


def test_full_team_takes_nobody_and_affiliation_can_be_required(challenge, owner, stranger):
    change(challenge, max_team_size=1, requires_affiliation=True)
    with pytest.raises(Refused, match="full"):
        join_team(stranger, team_of(owner, challenge))
    with pytest.raises(Refused, match="affiliation"):
        create_team(stranger, challenge, "T")


def test_changed_terms_must_be_accepted_again(challenge, phase, stranger, visit):
    set_terms(challenge, "Be fair.")
    client, url = visit(stranger), "/challenges/cup/team/"
    assert client.post(url, {"name": "T", "version": 1}).status_code == 200
    client.post(url, {"name": "T", "version": 1, "accept": "on"})
    set_terms(challenge, "Be fair.\r\n")
    submit(stranger, phase, answers("A"))

    set_terms(challenge, "Be very fair.")
    with pytest.raises(NotAllowed, match="terms have changed"):
        submit(stranger, phase, answers("B"))
    assert "may have changed" in client.post(url, {"version": 1, "accept": "on"}).text
    client.post(url, {"version": 2, "accept": "on"})
    submit(stranger, phase, answers("B"))
    assert list(Acceptance.objects.values_list("terms__text", flat=True)) == ["Be very fair.", "Be fair."]


def test_changing_teams_cannot_buy_quota(challenge, phase, owner, rival, stranger):
    team = team_of(owner, challenge)
    join_team(stranger, team)
    management.leave(membership_of(stranger, challenge))
    scored(owner, phase, "ABCD")
    create_team(stranger, challenge, "Left in time")

    management.leave(membership_of(owner, challenge))
    for move in (lambda: create_team(owner, challenge, "Fresh"), lambda: join_team(owner, team_of(rival, challenge))):
        with pytest.raises(Refused, match="cannot change teams"):
            move()
    join_team(owner, team)
    assert membership_of(owner, challenge).is_captain


def test_only_a_captain_removes_a_member_and_the_old_link_dies(challenge, owner, stranger, visit):
    team, url = team_of(owner, challenge), "/challenges/cup/team/manage"
    join_team(stranger, team)
    visit(stranger).post(url, {"action": f"remove {membership_of(owner, challenge).pk}"})
    assert team.members.count() == 2
    visit(owner).post(url, {"action": f"remove {membership_of(stranger, challenge).pk}"})
    assert team.members.count() == 1
    assert visit(stranger).post(team.invitation_path).status_code == 404


def test_anonymous_names_hold_in_pages_exports_and_the_api(challenge, phase, owner, rival, organizer, visit):
    edit(challenge, anonymous=True)
    team = team_of(owner, challenge)
    change(team, affiliation="Telltale University")
    scored(owner, phase, "ABCD", system_name="Telltale system")
    board = f"/phases/{phase.pk}/"
    for viewer in (None, rival, organizer):
        for url in (board, f"{board}leaderboard.csv", f"/api/v1{board}leaderboard", "/challenges/cup/results/"):
            text = visit(viewer).get(url).getvalue().decode()
            assert team.alias in text
            assert not re.search("Team owner|Telltale", text)


def test_reset_link_works_unless_the_account_reaches_further(challenge, organizer, owner, visit, client):
    url = f"/admin/teams/team/members/{membership_of(owner, challenge).pk}/reset/"
    form = client.get(visit(organizer).post(url).context["link"])
    client.post(form.url, {"password1": "quite another one", "password2": "quite another one"})
    owner.refresh_from_db()
    assert owner.check_password("quite another one")

    create_team(owner, make_challenge("elsewhere", person("other")), "Abroad")
    assert "link" not in visit(organizer).post(url).context


def test_teams_hear_of_approval_results_and_news_but_of_no_score(
    challenge, phase, owner, organizer, visit, settings, mailoutbox
):
    settings.SENDS_MAIL = True
    set_status(organizer, team_of(owner, challenge), "approved")
    scored(owner, phase, "ABCA", system_name="Mine")
    visit(organizer).post(
        "/admin/challenges/announcement/add/", {"challenge": challenge.pk, "title": "Data fixed", "body": "x"}
    )
    edit(phase, reveal_at=timezone.now())
    for _ in range(2):
        announce_reveals()
        send_due_mail()
    assert [mail.to for mail in mailoutbox] == [[owner.email]] * 4
    for mail, words in zip(mailoutbox, ["approved", "was scored", "Data fixed", "final results"], strict=True):
        assert words in mail.subject
        assert not re.search(r"0\.75|75\.0", mail.body)


def test_deleting_the_account_buys_no_quota(challenge, phase, owner, organizer, visit):
    team = scored(owner, phase, "ABCD").team
    delete_account(owner)
    with pytest.raises(Refused, match="cannot change teams"):
        create_team(person("owner"), challenge, "Fresh start")
    assert "A deleted account" in visit(organizer).get(f"/admin/teams/team/{team.pk}/change/").text


def test_rejected_upload_does_not_bind_to_a_team(challenge, phase, owner):
    scored(owner, phase, file("not answers"))
    management.leave(membership_of(owner, challenge))
    assert create_team(owner, challenge, "Second try").is_approved
