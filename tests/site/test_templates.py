import re
from importlib.util import find_spec

import pytest

from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.bundles.templates import templates
from speechboard.challenges.changes import NeedsConsent
from speechboard.challenges.models import Challenge, Phase
from speechboard.challenges.placeholders import placeholders_in
from speechboard.cli.main import main
from speechboard.core.storage import read_bytes
from speechboard.workers import pinning
from speechboard.workers.pinning import run_trial
from speechboard_scoring.inference.local.whisper import is_available
from tests.parts import require
from tests.scoring.model_clips import WHISPER
from tests.site.admin_form import AdminForm
from tests.site.cast import change, drain, edit, file, member, person, scored

URL = "/admin/challenges/challenge/templates/"
LARGE_WHISPER = "openai/whisper-large-v3-turbo"
# Each template's recognizer is replaced by a small one, and its served judges are left out.
WITH_WHISPER = {
    "steb": {LARGE_WHISPER: WHISPER},
    "steb-combined": {LARGE_WHISPER: WHISPER, " captioner:": " # captioner:", " llm:": " # llm:"},
    "urgent": {LARGE_WHISPER: WHISPER},
    "seed-tts": {"preset: seed-tts,": f"preset: seed-tts, asr: {WHISPER},"},
}


_trials = []


def first_trial_for_all(*arguments):
    """A template's phases have the same models, and each trial of them takes seconds."""
    _trials[:] = _trials or [run_trial(*arguments)]
    return _trials[0]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in WITH_WHISPER)) for name in templates()]
)
def test_a_template_is_a_draft_whose_phases_take_their_examples(name, tmp_path, organizer, request, monkeypatch):
    monkeypatch.setattr(pinning, "run_trial", first_trial_for_all)  # Each test's sandbox has a list of its own.
    if name == "program":
        request.getfixturevalue("bubblewrap")
    assert main(["init", "--template", name, str(tmp_path / "My Cup")]) == 0
    if name == "urgent":
        require(find_spec("speechmos"), "needs the dnsmos extra")
    for large, small in WITH_WHISPER.get(name, {}).items():
        require(find_spec("torch") and is_available(WHISPER), f"needs the models extra and {WHISPER}")
        manifest = tmp_path / "My Cup/challenge.yaml"
        assert large in manifest.read_text()
        manifest.write_text(manifest.read_text().replace(large, small))
    challenge = import_bundle(tmp_path / "My Cup", organizer)
    drain()
    assert (challenge.slug, challenge.is_draft) == ("my-cup", True)
    phases = list(Phase.objects.of([challenge]))
    assert {phase.slug for phase in phases} == {"dev", "test"}
    codes = {finding["code"] for phase in phases for finding in phase.active_setup.findings}
    assert codes == ({"caveat"} if name == "seed-tts" else set())  # The small recognizer is not the preset's.
    assert {bool(phase.task.rule.categories) for phase in phases} == {name in ("steb-combined", "urgent")}
    assert {bool(phase.rule_warning) for phase in phases} == {name == "steb-combined"}
    assert not any(phase.has_real_reference or phase.takes_uploads for phase in phases)
    texts = [*challenge.current_terms.in_every_language("text"), *challenge.pages.first().in_every_language("body")]
    assert all(map(placeholders_in, texts))
    setup = phases[-1].active_setup
    example = file(read_bytes(setup.example_key), setup.example_name)
    assert scored(organizer, phases[-1], example).evaluation.status == "scored"
    if name != "starter":
        assert challenge.pages.get(slug="rules").body.count("## ") == 2


def test_the_admin_makes_a_draft_from_a_template_once(visit, organizer):
    admin, values = visit(organizer), {"template": "chime", "title": '餐桌: "talk" 🎤', "slug": "2030"}
    assert all(each.title in admin.get(URL).text for each in templates().values())
    assert admin.post(URL, values).status_code == 302
    challenge = Challenge.objects.get()
    assert (challenge.title, challenge.is_organized_by(organizer)) == (values["title"], True)

    assert "already exists" in admin.post(URL, values | {"template": "steb"}).text
    assert challenge.tracks.count() == 2


