"""Importing a bundle over a challenge that is running."""

import io

import pytest
import yaml

from speechboard.challenges.bundles.exporting import export_bundle
from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.changes import NeedsConsent
from speechboard.challenges.models import Phase
from speechboard.challenges.setups import replace_reference
from speechboard.core.errors import Refused
from speechboard.core.storage import plain_name
from speechboard.submissions.contest.reveal import reveal_now
from tests.site.cast import ENOUGH_TO_SPLIT, ask, change, data_file, drain, edit, file, make_phase, scored, zipped

QUESTIONS = ENOUGH_TO_SPLIT
OTHER = QUESTIONS.replace("q1,A", "q1,B")


@pytest.fixture
def phase(challenge):
    return make_phase(challenge, reference=file(QUESTIONS, "reference.csv"))


def bundle(reference=QUESTIONS, challenge=None, **keys):
    """For the phase of the fixture `phase`, with only the keys that are needed."""
    phase = {"slug": "dev", "title": "Dev", "reference": "key.csv"} | keys
    task = {"slug": "slu", "title": "Task slu", "kind": "slu", "phases": [phase]}
    manifest = {"slug": "cup", "title": "Cup", "tracks": [{"slug": "one", "title": "Track one", "tasks": [task]}]}
    return zipped({"challenge.yaml": yaml.safe_dump(manifest | (challenge or {})), "key.csv": reference})


@pytest.fixture
def load(tmp_path):
    def changes(upload, **arguments):
        (tmp_path / "bundle").write_bytes(upload.open().read())
        told = []
        import_bundle(tmp_path / "bundle", tell=told.extend, **arguments)
        return list(map(str, told))

    return changes


@pytest.fixture
def hidden(challenge, phase):
    edit(challenge, anonymous=True, registration="approval", terms_text="Be fair.")
    edit(phase, feedback="none", total_quota=3, private_share=0.5, opens_at=phase.active_setup.created_at)
    drain()
    phase.refresh_from_db()
    phase.task.published_results.create(system="Paper", metrics={"accuracy": 0.5}, source="A paper")
    return phase


def test_what_a_bundle_leaves_out_stays(hidden, load):
    assert load(bundle()) == []
    phase = Phase.objects.get()
    assert (phase.feedback, phase.total_quota, phase.setups.count()) == ("none", 3, 2)
    assert (phase.challenge.anonymous, phase.challenge.current_terms.text) == (True, "Be fair.")
    assert phase.task.published_results.exists()


def test_new_reference_keeps_the_split_that_the_bundle_does_not_state(hidden, load):
    assert load(bundle(OTHER)) == ["Phase one/slu/dev: a new setup has another reference."]
    drain()
    assert Phase.objects.get().active_setup.private_groups == hidden.active_setup.private_groups


def test_changes_are_listed_and_logged(hidden, load):
    changes = load(bundle(total_quota=None, challenge={"max_team_size": 4}))
    assert changes == [
        "Challenge cup: max_team_size from empty to 4.",
        "Phase one/slu/dev: total_quota from 3 to empty.",
    ]
    assert hidden.challenge.audit_entries.first().action.splitlines()[1:] == changes


@pytest.mark.parametrize(
    "keys",
    [
        {"feedback": "scores"},
        {"items_released": True},
        {"reveal_at": "2099-01-01T00:00:00Z"},
        {"opens_at": None},
        {"private_share": None},
        {"private_groups": ["q1"]},
        {"split_seed": "another"},
        {"challenge": {"anonymous": False}},
        {"challenge": {"registration": "open"}},
    ],
    ids=str,
)
def test_import_that_shows_more_changes_nothing_without_a_yes(hidden, load, keys):
    upload = bundle(total_quota=9, **keys)
    with pytest.raises(NeedsConsent) as question:
        load(upload)
    assert (Phase.objects.get().total_quota, hidden.setups.count()) == (3, 2)
    assert len(load(upload, consent=question.value.consent)) == 2
    assert Phase.objects.get().total_quota == 9


def test_admin_asks_and_a_yes_covers_only_what_was_listed(challenge, hidden, organizer, visit):
    client, url = visit(organizer), "/admin/challenges/challenge/import/"
    question = client.post(url, {"bundle": bundle(feedback="full", challenge={"draft": False})})
    assert "feedback from none to full" in question.text
    change(challenge, is_draft=True)
    question = client.post(url, question.context["consent_form"].initial)
    assert "is_draft from True to False" in question.text
    assert Phase.objects.get().feedback == "none"

    yes = question.context["consent_form"].initial
    assert "feedback from none to full" in client.post(url, yes, follow=True).text
    assert Phase.objects.get().feedback == "full"
    assert "already used" in client.post(url, yes).text


