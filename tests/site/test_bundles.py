import io
import shutil
import zipfile

import pytest

from speechboard.challenges.bundles.exporting import export_bundle
from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.models import Challenge, Phase, Setup
from speechboard.cli.main import main
from speechboard.config.resources import RESOURCES
from speechboard.core.errors import Refused
from speechboard.submissions.contest.reveal import reveal_now
from tests.site.cast import drain, file, person


@pytest.fixture
def bundle(tmp_path):
    assert main(["init", str(tmp_path / "2027")]) == 0
    return tmp_path / "2027"


def edit(bundle, old, new):
    manifest = bundle / "challenge.yaml"
    assert old in manifest.read_text()
    manifest.write_text(manifest.read_text().replace(old, new, 1))


def exported(challenge):
    export_bundle(challenge, content := io.BytesIO())
    with zipfile.ZipFile(content) as archive:
        return content.getvalue(), {name: archive.read(name) for name in archive.namelist()}


def test_importing_again_updates_and_only_a_changed_reference_makes_a_setup(bundle):
    import_bundle(bundle)
    drain()
    edit(bundle, "# closes_at", "closes_at")
    import_bundle(bundle)
    test = Phase.objects.get(slug="test")
    assert (test.closes_at.isoformat(), test.state) == ("2030-03-15T11:59:59+00:00", "upcoming")
    assert Setup.objects.count() == 2
    (bundle / "references/dev.stm").write_text("dev_01 1 A 0 1 corrected\n")
    assert import_bundle(bundle).slug == "2027"
    assert Setup.objects.count() == 3


@pytest.mark.parametrize("name", ["smartglasses", "stancebench"])
def test_export_gives_the_challenge_back(name, organizer, visit):
    challenge = import_bundle(RESOURCES / "fixtures" / name, organizer)
    drain()
    content, members = exported(challenge)
    facts = Setup.objects.values_list("reference_sha256", "private_groups", "signature")
    before, admin = list(facts.all()), visit(organizer)
    admin.post(f"/admin/challenges/challenge/{challenge.pk}/delete/", {"title": challenge.title})
    assert not Challenge.objects.exists()

    assert admin.post("/admin/challenges/challenge/import/", {"bundle": file(content, "b.zip")}).status_code == 302
    drain()
    assert list(facts.all()) == before
    assert exported(Challenge.objects.get())[1] == members


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("daily_quota: 10", "daily_qouta: 10", "tracks[0].tasks[0].phases[0].daily_qouta: there is no such key"),
        ("daily_quota: 10", "daily_quota: -1", "tracks[0].tasks[0].phases[0].daily_quota"),
        ("daily_quota: 10", "daily_quota: 1\n            daily_quota: 2", "given twice"),
        ("daily_quota: 10", "closes_at: 2030-01-01", "add a time"),
        ("daily_quota: 10", "options: {colar: 5}", 'phases[0].options: tsa-asr has no option "colar"'),
        ("kind: tsa-asr", "kind: tsa", "tracks[0].tasks[0].kind"),
        ("references/test.stm", "../../etc/passwd", "phases[1].reference: the bundle holds no"),
        ("slug: test", "slug: dev", "used twice"),
        ("title: Main track", "title: [", "line"),
        ("format: 3", "format: 4", "format"),
    ],
)
def test_fault_names_its_key_and_changes_nothing(bundle, old, new, message):
    edit(bundle, old, new)
    with pytest.raises(Refused) as refusal:
        import_bundle(bundle)
    assert message in str(refusal.value)
    assert not Challenge.objects.exists()


def test_bundle_saved_on_windows_and_zipped_with_its_folder_is_the_same(bundle, tmp_path):
    manifest = bundle / "challenge.yaml"
    manifest.write_text(manifest.read_text().replace("My challenge", "语音 no"), encoding="utf-16", newline="\r\n")
    challenge = import_bundle(tmp_path / shutil.make_archive(tmp_path / "b", "zip", tmp_path, "2027"))
    assert (challenge.title, challenge.pages.count(), challenge.terms.count()) == ("语音 no", 2, 1)


@pytest.mark.parametrize(
    ("stated", "path"),
    [
        ("format: 1", "references/text"),
        ("format: 3", "references/main/transcription/dev/text"),
        ("", "references/main/transcription/dev/text"),
    ],
)
def test_reference_that_no_earlier_release_exported_is_never_converted(bundle, stated, path):
    edit(bundle, "format: 3", stated)
    edit(bundle, "references/dev.stm", path)
    (bundle / path).parent.mkdir(parents=True, exist_ok=True)
    (bundle / path).write_bytes("dev_01 1 A 0 1 bugün çok güzel değil\n".encode("cp1254"))
    import_bundle(bundle)
    drain()
    setup = Setup.objects.get(phase__task__track__slug="main", phase__task__slug="transcription", phase__slug="dev")
    assert [(each["code"], each["line"]) for each in setup.findings] == [("unknown-encoding", 1)]


def test_manifest_in_another_encoding_is_refused_at_its_line(bundle):
    (bundle / "challenge.yaml").write_bytes("format: 1\nslug: cup\ntitle: 语音识别\n".encode("gbk"))
    with pytest.raises(Refused, match=r"challenge\.yaml, line 3: This line is not valid UTF-8"):
        import_bundle(bundle)


def test_bundle_cannot_take_over_another_organizers_challenge(bundle, organizer):
    import_bundle(bundle, organizer)
    with pytest.raises(Refused, match="another challenge has the slug"):
        import_bundle(bundle, person("other", is_staff=True))


def test_prompt_comes_from_a_file(bundle):
    (bundle / "emotion.txt").write_text("Compare the moods.")
    edit(bundle, "kind: tsa-asr", "kind: s2st")
    edit(
        bundle,
        "daily_quota: 10",
        "options: {llm: judge, captioner: ears}\n            option_files: {emotion_prompt: emotion.txt}",
    )
    import_bundle(bundle)
    assert Setup.objects.get(phase__slug="dev").options["emotion_prompt"].strip() == "Compare the moods."


def test_importing_again_does_not_take_a_reveal_back(bundle, organizer):
    import_bundle(bundle)
    reveal_now(organizer, Phase.objects.get(slug="test"))
    import_bundle(bundle)
    phase = Phase.objects.get(slug="test")
    assert (phase.is_revealed, phase.state) == (True, "closed")


def test_file_that_is_no_bundle_is_told_how_to_get_one(organizer, visit):
    page = visit(organizer).post("/admin/challenges/challenge/import/", {"bundle": file("s 1 a 0 1 hi", "ref.stm")})
    assert "it has no challenge.yaml" in page.text
