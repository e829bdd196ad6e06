"""New things show nothing, and the admin and imports ask before they show more."""

from datetime import timedelta

import pytest
import yaml
from django.utils import timezone

from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.changes import NeedsConsent
from speechboard.challenges.models import Challenge, Phase
from speechboard.challenges.setups import replace_reference
from speechboard.core.errors import Refused
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.teams.moderation import set_status
from speechboard.teams.registration import team_of
from tests.site.admin_form import AdminForm
from tests.site.cast import (
    answers,
    ask,
    change,
    data_file,
    drain,
    edit,
    file,
    make_challenge,
    make_phase,
    scored,
    zipped,
)

KEY = "ABCDABCDABCDABCDABCD"
SHARED = "shows more of the reference"


def asked(page):
    """The questions of a form that came back."""
    assert page.status_code == 200, "It was saved without a question."
    return " ".join(each.explained for each in page.context["questions"])


def new_phase(organizer, task, slug, **fields):
    form = AdminForm(organizer, None, f"/admin/challenges/phase/add/?task={task.pk}")
    return form.save(title=slug, slug=slug, **fields)


@pytest.fixture
def load(tmp_path):
    def run(*phases, consent="", **keys):
        entries = [{"slug": f"p{n}", "title": "P", "reference": "key.csv"} | each for n, each in enumerate(phases)]
        track = {"slug": "t", "title": "T", "tasks": [{"slug": "s", "title": "S", "kind": "slu", "phases": entries}]}
        (tmp_path / "challenge.yaml").write_text(
            yaml.safe_dump({"slug": "new", "title": "N", "tracks": [track]} | keys)
        )
        (tmp_path / "key.csv").write_bytes(answers(KEY).read())
        (tmp_path / "other.csv").write_bytes(answers(KEY[::-1]).read())
        challenge = import_bundle(tmp_path, consent=consent)
        drain()
        return challenge

    return run


@pytest.fixture
def hidden(challenge):
    return make_phase(challenge, reference=answers(KEY), slug="test", feedback="none")


def test_challenge_from_the_admin_is_a_draft(organizer, client):
    AdminForm(organizer, None, "/admin/challenges/challenge/add/").save(title="New", slug="new")
    assert client.get(Challenge.objects.get().get_absolute_url()).status_code == 404


def test_bundle_that_says_nothing_gives_a_draft_with_no_feedback(load):
    assert (load({}).is_draft, Phase.objects.get().feedback) == (True, "none")


def test_new_bundle_that_says_so_is_published(load):
    assert not load({"feedback": "full"}, draft=False).is_draft


def test_new_phase_needs_its_feedback_chosen(phase, organizer):
    assert list(new_phase(organizer, phase.task, "test").context["adminform"].form.errors) == ["feedback"]
    assert new_phase(organizer, phase.task, "test", feedback="none").status_code == 302


def test_yes_is_needed_and_covers_only_what_was_asked(hidden, organizer):
    tab = AdminForm(organizer, hidden)
    page = tab.save(feedback="full", total_quota=4)
    assert "Every team sees the reference" in page.text and "errornote" not in page.text
    assert "can copy it" in asked(tab.save())
    assert "“Release items” is ticked" in asked(tab.save(consent=page.context["consent"], items_released=True))
    hidden.refresh_from_db()
    assert (hidden.feedback, hidden.total_quota) == ("none", None)
    assert tab.save(consent=page.context["consent"], items_released=False).status_code == 302
    hidden.refresh_from_db()
    assert (hidden.feedback, hidden.total_quota) == ("full", 4)


def test_showing_less_asks_nothing(challenge, phase, organizer):
    assert AdminForm(organizer, phase).save(feedback="none").status_code == 302
    assert AdminForm(organizer, challenge).save(anonymous=True).status_code == 302