@pytest.mark.parametrize("is_checked", [True, False])
def test_going_back_to_an_earlier_reference_makes_it_active(phase, load, is_checked):
    load(bundle(OTHER))
    if is_checked:
        drain()
    assert load(bundle()) != []
    drain()
    assert Phase.objects.get().active_setup.reference_sha256 == phase.active_setup.reference_sha256


def test_import_leaves_a_correction_that_waits_for_its_switch(phase, owner, load):
    scored(owner, phase, "ABCD")
    correction = replace_reference(phase, file(OTHER))
    drain()
    assert load(bundle()) == load(bundle(OTHER)) == []
    assert phase.setups.get(is_pending=True) == correction


def test_bundle_from_before_the_reveal_says_what_it_cannot_change(hidden, organizer, load):
    reveal_now(organizer, hidden)
    assert load(bundle(reveal_at=None, feedback="full")) == [
        "Phase one/slu/dev: not changed, as its reveal is final: reveal_at, feedback."
    ]


def test_export_states_defaults_so_that_importing_it_restores_them(challenge, phase, load):
    export_bundle(Phase.objects.get().challenge, content := io.BytesIO())
    edit(phase, total_quota=3)
    edit(challenge, terms_text="Be fair.")
    assert load(file(content.getvalue())) == ["Terms: withdrawn.", "Phase one/slu/dev: total_quota from 3 to empty."]


def test_phase_whose_slug_was_changed_does_not_come_back_with_its_key_in_view(hidden, load):
    edit(hidden, slug="test")
    with pytest.raises(NeedsConsent, match="shows more of the reference"):
        load(bundle(feedback="full"))
    assert load(bundle(OTHER, feedback="full")) == ["Phase one/slu/dev: added."]


def test_import_that_would_move_final_results_asks_first(hidden, organizer, load):
    reveal_now(organizer, hidden)
    with pytest.raises(NeedsConsent, match="requires_description"):
        load(bundle(challenge={"requires_description": True}))


def test_split_that_is_still_being_checked_stays(phase, load):
    edit(phase, feedback="scores", private_share=0.5)
    assert load(bundle()) == []
    drain()
    assert Phase.objects.get().active_setup.private_groups


@pytest.mark.parametrize(("zone", "hour"), [({}, 11), ({"time_zone": "UTC"}, 23), ({"time_zone": "Asia/Tokyo"}, 14)])
def test_time_without_an_offset_is_in_the_bundles_zone_or_else_the_challenges(challenge, phase, load, zone, hour):
    edit(challenge, time_zone="AoE")
    load(bundle(closes_at="2030-03-14 23:59:00", challenge=zone))
    assert (Phase.objects.get().closes_at.hour, Phase.objects.get().challenge.time_zone) == (
        hour,
        zone.get("time_zone", "AoE"),
    )


@pytest.mark.parametrize(
    "keys",
    [
        {"registration_closed": False},
        {"questions": [{"slug": "size", "title": "Size", "public": True}]},
        {"files": [{"name": "train.txt", "audience": "everyone"}]},
        {"files": [{"name": "train.txt", "released_at": None}]},
        {"files": [{"name": "train.txt", "file": "key.csv"}]},
        {"files": [{"name": "new.txt", "file": "key.csv", "audience": "teams"}]},
    ],
)
def test_wider_registration_declarations_or_data_need_consent(challenge, phase, load, keys):
    change(challenge, registration_closed=True)
    ask(challenge, "size", "submission")
    data_file(challenge, file("data", "train.txt"), audience="teams", released_at="2030-03-14T00:00Z")
    with pytest.raises(NeedsConsent):
        load(bundle(challenge=keys))


def test_bundle_cannot_reword_an_answered_question(challenge, phase, owner, load):
    ask(challenge, "size", "submission")
    scored(owner, phase, "ABCD", declarations={"size": "7B"})
    with pytest.raises(Refused, match=r"questions\[0\].title.*meaning cannot change"):
        load(bundle(challenge={"questions": [{"slug": "size", "title": "Cost"}]}))


@pytest.mark.parametrize("name", ["README.md", ".hidden", "set.zip", "训练 集.tar.gz"])
def test_data_file_of_any_name_goes_through_an_export(challenge, phase, load, name):
    data = data_file(challenge, file(zipped({"a": "b"}).read(), plain_name(name)))
    export_bundle(Phase.objects.get().challenge, content := io.BytesIO())
    data.delete()
    load(file(content.getvalue()))
    assert challenge.data_files.values_list("name", "sha256").get() == (data.name, data.sha256)


def test_data_file_with_a_track_needs_an_audience(phase, load):
    with pytest.raises(Refused, match=r"files\[0\].audience: A track or a date alone"):
        load(bundle(challenge={"files": [{"name": "a.txt", "track": "one"}]}))
