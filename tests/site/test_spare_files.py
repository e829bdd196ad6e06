from datetime import timedelta

import pytest
from django.utils import timezone

from speechboard.core.errors import Refused
from speechboard.results.organizer.dashboard import space_of
from speechboard.submissions.contest.choices import cancel
from speechboard.submissions.models import Submission
from speechboard.submissions.uploads.spare_files import remove_spare_files
from speechboard.submissions.uploads.submitting import submit, submit_checked
from tests.site.cast import answers, change, drain, failed, file, scored, stored_files


def kept_after_sweep(uploads):
    remove_spare_files()
    files = stored_files()
    return [name for name, submission in uploads.items() if submission.file_key in files]


def let_days_pass(days):
    Submission.objects.update(kept_since=timezone.now() - timedelta(days=days))


def test_only_files_that_no_result_rests_on_go_and_only_after_a_week(owner, phase):
    uploads = {
        "scored": scored(owner, phase, "ABCD"),
        "checked": scored(owner, phase, "AAAA", check_only=True),
        "checked, then scored": scored(owner, phase, "BBBB", check_only=True),
        "rejected": scored(owner, phase, file("nonsense")),
    }
    submit_checked(owner, uploads["checked, then scored"])
    drain()
    uploads["failed"] = failed(owner, phase, "CCCC")
    cancel(uploads.setdefault("cancelled", submit(owner, phase, answers("DDDD"))))
    uploads["waiting"] = submit(owner, phase, answers("ABAB"), check_only=True)
    let_days_pass(6.9)
    assert kept_after_sweep(uploads) == list(uploads)
    let_days_pass(7.1)
    assert kept_after_sweep(uploads) == ["scored", "checked, then scored", "failed", "waiting"]


def test_team_keeps_only_its_newest_16_gib(owner, rival, phase):
    uploads = {
        name: scored(user, phase, "ABCD", check_only=True)
        for name, user in {"rival's": rival, "first": owner, "second": owner, "third": owner}.items()
    }
    Submission.objects.update(size=8 << 30)
    assert kept_after_sweep(uploads) == ["rival's", "second", "third"]


def test_removed_file_keeps_its_receipt_and_cannot_be_submitted_from_a_stale_tab(owner, phase, visit):
    checked, client = scored(owner, phase, "ABCD", check_only=True), visit(owner)
    assert "so it is removed by" in client.get(checked.get_absolute_url()).text
    let_days_pass(8)
    remove_spare_files()
    page = client.get(checked.get_absolute_url()).text
    assert (checked.sha256 in page, "has been removed" in page, "for scoring" in page) == (True, True, False)
    assert client.get(f"/submissions/{checked.pk}/file").status_code == 404
    with pytest.raises(Refused, match="no longer kept"):
        submit_checked(owner, checked)


def test_dashboard_counts_each_file_once(challenge, organizer, owner, phase, visit):
    checked = scored(owner, phase, "ABCD", check_only=True)
    change(checked, size=3 << 30)
    submit_checked(owner, checked)
    change(scored(owner, phase, "AAAA", check_only=True), size=5 << 20)
    assert (space_of(challenge).needed, space_of(challenge).spare) == (3 << 30, 5 << 20)
    assert "3 GiB" in visit(organizer).get(f"/admin/challenges/challenge/{challenge.pk}/dashboard/").text
