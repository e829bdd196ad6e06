"""A reveal is final, and its results hold every upload that was on time."""

from datetime import timedelta

import pytest
from botocore.exceptions import EndpointConnectionError
from django.utils import timezone

from speechboard.core.errors import NotAllowed, Refused
from speechboard.core.jobs import Status, Superseded
from speechboard.core.storage import store_under
from speechboard.results.reports.notifications import announce_reveals
from speechboard.submissions.contest.reveal import publish_without_waiting, reveal_now
from speechboard.submissions.uploads import submitting
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams.models import Mail
from speechboard.teams.moderation import set_status
from speechboard.teams.registration import team_of
from speechboard.workers.runner import run_next
from tests.site.admin_form import AdminForm
from tests.site.cast import ENOUGH_TO_SPLIT, answers, change, claim, drain, edit, failed, file, make_phase, scored

HOUR = timedelta(hours=1)


@pytest.fixture
def phase(challenge):
    return make_phase(challenge, feedback="none")


@pytest.fixture
def board(phase, client):
    def look():
        found = client.get(f"/api/v1/phases/{phase.pk}/leaderboard").json()
        return found["final"], found["uploads_left"], [row["team"] for row in found["items"] if row["rank"]]

    return look


@pytest.fixture
def press(challenge, organizer, visit):
    dashboard = f"/admin/challenges/challenge/{challenge.pk}/dashboard/"
    return lambda action: visit(organizer).post(dashboard, {"action": action}, follow=True).text


def errors(form, **fields):
    page = form.save(**fields)
    return "" if page.status_code == 302 else str(page.context["errors"])


@pytest.mark.parametrize("by_clock", [False, True])
def test_results_and_their_mail_wait_for_the_queue(phase, owner, rival, organizer, board, client, settings, by_clock):
    scored(rival, phase, "AAAA")
    submit(rival, phase, answers("ABAA"))
    submit(owner, phase, answers("ABCD"))
    settings.SENDS_MAIL = True
    if by_clock:
        change(phase, reveal_at=timezone.now())
    else:
        reveal_now(organizer, phase)
    with pytest.raises(NotAllowed, match="closed"):
        submit(rival, phase, answers("ABCD"))
    assert board() == (False, 2, [])
    assert "wait for 2 uploads" in client.get(phase.get_absolute_url()).text

    while run_next("check"):
        pass
    run_next("score")
    announce_reveals()
    assert board() == (False, 1, [])
    assert not Mail.objects.filter(subject__contains="final results").exists()

    drain()
    announce_reveals()
    assert board() == (True, None, ["Team owner", "Team rival"])
    assert Mail.objects.filter(subject__contains="final results").count() == 2


def test_results_come_when_the_last_upload_is_rejected(phase, owner, organizer, board):
    submit(owner, phase, file("junk"))
    reveal_now(organizer, phase)
    assert board() == (False, 1, [])
    drain()
    assert board() == (True, None, [])


def test_results_do_not_wait_for_what_cannot_count(challenge, phase, owner, rival, organizer, board):
    submit(owner, phase, answers("A"), check_only=True)
    submit(organizer, phase, answers("A"))
    set_status(organizer, submit(rival, phase, answers("A")).team, "disqualified", "Copied.")
    reveal_now(organizer, phase)
    assert board()[0]


def test_failed_upload_holds_the_results_until_it_is_retried(phase, owner, organizer, board, press, settings):
    settings.SENDS_MAIL = True
    failed(owner, phase, "ABCD")
    assert "once the uploads that were on time are scored" in press(f"reveal {phase.pk}")
    for _ in range(2):
        announce_reveals()
    assert [mail.recipient for mail in Mail.objects.all()] == [organizer.email]
    press("retry all")
    drain()
    assert board() == (True, None, ["Team owner"])


def test_failed_upload_that_the_team_replaced_holds_nothing(phase, owner, organizer, board):
    failed(owner, phase, "ABCD")
    scored(owner, phase, "ABCD")
    reveal_now(organizer, phase)
    assert board() == (True, None, ["Team owner"])


def test_rejected_file_does_not_replace_a_failed_upload(phase, owner, organizer, board):
    failed(owner, phase, "ABCD")
    scored(owner, phase, file("junk"))
    reveal_now(organizer, phase)
    assert board() == (False, 1, [])


def test_upload_that_was_left_out_moves_the_ranking_only_by_its_own_retry(challenge, phase, owner, rival, board, press):
    scored(rival, phase, "AAAA")
    slow = submit(owner, phase, answers("ABCD"))
    running = claim("check")
    press(f"reveal {phase.pk}")
    press(f"publish {phase.pk}")
    with pytest.raises(Superseded):
        running.move(Status.QUEUED)
    press("retry all")
    drain()
    assert board() == (True, None, ["Team rival"])
    assert f'Left out: {slow}, of "Team owner"' in challenge.audit_entries.first().action

    press(f"retry {running.pk}")
    drain()
    assert board() == (True, None, ["Team owner", "Team rival"])
    assert "The results are final" in challenge.audit_entries.first().action


def test_results_wait_for_a_file_that_is_still_being_stored(phase, owner, organizer, board, monkeypatch):
    def store_during_the_reveal(*arguments):
        reveal_now(organizer, phase)
        assert board() == (False, 1, [])
        return store_under(*arguments)

    monkeypatch.setattr(submitting, "store_under", store_during_the_reveal)
    scored(owner, phase, "ABCD")
    assert board() == (True, None, ["Team owner"])