def test_every_kind_of_form_asks(challenge, hidden, organizer):
    change(challenge, anonymous=True, registration="approval")
    challenge.pages.create(slug="data", title="Data", body="Links", teams_only=True)
    cases = [
        (challenge, {"anonymous": False}, "real names"),
        (challenge, {"is_draft": True}, "can no longer see"),
        (hidden, {"closes_at": timezone.now() - timedelta(days=1)}, "are refused"),
        (challenge, {"registration": "open"}, "More people can register"),
        (challenge, {"pages-0-teams_only": False}, "Everyone can read this page"),
        (hidden, {"reveal_at": timezone.now() + timedelta(days=1)}, "closes for good"),
        (hidden, {"feedback": "scores"}, "work out the answers by trying"),
        (ask(challenge, "size", "submission"), {"is_public": True}, "declared"),
        (data_file(challenge, file("data", "train.txt")), {"audience": "everyone"}, "download this file"),
    ]
    for row, fields, words in cases:
        assert words in asked(AdminForm(organizer, row).save(**fields))


def test_what_decides_ranks_asks_only_after_the_reveal(challenge, owner, organizer):
    phase = make_phase(challenge, "tsa-asr", file("s 1 a 0 10 one two\n", "ref.stm"))
    scored(owner, phase, file("s 1 a 0 5 one\n", "hyp.stm"))
    assert AdminForm(organizer, phase.task).save(ranking_metric="der").status_code == 302
    reveal_now(organizer, phase)
    cases = [
        (phase.task, {"ranking_metric": "cpwer"}),
        (phase.task.track, {"tasks-0-ranking_metric": "cpwer"}),
        (challenge, {"requires_description": True}),
        (challenge, {"tracks-0-overall": "mean_rank"}),
        (phase, {"overall_weight": 2}),
        (team_of(owner, challenge), {"status": "disqualified", "reason": "Copied."}),
    ]
    for row, fields in cases:
        assert "can change who wins" in asked(AdminForm(organizer, row).save(**fields))


def test_removing_the_split_asks(challenge, organizer):
    phase = make_phase(challenge, reference=answers(KEY), setup={"private_share": 0.5}, feedback="scores")
    assert "private now become visible" in asked(AdminForm(organizer, phase).save(private_share=None))
    assert "another private subset" in asked(AdminForm(organizer, phase).save(option_group_by="item"))


@pytest.mark.parametrize(("first", "second"), [("none", "full"), ("full", "none")])
def test_one_reference_in_a_full_and_a_hidden_phase_asks(challenge, organizer, load, first, second):
    task = make_phase(challenge, reference=answers(KEY), feedback=first).task
    assert SHARED in asked(new_phase(organizer, task, "a", feedback=second, reference=answers(KEY)))
    assert new_phase(organizer, task, "b", feedback=second, reference=answers("AAAA")).status_code == 302
    with pytest.raises(Refused, match=SHARED):
        replace_reference(task.phases.get(slug="b"), answers(KEY))
    with pytest.raises(NeedsConsent, match=SHARED):
        load({"feedback": first, "reference": "other.csv"}, {"feedback": second, "reference": "other.csv"})


@pytest.mark.parametrize(("first", "second"), [("none", "full"), ("full", "none")])
def test_same_answers_in_another_file_wait_for_the_switch(challenge, organizer, visit, first, second):
    make_phase(challenge, reference=answers(KEY), feedback=first)
    rows = [f'{{"id": "q{number}", "answer": "{letter}"}}\r\n' for number, letter in enumerate(KEY, 1)]
    copy = make_phase(challenge, reference=zipped({"key.jsonl": "".join(reversed(rows))}), slug="b", feedback=second)
    assert [each["code"] for each in copy.setups.get().findings] == ["shared-reference"]
    assert not copy.takes_uploads
    admin, preview = visit(organizer), f"/admin/challenges/phase/{copy.pk}/setups/1/"
    assert SHARED in admin.get(preview).text
    admin.post(preview, {"switch": ""})
    copy.refresh_from_db()
    assert copy.takes_uploads


def test_reveal_before_the_deadline_of_a_phase_with_the_same_reference_asks(challenge, hidden, organizer):
    tomorrow = timezone.now() + timedelta(days=1)
    make_phase(challenge, reference=answers(KEY), track="two", feedback="none", closes_at=tomorrow)
    assert SHARED in asked(AdminForm(organizer, hidden).save(reveal_at=tomorrow - timedelta(hours=1)))
    assert SHARED not in asked(AdminForm(organizer, hidden).save(reveal_at=tomorrow + timedelta(hours=1)))


def test_what_was_agreed_to_is_not_asked_again(challenge, hidden, organizer):
    shown = make_phase(challenge, reference=answers(KEY))
    assert AdminForm(organizer, shown).save(daily_quota=3).status_code == 302


