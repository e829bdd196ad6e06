"""An admin form that was open while its row changed."""

from datetime import timedelta

import pytest
from django.utils import timezone

from speechboard.challenges.setups import add_setup
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.teams.models import Mail
from speechboard.teams.moderation import set_status
from speechboard.teams.registration import team_of
from tests.site.admin_form import AdminForm
from tests.site.cast import change, drain, edit, file, make_phase, person


def test_saving_a_phase_leaves_a_reveal_alone(phase, organizer):
    tab = AdminForm(organizer, phase)
    reveal_now(organizer, phase)
    phase.refresh_from_db()
    revealed = phase.reveal_at, phase.closes_at
    assert tab.save(title="Test").status_code == 302
    phase.refresh_from_db()
    assert (phase.title, phase.is_revealed, (phase.reveal_at, phase.closes_at)) == ("Test", True, revealed)


def test_saving_a_phase_leaves_feedback_and_a_new_setup_alone(challenge, organizer):
    phase = make_phase(challenge, "tsa-asr", file("s 1 a 0 1 x\nt 1 a 0 1 y\n", "ref.stm"), items_released=True)
    tab = AdminForm(organizer, phase)
    edit(phase, feedback="none", items_released=False)
    add_setup(phase, None, {"collar": 1}, private_groups=["s"])
    drain()
    assert tab.save(daily_quota=3).status_code == 302
    phase.refresh_from_db()
    assert (phase.daily_quota, phase.feedback, phase.items_released, phase.setups.count()) == (3, "none", False, 2)


def test_saving_a_team_leaves_it_disqualified_and_its_extension_as_it_is(challenge, phase, owner, organizer):
    team = team_of(owner, challenge)
    allowance = team.allowances.create(phase=phase, extra_submissions=5)
    tab = AdminForm(organizer, team)
    set_status(organizer, team, "disqualified", "Copied.")
    change(allowance, extra_submissions=0)
    assert tab.save(affiliation="A lab").status_code == 302
    team.refresh_from_db()
    assert (team.affiliation, team.status, team.reason) == ("A lab", "disqualified", "Copied.")
    assert team.allowances.get().extra_submissions == 0


def test_saving_a_challenge_leaves_terms_organizers_and_pages_alone(challenge, organizer):
    page = challenge.pages.create(slug="data", title="Data", body="Old\ntext")
    edit(challenge, terms_text="Be fair.\nReally.")
    tab, colleague = AdminForm(organizer, challenge), person("colleague")
    edit(challenge, terms_text="Be very fair.", organizer_emails=colleague.email, **{"pages-0-teams_only": "on"})
    assert tab.save(title="World cup", **{"pages-0-body": "New"}).status_code == 302
    page.refresh_from_db()
    assert (challenge.current_terms.version, set(challenge.organizers.all())) == (2, {organizer, colleague})
    assert (page.body, page.teams_only) == ("New", True)


@pytest.mark.parametrize(
    ("name", "theirs", "mine"),
    [
        ("feedback", "none", "scores"),
        ("total_quota", 5, 9),
        ("closes_at", *(timezone.now().replace(microsecond=0) + timedelta(days=days) for days in (5, 9))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_two_edits_of_one_field_are_reported_and_a_second_save_decides(phase, organizer, name, theirs, mine):
    tab = AdminForm(organizer, phase)
    edit(phase, **{name: theirs})
    assert "This changed after you opened the page" in tab.save(**{name: mine}).text
    phase.refresh_from_db()
    assert getattr(phase, name) == theirs
    assert tab.save_and_agree().status_code == 302
    phase.refresh_from_db()
    assert getattr(phase, name) == mine


def test_same_edit_twice_is_no_conflict(phase, organizer):
    tab = AdminForm(organizer, phase)
    assert [tab.save(feedback="none").status_code for _ in range(2)] == [302, 302]


def test_form_that_came_back_with_an_error_loses_and_undoes_nothing(phase, organizer):
    tab = AdminForm(organizer, phase)
    edit(phase, feedback="none")
    deadline = timezone.now().replace(microsecond=0) + timedelta(days=1)
    assert tab.save(daily_quota=-1, closes_at=deadline, takes_late="on").status_code == 200
    assert tab.save(daily_quota=1).status_code == 302
    phase.refresh_from_db()
    assert (phase.feedback, phase.closes_at, phase.takes_late) == ("none", deadline, True)


def test_row_that_was_removed_is_reported_and_does_not_come_back(challenge, phase, owner, organizer):
    team = team_of(owner, challenge)
    team.allowances.create(phase=phase, extra_submissions=5)
    tab = AdminForm(organizer, team)
    team.allowances.all().delete()
    assert "A row was removed" in tab.save(affiliation="A lab").text
    assert not team.allowances.exists()


def test_audit_log_has_the_old_and_the_new_value(challenge, phase):
    edit(challenge, anonymous=True)
    edit(phase, total_quota=3)
    log = " ".join(challenge.audit_entries.values_list("action", flat=True))
    assert "anonymous from False to True" in log
    assert "total_quota from empty to 3" in log


def test_announcement_that_is_sent_twice_is_posted_and_mailed_once(challenge, owner, organizer, settings):
    settings.SENDS_MAIL = True
    tab = AdminForm(organizer, None, "/admin/challenges/announcement/add/")
    for _ in range(2):
        assert tab.save(challenge=challenge.pk, title="Data", body="Mended.").status_code == 302
    assert (challenge.announcements.count(), Mail.objects.count()) == (1, 1)


def test_administrator_who_saves_a_challenge_does_not_become_its_organizer(challenge, organizer):
    assert AdminForm(person("admin", is_superuser=True), challenge).save(title="World cup").status_code == 302
    assert list(challenge.organizers.all()) == [organizer]


def test_saving_an_account_does_not_give_rights_back(stranger):
    admin = person("admin", is_superuser=True)
    change(stranger, is_superuser=True)
    tab = AdminForm(admin, stranger)
    change(stranger, is_superuser=False)
    assert tab.save(name="Renamed").status_code == 302
    stranger.refresh_from_db()
    assert (stranger.name, stranger.is_superuser) == ("Renamed", False)
