"""A program has seen the reference, so nothing of it may reach a team that is not to see that."""

from datetime import timedelta

import pytest
from django.utils import timezone

from speechboard.challenges.screening import why_held
from speechboard.challenges.setups import add_setup, replace_reference
from speechboard.core.errors import OverLimit
from speechboard.submissions.uploads import quota
from speechboard.submissions.uploads.submitting import require_quota, submit, submit_checked
from speechboard.teams.registration import team_of
from tests.scoring.programs import labels, needs_bubblewrap, program
from tests.site.cast import (
    change,
    data_file,
    drain,
    file,
    make_challenge,
    make_phase,
    scored,
    zipped,
)
from tests.site.program_cast import TALKATIVE, everything_shown, packed, program_phase, sent

pytestmark = needs_bubblewrap


def test_under_full_feedback_a_team_reads_all_that_the_program_said(challenge, owner, rival, visit):
    phase, team = program_phase(challenge, program(TALKATIVE)), visit(owner)
    good, refused, crashed = (scored(owner, phase, sent(more=more)) for more in ("", "stop now\n", "junk\n"))
    assert [each.evaluation.status for each in (good, refused, crashed)] == ["scored", "rejected", "rejected"]
    assert [each["message"] for each in team.get(f"/api/v1/submissions/{refused.pk}").json()["findings"]] == [
        "It was zebra."
    ]
    assert "ValueError" in team.get(crashed.get_absolute_url()).text
    assert "The first answer is okapi" in (page := team.get(good.get_absolute_url()).text)
    assert "<script>zebra" not in page

    url = f"/submissions/{good.pk}/detailed-results"
    download = team.get(url)
    assert (download["Content-Type"], download.getvalue()) == ("application/octet-stream", b"<script>zebra</script>")
    assert download["Content-Disposition"].startswith("attachment")
    assert visit(rival).get(url).status_code == 404
    assert team.get(f"/phases/{phase.pk}/example").getvalue().decode() == labels(12)
    assert quota.refusals_left(good.team, phase, timezone.now()) is None


@pytest.mark.parametrize(("feedback", "share"), [("scores", None), ("none", None), ("full", 0.5)])
def test_elsewhere_a_team_reads_only_the_organizers_fixed_text(challenge, organizer, owner, visit, feedback, share):
    setup = {"private_share": share, "options": {"refusal": "See the rules."}}
    phase, team = program_phase(challenge, program(TALKATIVE), setup, feedback=feedback), visit(owner)
    uploads = [scored(owner, phase, sent(more=more)) for more in ("", "stop now\n", "junk\n", "nan x\n")]
    uploads.append(scored(owner, phase, sent(1), check_only=True))
    assert [each.evaluation.status for each in uploads] == ["scored", "rejected", "rejected", "failed", "checked"]
    for each in uploads:
        shown = everything_shown(team, each)
        assert not any(word in shown for word in ("zebra", "okapi", "ValueError", "NaN", "detailed-results"))
        assert ("See the rules." in shown) == (each.evaluation.status == "rejected")
    assert all("zebra" in everything_shown(visit(organizer), each) for each in uploads[:2])
    urls = [
        f"/submissions/{uploads[0].pk}/detailed-results",
        f"/phases/{phase.pk}/example",
        f"/api/v1/phases/{phase.pk}/example",
    ]
    assert [team.get(url).status_code for url in urls] == [404] * 3
    assert "Download an example" not in team.get(f"/phases/{phase.pk}/submit/").text


def test_what_was_said_of_a_hidden_reference_stays_hidden_when_an_open_one_replaces_it(challenge, owner, visit):
    phase = program_phase(challenge, feedback="none")
    crashed = scored(owner, phase, sent(more="junk\n"))
    replace_reference(phase, file(labels(3), "key.txt"))
    drain()
    change(phase, feedback="full")
    assert "ValueError" not in everything_shown(visit(owner), crashed)


def test_an_example_that_a_hidden_phase_has_too_is_not_given_out(challenge, owner, visit):
    phase = program_phase(challenge)
    program_phase(challenge, slug="test", key=labels(2), feedback="none")
    assert visit(owner).get(f"/phases/{phase.pk}/example").status_code == 404


