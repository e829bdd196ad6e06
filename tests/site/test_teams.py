from urllib.parse import quote

import pytest

from speechboard.core.errors import Refused
from speechboard.teams.registration import create_team, join_team, team_of
from tests.site.cast import change, edit, make_challenge, person, scored


def test_invited_colleague_shares_the_team_and_its_history(challenge, phase, owner, stranger, visit):
    team = team_of(owner, challenge)
    scored(owner, phase, "ABCD", system_name="First try")
    client = visit(stranger)
    assert client.get(team.invitation_path).status_code == 200
    assert team_of(stranger, challenge) is None
    assert "First try" in client.post(team.invitation_path, follow=True).text


def test_one_team_a_person_a_challenge(challenge, organizer, owner, rival, visit):
    assert "only one team" in visit(rival).post(team_of(owner, challenge).invitation_path).text
    with pytest.raises(Refused, match="only one team"):
        create_team(owner, challenge, "Second")
    assert create_team(owner, make_challenge("other", organizer), "Team owner").pk


@pytest.mark.parametrize("name", ["TEAM OWNER", " Team  owner", "Team\u200b owner", "Ｔeam owner"])
def test_look_alike_name_is_refused(challenge, owner, stranger, name):
    with pytest.raises(Refused, match="already registered"):
        create_team(stranger, challenge, name)


@pytest.mark.parametrize("way", ["leaving", "deleting", "deleted by the administrator"])
def test_old_invitation_takes_over_no_team_that_everyone_has_left(challenge, phase, owner, stranger, visit, way):
    team, client = scored(owner, phase, "ABCD").team, visit(owner)
    assert "You are the last member" in client.get("/challenges/cup/team/").text
    assert "You are the last member" in client.get("/accounts/delete/").text
    if way == "leaving":
        client.post("/challenges/cup/team/manage", {"action": "leave"})
    elif way == "deleting":
        client.post("/accounts/delete/", {"password": "a long password"})
    else:
        visit(person("admin", is_superuser=True)).post(f"/admin/accounts/user/{owner.pk}/delete/", {"post": "yes"})
    assert visit(stranger).post(team.invitation_path).status_code == 404
    with pytest.raises(Refused, match="Everyone has left"):
        join_team(stranger, team)

    if way == "leaving":
        client.post(client.get("/challenges/cup/team/").context["abandoned"].invitation_path)
        assert team.members.get().is_captain
    else:  # anyone can sign up with the address of a deleted account
        assert visit(person("owner")).get("/challenges/cup/team/").context["abandoned"] is None


def test_removed_member_inherits_nothing(challenge, phase, owner, stranger, visit):
    team = scored(owner, phase, "ABCD").team
    join_team(stranger, team)
    visit(owner).post("/challenges/cup/team/manage", {"action": f"remove {team.members.last().pk}"})
    team.members.delete()
    assert visit(stranger).get("/challenges/cup/team/").context["abandoned"] is None


def test_old_team_page_does_not_undo_a_rename(challenge, owner, visit):
    edit(team_of(owner, challenge), name="Polite")
    fields = {"action": "rename", "name": "Team owner", "initial-name": "Team owner", "affiliation": "A lab"}
    visit(owner).post("/challenges/cup/team/manage", fields)
    assert list(challenge.teams.values_list("name", "affiliation")) == [("Polite", "A lab")]


def test_invitation_names_its_team_before_signing_in_and_says_when_joining_is_final(challenge, phase, owner, client):
    path = team_of(owner, challenge).invitation_path
    page = client.get(path).text
    assert ("Join Team owner" in page, "Joining is final" in page, f"signup/?next={quote(path, '')}" in page) == (
        True,
        False,
        True,
    )
    scored(owner, phase, "ABCD")
    assert "Joining is final" in client.get(path).text


def test_replaced_invitation_says_so(challenge, owner, visit, client):
    path = team_of(owner, challenge).invitation_path
    visit(owner).post("/challenges/cup/team/manage", {"action": "renew"})
    page = client.get(path)
    assert (page.status_code, "no longer works" in page.text, "Team owner" in page.text) == (404, True, False)


def test_captain_renames_the_team_under_the_rules_of_registration(
    challenge, phase, owner, rival, stranger, visit, client
):
    def rename(user, name, affiliation="A lab"):
        shown = owner.memberships.get().team.affiliation
        fields = {"action": "rename", "name": name, "affiliation": affiliation, "initial-affiliation": shown}
        return visit(user).post("/challenges/cup/team/manage", fields, follow=True).text

    join_team(stranger, scored(owner, phase, "ABCD").team)
    assert "Team owner" in client.get(phase.get_absolute_url()).text
    assert "Only a captain" in rename(stranger, "Owls")
    assert "already registered" in rename(owner, "ＴＥＡＭ  rival")
    assert "required" in rename(owner, " ")
    rename(owner, "Owls")
    assert "Owls" in client.get(phase.get_absolute_url()).text
    assert 'from "Team owner" to "Owls"' in challenge.audit_entries.first().action
    change(challenge, requires_affiliation=True)
    assert "asks for each team" in rename(owner, "Owls", "")
