"""What "final" means, who says it, and what can still move a final ranking."""

import csv
import io
import json
from datetime import timedelta

import pytest
from django.utils import timezone

from speechboard.challenges.setups import discard_setup, replace_reference
from speechboard.results.reports.notifications import announce_reveals
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.submissions.evaluations.rescoring import switch
from speechboard.teams.models import Mail, SystemDescription
from speechboard.teams.registration import team_of
from speechboard.workers.sweeper import follow_scorers
from speechboard_scoring.tasks.slu import Slu
from tests.site import cast
from tests.site.admin_form import AdminForm
from tests.site.cast import answers, board_rows, change, drain, edit, export, file, make_phase, scored

HOUR = timedelta(hours=1)
MANAGE = "/challenges/cup/team/manage"


@pytest.fixture(autouse=True)
def _mail(settings):
    settings.SENDS_MAIL = True


@pytest.fixture
def contest(phase, owner, rival):
    """The owner leads."""
    scored(owner, phase, "ABCD")
    scored(rival, phase, "ABAA")
    Mail.objects.all().delete()
    return phase


@pytest.fixture
def press(challenge, organizer, visit):
    url = f"/admin/challenges/challenge/{challenge.pk}/dashboard/"
    return lambda action: visit(organizer).post(url, {"action": action}, follow=True).text


@pytest.fixture
def is_final(challenge, phase, organizer, visit):
    """What everything says, which must be one thing."""

    def ask():
        announce_reveals()
        client, board = visit(), f"/phases/{phase.pk}"

        def text(url):
            return client.get(url).getvalue().decode("utf-8-sig")

        def says(words):
            assert ("final" in words) != ("provisional" in words), words
            return "final" in words

        table = f"/challenges/cup/results/slu-dev-{phase.pk}"
        found = {
            "api": client.get(f"/api/v1{board}/leaderboard").json()["final"],
            "organizers' api": visit(organizer).get("/api/v1/challenges/cup/scores").json()["items"][0]["final"],
            "board": "<strong>Final results" in text(f"{board}/"),
            "badge": ">Provisional<" not in text(f"{board}/"),
            "challenge": "(provisional" not in text("/challenges/cup/") and "Leading:" not in text("/challenges/cup/"),
            "overview": ">Final<" in text("/challenges/cup/results/"),
            "csv": says(next(csv.DictReader(io.StringIO(text(f"{board}/leaderboard.csv"))))["standing"]),
            "json": says(json.loads(text(f"{board}/leaderboard.json"))["standing"]),
            "scores.csv": says(export(visit(organizer), challenge, "scores.csv")[0]["standing"]),
            "mail": Mail.objects.filter(subject__contains="final results are out").exists(),
        }
        files = [f"{board}/leaderboard.md", f"{board}/leaderboard.tex", f"{board}/charts/ranking.svg"]
        found |= {
            url: says(text(url)) for url in [*files, *(f"{table}.{each}" for each in ("csv", "json", "md", "tex"))]
        }
        assert len(set(found.values())) == 1, found
        return found["api"]

    return ask


def ranks(client, phase):
    return {row["team"].removeprefix("Team "): row["rank"] for row in board_rows(client, phase)}


def describe(client, text="first"):
    cast.describe(client, f"%PDF-1.7 {text}")


def test_board_that_closes_by_its_date_is_provisional_until_it_is_made_final(
    challenge, contest, rival, visit, client, is_final, press
):
    edit(challenge, requires_description=True)
    describe(visit(rival))
    edit(contest, closes_at=timezone.now() - HOUR)
    assert not is_final()
    page = press("")
    assert "Make final" in page and "and so no rank: Team owner" in page
    press(f"reveal {contest.pk}")
    assert is_final()
    assert ranks(client, contest) == {"owner": None, "rival": 1}


@pytest.mark.parametrize("is_handed_in", [True, False])
def test_ranks_are_provisional_while_a_description_is_not_yet_due(
    challenge, contest, owner, rival, organizer, visit, client, is_final, is_handed_in
):
    edit(challenge, requires_description=True)
    edit(contest.task, description_due_at=timezone.now() + HOUR)
    describe(visit(rival))
    reveal_now(organizer, contest)
    assert not is_final()
    assert Mail.objects.filter(subject__contains="Provisional results").count() == 2
    if is_handed_in:
        describe(visit(owner))
    else:
        change(contest.task, description_due_at=timezone.now())
    assert is_final()
    assert ranks(client, contest) == ({"owner": 1, "rival": 2} if is_handed_in else {"owner": None, "rival": 1})
    assert Mail.objects.filter(subject__contains="final results are out").count() == 2


def test_description_after_final_results_counts_once_it_is_accepted(
    challenge, contest, owner, rival, organizer, visit, client
):
    edit(challenge, requires_description=True)
    describe(visit(rival))
    reveal_now(organizer, contest)
    describe(visit(owner))
    describe(visit(rival), "revised")
    assert ranks(client, contest) == {"owner": None, "rival": 1}
    assert "counts once the organizers accept it" in visit(owner).get("/challenges/cup/team/").text
    assert "Team owner" in Mail.objects.get(recipient=organizer.email).body

    review = AdminForm(organizer, SystemDescription.objects.get(team__name="Team owner"))
    assert "can change who wins" in review.save(state="accepted").text
    review.save_and_agree()
    describe(visit(owner), "revised")
    assert ranks(client, contest) == {"owner": 1, "rival": 2}