def test_question_tells_nothing_of_other_peoples_challenges(phase, organizer, stranger):
    make_phase(make_challenge("theirs", stranger), reference=answers(KEY), feedback="none")
    assert AdminForm(organizer, phase).save(reference=answers(KEY)).status_code == 302


def test_tracks_with_one_test_set_get_one_split(load):
    split = {"feedback": "scores", "private_share": 0.5}
    with pytest.raises(NeedsConsent, match=SHARED):
        load(split, split | {"private_share": 0.4})
    first, second = Phase.objects.of([load(split, split)])
    assert first.active_setup.private_groups == second.active_setup.private_groups != []


def test_more_feedback_waits_for_the_setup_that_it_was_meant_for(hidden, owner, organizer):
    scored(owner, hidden, KEY)
    for fields in ({"feedback": "scores", "private_share": 0.5}, {"feedback": "full", "reference": answers("AAAA")}):
        assert "once the new reference or split is active" in AdminForm(organizer, hidden).save_and_agree(**fields).text
    edit(hidden, private_share=0.5)
    assert "once the new reference" in AdminForm(organizer, hidden).save_and_agree(feedback="scores").text


def test_bundle_cannot_give_more_feedback_on_the_old_reference(load):
    load({}, draft=False)
    with pytest.raises(Refused, match=r"phases\[0\].feedback: Give more feedback once"):
        load({"feedback": "full", "reference": "other.csv"})


def test_rejected_correction_hides_nothing_that_the_active_setup_shows(challenge, organizer):
    shown = make_phase(challenge, reference=answers(KEY))
    edit(shown, reference=file("junk"))
    drain()
    assert SHARED in asked(new_phase(organizer, shown.task, "test", feedback="none", reference=answers(KEY)))


def test_split_that_is_not_yet_active_does_not_stand_in_for_a_quota(challenge, organizer):
    phase = make_phase(challenge, feedback="scores", total_quota=3)
    assert "by trying" in asked(AdminForm(organizer, phase).save(private_share=0.5, total_quota=None))


def test_publishing_names_a_setup_that_waits_for_its_switch(challenge, hidden, organizer):
    change(challenge, is_draft=True)
    scored(organizer, hidden, KEY)
    edit(hidden, reference=answers("AAAA"), feedback="full")
    drain()
    assert "teams get the earlier reference" in asked(AdminForm(organizer, challenge).save(is_draft=False))


def test_extension_in_a_phase_with_the_same_reference_counts(challenge, hidden, owner, organizer, visit):
    past, tomorrow = timezone.now() - timedelta(hours=1), timezone.now() + timedelta(days=1)
    other = make_phase(challenge, reference=answers(KEY), track="two", feedback="none", closes_at=past)
    change(hidden, closes_at=past)
    team = team_of(owner, challenge)
    team.allowances.create(phase=other, closes_at=tomorrow)
    page = visit(organizer).get(f"/admin/challenges/challenge/{challenge.pk}/dashboard/").text
    assert f"are not closed yet: {other}" in page
    assert SHARED in asked(AdminForm(organizer, hidden).save(reveal_at=tomorrow - timedelta(hours=1)))

    change(hidden, reveal_at=tomorrow + timedelta(hours=1))
    longer = {"allowances-0-closes_at": tomorrow + timedelta(days=1)}
    assert "lasts beyond the reveal" in asked(AdminForm(organizer, team).save(**longer))


def test_new_phase_with_a_weight_asks_once_the_overall_ranking_is_revealed(hidden, organizer):
    change(hidden, overall_weight=1)
    reveal_now(organizer, hidden)
    assert "can change who wins" in asked(new_phase(organizer, hidden.task, "a", feedback="none", overall_weight=5))
    assert new_phase(organizer, hidden.task, "a", feedback="none").status_code == 302


def test_bulk_approval_puts_nobody_into_revealed_results(challenge, hidden, owner, organizer, visit):
    team = scored(owner, hidden, KEY).team
    set_status(organizer, team, "declined")
    reveal_now(organizer, hidden)
    page = visit(organizer).post("/admin/teams/team/", {"action": "approve", "_selected_action": team.pk}, follow=True)
    assert ("on its own page" in page.text, team_of(owner, challenge).status) == (True, "declined")