def test_refusals_cost_no_quota_and_have_a_daily_limit_which_waiting_files_count_against(
    challenge, owner, visit, monkeypatch
):
    monkeypatch.setattr(quota, "REFUSALS_A_DAY", 4)
    phase = program_phase(challenge, program(TALKATIVE), feedback="scores", daily_quota=2)
    team = team_of(owner, challenge)
    scored(owner, phase, sent(more="stop now\n"))
    scored(owner, phase, sent(more="junk\n"), check_only=True)
    scored(owner, phase, sent(more="nan x\n"))
    scored(owner, phase, file(b"PK\x03\x04", "cut.zip"))  # The program never saw this one.
    assert quota.quota_of(team, phase, timezone.now()).remaining == 2
    assert "Left today: 1." in visit(owner).get(f"/phases/{phase.pk}/submit/").text
    submit(owner, phase, sent(1))
    with pytest.raises(OverLimit, match="as many of your team's files as one day allows"):
        submit(owner, phase, sent(2), check_only=True)
    drain()
    scored(owner, phase, sent(more="stop again\n"))
    assert visit(owner).post(f"/api/v1/phases/{phase.pk}/submissions", {"file": sent(3)}).status_code == 429
    assert quota.refusals_left(team, phase, timezone.now() + timedelta(days=1)) == 4
    team.allowances.create(phase=phase, extra_submissions=1)
    assert scored(owner, phase, sent(3)).evaluation.status == "scored"


@pytest.mark.forks
def test_on_a_worker_it_sees_no_file_of_the_site_and_has_the_jobs_limits(challenge, organizer, owner, settings):
    other = make_phase(make_challenge("other", organizer), feedback="none")
    paths = [settings.MEDIA_ROOT / other.active_setup.reference_key, settings.DATA_DIR, settings.FILE_UPLOAD_TEMP_DIR]
    assert all(path.exists() for path in paths)
    change = f"""
        scores["answered"] = sum(map(os.path.exists, {list(map(str, paths))}))
        if "slow" in answers:
            import time; time.sleep(60)
    """
    phase = program_phase(challenge, program(change), feedback="scores")
    assert scored(owner, phase, sent()).evaluation.metrics["all"]["answered"] == 0
    settings.JOB_SECONDS = 2
    slow = scored(owner, phase, sent(more="slow x\n")).evaluation
    assert (slow.status, slow.was_refused) == ("failed", True)


def test_a_data_file_that_holds_the_lines_of_the_reference_is_held_back(challenge):
    key = "".join(f"u{number:03} phrase-{number * 7919 % 1000}-of-the-key\n" for number in range(40))
    program_phase(challenge, key=key, feedback="none")
    copy = data_file(challenge, zipped({"kit/labels.txt": key}), audience="teams")
    assert "hidden reference" in why_held(copy)


def test_what_was_said_before_a_private_subset_stays_hidden_under_full_feedback(challenge, owner, visit):
    phase = program_phase(challenge, feedback="scores")
    crashed = scored(owner, phase, sent(more="junk\n"))
    add_setup(phase, None, {}, 0.5)
    drain()
    change(phase, feedback="full")
    assert phase.active_setup.has_split and "ValueError" not in everything_shown(visit(owner), crashed)


def test_an_example_that_came_with_another_reference_is_given_out_only_once_it_is_uploaded_again(challenge):
    phase = program_phase(challenge)
    shared = [phase.shares_example]
    for files in ({"reference": file(labels(3), "key.txt")}, {"reference": None, "example": sent(12)}):
        add_setup(phase, options={}, **files)
        drain()
        phase.refresh_from_db()
        shared.append(phase.shares_example)
    assert shared == [True, False, True]


def test_a_file_that_passed_its_check_can_be_submitted_after_the_last_refusal(challenge, owner, monkeypatch):
    monkeypatch.setattr(quota, "REFUSALS_A_DAY", 1)
    phase = program_phase(challenge, feedback="none")
    checked = scored(owner, phase, sent(), check_only=True)
    scored(owner, phase, sent(more="junk\n"))
    with pytest.raises(OverLimit):
        require_quota(owner, phase, 1, timezone.now())
    assert submit_checked(owner, checked).evaluation.status == "received"


def test_data_is_confirmed_by_hand_in_the_programs_own_challenge_and_goes_on_in_others(challenge, organizer):
    other = make_challenge("other", organizer)
    elsewhere = data_file(other, file("Read me first.", "notes.txt"), audience="teams", uploaded_by=organizer)
    program_phase(challenge, setup={"program": packed(program("# Not yet approved."))}, feedback="none")
    own = data_file(challenge, file("Read me first.", "notes.txt"), audience="teams")
    elsewhere.refresh_from_db()
    assert ("could not be compared" in why_held(own), why_held(elsewhere)) == (True, "")