def test_description_that_is_late_for_one_phase_is_in_time_for_the_next(challenge, contest, owner, organizer, visit):
    edit(challenge, requires_description=True)
    test = make_phase(challenge, slug="test", feedback="none")
    scored(owner, test, "ABCD")
    reveal_now(organizer, contest)
    describe(visit(owner))
    reveal_now(organizer, test)
    assert (ranks(visit(), contest)["owner"], ranks(visit(), test)["owner"]) == (None, 1)


def test_team_withdraws_by_itself_before_the_reveal(contest, owner, visit, client):
    visit(owner).post(MANAGE, {"action": "withdraw"})
    assert ranks(client, contest) == {"rival": 1}


def test_withdrawal_after_the_reveal_is_a_request(challenge, contest, owner, organizer, visit, client, press):
    reveal_now(organizer, contest)
    captain, team = visit(owner), team_of(owner, challenge)
    for _click in range(2):
        assert "has asked to withdraw" in captain.post(MANAGE, {"action": "withdraw"}, follow=True).text
    assert ranks(client, contest) == {"owner": 1, "rival": 2}
    assert Mail.objects.filter(recipient=organizer.email, subject__contains="asks to withdraw").count() == 1

    captain.post(MANAGE, {"action": "stay"})
    assert "no longer asks" in press(f"withdraw {team.pk}")
    captain.post(MANAGE, {"action": "withdraw"})
    press(f"keep {team.pk}")
    assert Mail.objects.filter(recipient=owner.email, subject__contains="stays in the results").exists()
    assert ranks(client, contest) == {"owner": 1, "rival": 2}

    captain.post(MANAGE, {"action": "withdraw"})
    assert f'value="withdraw {team.pk}"' in press("")
    press(f"withdraw {team.pk}")
    assert ranks(client, contest) == {"rival": 1}


def correct(phase, content="ABAA"):
    phase.refresh_from_db()
    setup = replace_reference(phase, answers(content) if isinstance(content, str) else content)
    drain()
    setup.refresh_from_db()
    return setup


@pytest.mark.parametrize("content", ["ABAA", file("junk", "junk.csv")], ids=["valid", "rejected"])
def test_reveal_now_is_refused_while_a_correction_waits(contest, organizer, press, content):
    change(contest, feedback="none")
    assert "Close Cup / Track one / Task slu / Dev for good, and publish its results on setup 1" in press("")
    correction = correct(contest, content)
    page = press(f"reveal {contest.pk}")
    assert "as setup 2 of Cup / Track one / Task slu / Dev waits" in page and "Reveal now" not in page
    contest.refresh_from_db()
    assert contest.reveal_at is None
    discard_setup(organizer, correction)
    assert "are public and final" in press(f"reveal {contest.pk}")


def test_reveal_by_the_clock_waits_for_the_switch(contest, organizer, client, is_final, press):
    correction = correct(contest)
    edit(contest, reveal_at=timezone.now())
    assert not is_final()
    assert "wait for a correction" in client.get(contest.get_absolute_url()).text
    assert "wait for your correction" in Mail.objects.get(recipient=organizer.email).body
    assert "Switch to it or discard it first" in press(f"publish {contest.pk}")
    switch(organizer, correction)
    assert is_final()
    assert ranks(client, contest) == {"rival": 1, "owner": 2}


def test_file_that_was_still_in_a_socket_at_the_reveal_counts(contest, rival, client, monkeypatch):
    monkeypatch.setattr("speechboard.submissions.contest.reveal.GRACE", HOUR)
    change(contest, closes_at=(deadline := timezone.now()), reveal_at=deadline)
    assert "appear in a moment" in client.get(contest.get_absolute_url()).text
    scored(rival, contest, "ABCD", received_at=deadline)
    monkeypatch.setattr("speechboard.submissions.contest.reveal.GRACE", timedelta(0))
    contest.refresh_from_db()
    assert not contest.is_revealed
    announce_reveals()
    assert ranks(client, contest) == {"owner": 1, "rival": 1}


def test_reveal_waits_for_a_corrected_scorer(contest, organizer, monkeypatch):
    monkeypatch.setattr(Slu, "version", Slu.version + 1)
    reveal_now(organizer, contest)
    announce_reveals()
    contest.refresh_from_db()
    assert contest.results_wait
    follow_scorers()
    drain()
    follow_scorers()
    announce_reveals()
    contest.refresh_from_db()
    assert (contest.is_final, contest.active_setup.task_version) == (True, Slu.version)


@pytest.mark.parametrize("is_old_tab", [True, False])
def test_option_that_is_edited_while_a_correction_waits_builds_on_it(contest, organizer, is_old_tab):
    tab = AdminForm(organizer, contest)
    correction = correct(contest)
    (tab if is_old_tab else AdminForm(organizer, contest)).save(option_average="groups")
    newest = contest.setups.first()
    assert (newest.version, newest.options) == (3, {"average": "groups"})
    assert newest.reference_sha256 == correction.reference_sha256