def test_an_organizer_who_may_not_create_challenges_gets_no_template(visit, challenge):
    helper = person("helper")
    challenge.organizers.add(helper)
    assert visit(helper).post(URL, {"template": "chime", "title": "Mine", "slug": "mine"}).status_code == 403
    assert URL not in visit(helper).get("/admin/").text


@pytest.fixture
def draft(tmp_path, organizer):
    main(["init", str(tmp_path / "cup")])
    challenge = import_bundle(tmp_path / "cup", organizer)
    drain()
    return challenge


def listed(changes):
    return [str(change) for change in changes]


def test_publishing_lists_what_is_left_to_do(draft, organizer, visit):
    change(draft, contact_email="chairs@example.org")
    left = [
        *(f"{place}: the template's text is still there." for place in ("Summary", "Terms", "Page about", "Page data")),
        *(f"Phase main/transcription/{slug}: its reference is the template's." for slug in ("dev", "test")),
        "Phase main/transcription/test: it has no deadline.",
    ]
    assert listed(visit(organizer).get(f"/admin/challenges/challenge/{draft.pk}/dashboard/").context["to_do"]) == left
    assert listed(AdminForm(organizer, draft).save(is_draft=False).context["questions"])[1:] == left

    edit(Phase.objects.get(slug="dev"), reference=file("s 1 a 0 1 ours\n", "dev.stm"))
    own = {"summary": "Ours.", "terms_text": "Be fair.", "pages-0-body": "Ours.", "pages-1-body": "Ours."}
    page = AdminForm(organizer, draft).save(is_draft=False, **own)
    assert listed(page.context["questions"])[1:] == [*left[-2:], "Phase main/transcription/dev: its feedback is full."]


@pytest.mark.parametrize("is_new", [True, False])
def test_import_that_publishes_a_template_asks_too(tmp_path, is_new):
    main(["init", str(tmp_path / "cup")])
    if not is_new:
        import_bundle(tmp_path / "cup")
    manifest = tmp_path / "cup/challenge.yaml"
    manifest.write_text(manifest.read_text().replace("# draft: false", "draft: false"))
    with pytest.raises(NeedsConsent, match=re.compile("Terms: the template's text.*no team's upload", re.S)):
        import_bundle(tmp_path / "cup")


def test_synthetic_reference_takes_no_teams_upload_until_it_is_replaced(draft, organizer, visit):
    edit(draft, is_draft=False, registration="open", requires_affiliation=False, terms_text="")
    phase, team = Phase.objects.get(slug="dev"), visit(member("heron", draft))

    def upload():
        sent = file(read_bytes(phase.active_setup.example_key), "hyp.stm")
        return team.post(f"/api/v1/phases/{phase.pk}/submissions", {"file": sent})

    assert (upload().status_code, phase.submissions.count()) == (403, 0)
    scored(organizer, phase, file(read_bytes(phase.active_setup.example_key), "hyp.stm"))
    edit(phase, reference=file("s 1 a 0 1 ours\n", "dev.stm"))
    drain()
    phase.refresh_from_db()
    assert upload().status_code == 202


def test_importing_the_folder_again_takes_nothing_back_without_a_yes(draft, tmp_path):
    edit(draft, is_draft=False)
    assert not import_bundle(tmp_path / "cup").is_draft
    edit(Phase.objects.get(slug="dev"), reference=file("s 1 a 0 1 ours\n", "dev.stm"))
    drain()
    with pytest.raises(NeedsConsent, match="dev: its reference is the template's"):
        import_bundle(tmp_path / "cup")


def test_publishing_names_a_reference_that_was_rejected(draft, organizer):
    edit(Phase.objects.get(slug="dev"), reference=file("junk", "dev.stm"))
    drain()
    questions = AdminForm(organizer, draft).save(is_draft=False).context["questions"]
    assert "Phase main/transcription/dev: setup 2 cannot be used." in listed(questions)