def test_results_wait_for_a_file_that_met_an_outage_of_the_storage(phase, owner, organizer, board, monkeypatch):
    def down(*arguments):
        raise EndpointConnectionError(endpoint_url="the bucket")

    last_byte = timezone.now()
    with monkeypatch.context() as outage, pytest.raises(EndpointConnectionError):
        outage.setattr(submitting, "store_under", down)
        submit(owner, phase, answers("ABCD"), received_at=last_byte)
    reveal_now(organizer, phase)
    assert board() == (False, 1, [])
    scored(owner, phase, "ABCD", received_at=last_byte)
    assert board() == (True, None, ["Team owner"])


def test_file_that_is_stored_after_the_results_is_kept_but_moves_nothing(phase, owner, organizer, board):
    last_byte = timezone.now()
    reveal_now(organizer, phase)
    assert scored(owner, phase, "ABCD", received_at=last_byte).evaluation.status == "failed"
    assert board() == (True, None, [])


def test_nothing_is_published_early_before_the_reveal(phase, organizer):
    with pytest.raises(Refused, match="not waiting"):
        publish_without_waiting(organizer, phase)


@pytest.mark.parametrize(
    "undo",
    [{"reveal_at": None}, {"reveal_at": timezone.now() + 99 * HOUR}, {"feedback": "full"}, {"counting": "latest"}],
    ids=["cleared", "put off", "feedback", "counting"],
)
def test_form_cannot_undo_a_reveal_or_change_what_counted(phase, organizer, undo):
    reveal_now(organizer, phase)
    assert "A reveal is final" in errors(AdminForm(organizer, phase), **undo)
    edit(phase, items_released=True)
    assert (phase.is_revealed, phase.state, phase.feedback) == (True, "closed", "none")


def test_phase_is_not_revealed_before_it_opens(phase, organizer, press):
    edit(phase, opens_at=timezone.now() + 2 * HOUR)
    assert "after the phase has opened" in errors(AdminForm(organizer, phase), reveal_at=timezone.now() + HOUR)
    page = press(f"reveal {phase.pk}")
    assert ("has not opened yet" in page, "Reveal now" in page) == (True, False)


def test_slip_in_the_year_reveals_nothing(phase, organizer):
    assert "This time has passed" in errors(AdminForm(organizer, phase), reveal_at=timezone.now() - 8000 * HOUR)


def test_reveal_ends_an_extension_only_when_asked_to(challenge, phase, owner, rival, organizer, board, press, settings):
    settings.SENDS_MAIL = True
    change(phase, closes_at=timezone.now() - HOUR)
    team = team_of(owner, challenge)
    team.allowances.create(phase=phase, closes_at=timezone.now() + 2 * HOUR)
    assert "Team owner" in errors(AdminForm(organizer, phase), reveal_at=timezone.now() + HOUR)
    page = press(f"reveal {phase.pk}")
    assert "would end the extension" in page
    assert "It also ends the extension of Team owner" in page
    assert not board()[0]

    assert f'value="reveal {phase.pk} {team.pk}"' in page
    later = team_of(rival, challenge).allowances.create(phase=phase, closes_at=timezone.now() + HOUR)
    assert "would end the extension" in press(f"reveal {phase.pk} {team.pk}")
    later.delete()
    press(f"reveal {phase.pk} {team.pk}")
    assert board()[0]
    assert "extension has ended" in Mail.objects.get(recipient=owner.email).subject


@pytest.mark.parametrize(("hours", "problem"), [(1, "Choose a later time"), (3, ""), (5, "Move the reveal first")])
def test_own_deadline_that_would_do_nothing_is_refused(challenge, phase, owner, organizer, hours, problem):
    now = timezone.now()
    change(phase, closes_at=now + 2 * HOUR, reveal_at=now + 4 * HOUR)
    team = team_of(owner, challenge)
    team.allowances.create(phase=phase)
    found = errors(AdminForm(organizer, team), **{"allowances-0-closes_at": now + hours * HOUR})
    assert problem in found
    assert bool(found) == bool(problem)


def test_hash_of_a_hidden_reference_comes_with_its_items(phase, owner, organizer, client, visit):
    scored(owner, phase, "ABCD")
    board = phase.get_absolute_url()
    urls = [
        board,
        f"/api/v1{board}leaderboard",
        *(f"{board}leaderboard.{kind}" for kind in ("csv", "json", "md", "tex")),
    ]

    def shown(viewer, query=""):
        return [phase.active_setup.reference_sha256[:12].encode() in viewer.get(url + query).getvalue() for url in urls]

    assert sum(shown(visit(organizer), "?view=organizer")) == 5  # the API shows what the public sees
    assert not any(shown(client) + shown(visit(owner)) + shown(visit(organizer)))
    reveal_now(organizer, phase)
    assert not any(shown(client))
    edit(phase, items_released=True)
    assert all(shown(client))


def test_hash_is_withheld_until_a_phase_with_full_feedback_opens(challenge, client):
    for slug, opens_at in (("upcoming", timezone.now() + HOUR), ("open", None)):
        url = f"/api/v1/phases/{make_phase(challenge, slug=slug, opens_at=opens_at).pk}/leaderboard"
        assert bool(client.get(url).json()["reference_sha256"]) == (slug == "open")


def test_full_feedback_beside_a_split_draws_a_warning(challenge, organizer, visit):
    split = make_phase(challenge, slug="split", reference=file(ENOUGH_TO_SPLIT), setup={"private_share": 0.5})
    for url in (f"phase/{split.pk}/change/", f"challenge/{challenge.pk}/dashboard/"):
        assert "Feedback is full" in visit(organizer).get(f"/admin/challenges/{url}").text
