import pytest

from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.bundles.reading import BundleError
from speechboard.challenges.models import Phase, Setup
from speechboard.cli.main import main
from speechboard.submissions.evaluations.upgrades import begin_upgrade
from tests.site.admin_form import AdminForm
from tests.site.cast import drain, file, scored


@pytest.fixture
def start(tmp_path, organizer):
    def start(template, old="", new=""):
        main(["init", "--template", template, str(tmp_path / "cup")])
        manifest = tmp_path / "cup/challenge.yaml"
        manifest.write_text(manifest.read_text().replace(old, new))
        import_bundle(tmp_path / "cup", organizer)
        drain()
        return Phase.objects.filter(slug="dev").first()

    return start


def test_another_preset_leaves_nothing_of_the_first(start, organizer, visit):
    phase = start("chime")
    assert "From the preset (scenario)" in visit(organizer).get(f"/admin/challenges/phase/{phase.pk}/change/").text
    AdminForm(organizer, phase).save(option_preset="mlc-slm")
    drain()
    setup = phase.setups.first()
    assert (setup.stated_options, setup.signature) == (
        {"preset": "mlc-slm"},
        "tsa-asr|v3|collar:5.0|der_collar:0.25|normalize:mlc-slm|engine:fast",
    )


def test_a_reference_of_one_data_set_has_a_board_and_a_report_under_open_asr(start, organizer, visit):
    phase = start("asr")
    lines = "".join(f"u{number} A white paper, {number} pages.\n" for number in range(2, 14))
    AdminForm(organizer, phase).save(reference=file(lines, "text"))
    drain()
    phase.refresh_from_db()
    submission = scored(organizer, phase, file(lines.replace("white paper", "whitepaper").replace("A", "The"), "h.txt"))
    assert [each["code"] for each in phase.active_setup.findings] == ["one-average-part"]
    assert submission.evaluation.metrics["all"]["wer"] == 0.2
    assert "white paper" in visit(organizer).get(f"/submissions/{submission.pk}/report/").text


def test_the_upload_page_asks_for_what_the_preset_scores(start, organizer, visit):
    assert "A letter alone is wrong" in visit(organizer).get(f"/phases/{start('mmar').pk}/submit/", follow=True).text


def test_importing_again_keeps_what_an_upgrade_kept(start, organizer, tmp_path):
    phase = start("translation", "target_language: de", "target_language: ko")
    for setup in Setup.objects.all():
        del setup.resolved_options["max_characters"]
        setup.signature_parts["tokenizer"] = "char"
        Setup.objects.filter(pk=setup.pk).update(
            task_version=1, resolved_options=setup.resolved_options, signature_parts=setup.signature_parts
        )
    begin_upgrade(phase)
    drain()
    import_bundle(tmp_path / "cup", organizer)
    assert [setup.parse_options().bleu_tokenizer for setup in phase.setups.all()] == ["char", "char"]


def test_a_kind_that_is_not_installed_is_called_so(start):
    with pytest.raises(BundleError, match=r'kind: There is no task "wer2".*install its package'):
        start("asr", "kind: asr", "kind: wer2")
