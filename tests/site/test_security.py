import subprocess

from speechboard.accounts.models import ApiToken, User
from speechboard.teams.registration import join_team, membership_of, team_of
from tests.live.server import SPEECHBOARD, environment
from tests.site.cast import scored


def test_deployment_check_is_clean_behind_https(tmp_path):
    command = [*SPEECHBOARD, "manage", "--data-dir", tmp_path, "check", "--deploy", "--fail-level=WARNING"]
    subprocess.run(command, env=environment(SPEECHBOARD_URL="https://challenge.example.org"), check=True)


def test_pages_allow_no_inline_or_foreign_code(challenge, organizer, visit):
    for url in ("/", "/admin/", "/accounts/tokens/"):
        policy = visit(organizer).get(url)["Content-Security-Policy"]
        assert policy.startswith("default-src 'self';")
        assert "unsafe" not in policy


def test_deleted_account_is_gone_and_its_team_keeps_its_work(challenge, phase, owner, stranger, visit):
    submission = scored(owner, phase, "ABCD")
    join_team(stranger, team_of(owner, challenge))
    client = visit(owner)
    assert "not your password" in client.post("/accounts/delete/", {"password": "a guess"}).text
    client.post("/accounts/delete/", {"password": "a long password"})
    assert not User.objects.filter(email=owner.email).exists()
    assert not ApiToken.objects.exists()
    assert membership_of(stranger, challenge).is_captain
    assert visit(stranger).get(submission.get_absolute_url()).status_code == 200


def test_only_organizer_cannot_vanish(challenge, organizer, visit):
    assert "only organizer" in visit(organizer).post("/accounts/delete/", {"password": "a long password"}).text
