import re
from datetime import UTC, datetime, timedelta

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard.core.errors import NotAllowed
from speechboard.core.zones import day_around, zone_named, zone_names
from speechboard.submissions.uploads.quota import quota_of
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams.registration import team_of
from tests.site.admin_form import AdminForm
from tests.site.cast import answers, change, edit, scored

TOKYO_DEADLINE = datetime(2030, 3, 14, 14, 59, tzinfo=UTC)


@pytest.mark.parametrize(
    ("zone", "clock", "expected"),
    [
        ("UTC", "23:59", "2030-03-14T23:59Z"),
        ("Asia/Tokyo", "23:59", "2030-03-14T14:59Z"),
        ("AoE", "23:59", "2030-03-15T11:59Z"),
        ("UTC", "23:59+09:00", "2030-03-14T14:59Z"),
        ("Asia/Tokyo", "23:59:00 −12:00", "2030-03-15T11:59Z"),
        ("Asia/Tokyo", "23:59Z", "2030-03-14T23:59Z"),
    ],
)
def test_deadline_is_typed_in_the_zone_of_its_challenge_or_with_an_offset(phase, zone, clock, expected):
    edit(phase.challenge, time_zone=zone)
    edit(phase, closes_at_0="2030-03-14", closes_at_1=clock)
    assert phase.closes_at == datetime.fromisoformat(expected)


@pytest.mark.parametrize("day", ["2030-03-31", "2030-10-27"])
def test_time_at_a_change_of_the_clocks_needs_its_offset(phase, organizer, day):
    edit(phase.challenge, time_zone="Europe/Berlin")
    form = AdminForm(organizer, phase)
    assert "Add its offset" in form.save(closes_at_0=day, closes_at_1="02:30").text
    assert form.save(closes_at_1="02:30+01:00").status_code == 302
    edit(phase, title="Renamed")
    assert phase.closes_at == datetime.fromisoformat(f"{day}T01:30Z")


def test_new_zone_moves_no_date(challenge, phase, organizer):
    change(challenge, registration_closes_at=TOKYO_DEADLINE)
    change(phase, closes_at=TOKYO_DEADLINE)
    edit(challenge, time_zone="Asia/Tokyo")
    assert AdminForm(organizer, phase).values["closes_at_1"] == "23:59:00"
    edit(phase, title="Renamed")
    assert challenge.registration_closes_at == phase.closes_at == TOKYO_DEADLINE


def test_date_typed_together_with_a_zone_is_in_that_zone(challenge):
    edit(challenge, time_zone="Asia/Tokyo", registration_closes_at_0="2030-03-14", registration_closes_at_1="23:59")
    assert challenge.registration_closes_at == TOKYO_DEADLINE


def test_open_tab_means_the_zone_that_it_showed(challenge, phase, organizer):
    edit(challenge, time_zone="Asia/Tokyo")
    change(phase, opens_at=TOKYO_DEADLINE - timedelta(days=9))
    tab = AdminForm(organizer, phase)
    edit(challenge, time_zone="AoE")
    tab.save(closes_at_0="2030-03-14", closes_at_1="23:59")
    phase.refresh_from_db()
    assert (phase.opens_at, phase.closes_at) == (TOKYO_DEADLINE - timedelta(days=9), TOKYO_DEADLINE)


def test_new_phase_takes_its_dates_in_the_zone(challenge, phase, organizer):
    edit(challenge, time_zone="Asia/Tokyo")
    form = AdminForm(organizer, None, f"/admin/challenges/phase/add/?task={phase.task_id}")
    form.save(title="Test", slug="test", feedback="none", closes_at_0="2030-03-14", closes_at_1="23:59")
    assert phase.task.phases.get(slug="test").closes_at == TOKYO_DEADLINE


def test_quota_day_turns_at_the_midnight_of_the_zone(challenge, phase, owner):
    edit(challenge, time_zone="Asia/Tokyo")
    change(phase, daily_quota=1)
    scored(owner, phase, "AAAA", received_at=TOKYO_DEADLINE)
    before, after = (quota_of(team_of(owner, challenge), phase, TOKYO_DEADLINE + timedelta(minutes=n)) for n in (0, 1))
    assert (before.remaining, after.remaining) == (0, 1)
    assert "15 Mar 2030, 00:00 JST (UTC+9)" in before.refusal


@given(st.datetimes(datetime(2020, 1, 1), datetime(2035, 1, 1), timezones=st.just(UTC)), st.sampled_from(zone_names()))  # noqa: DTZ001
def test_days_hold_their_moments_and_leave_no_gap(moment, name):
    start, end = day_around(moment, zone := zone_named(name))
    assert start <= moment < end
    assert day_around(end, zone)[0] == end


def test_every_time_on_a_page_names_the_zone(challenge, phase, owner, organizer, visit):
    change(challenge, time_zone="Asia/Tokyo", registration_closes_at=TOKYO_DEADLINE)
    edit(phase, closes_at_0="2030-03-14", closes_at_1="23:59", daily_quota=3)
    challenge.announcements.create(title="News", body="News")
    sent = scored(owner, phase, "ABCD")
    pages = ["/", "/challenges/cup/", "/challenges/cup/team/", f"/phases/{phase.pk}/", f"/phases/{phase.pk}/submit/"]
    lists = ["challenges/phase", "challenges/auditentry", "teams/team", "submissions/submission"]
    admin = [*lists, f"challenges/challenge/{challenge.pk}/dashboard", f"submissions/submission/{sent.pk}/change"]
    texts = [visit(owner).get(url).text for url in [*pages, sent.get_absolute_url()]]
    texts += [visit(organizer).get(f"/admin/{url}/").text for url in admin]
    # A chart names the zone once, in its caption.
    shown = " ".join(" ".join(lxml.html.fromstring(text).xpath("//text()[not(ancestor::svg)]")) for text in texts)
    assert "Times are in JST" in shown
    zones = re.findall(r"\b\d\d:\d\d(?::\d\d)?\s+(\S+)", shown)
    assert (len(zones) > 12, set(zones)) == (True, {"JST"})


def test_refusal_names_the_zone(challenge, phase, owner):
    edit(challenge, time_zone="AoE")
    change(phase, closes_at=datetime(2020, 3, 15, 11, 59, tzinfo=UTC))
    with pytest.raises(NotAllowed, match=r"14 Mar 2020, 23:59 AoE \(UTC−12\)"):
        submit(owner, phase, answers("A"))
