import pytest

from speechboard.core.errors import Refused
from speechboard.teams.registration import create_team, team_of
from tests.site.cast import make_challenge, scored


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
