"""The site knows tasks only through their contract."""

import re
import subprocess
import sys

import pytest
from django.conf import settings

from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.models import Phase
from speechboard.challenges.screening import why_held
from speechboard_scoring.conformance import TaskConformance
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.task import get_task
from speechboard_scoring.tasks.slu import Slu
from tests.scoring.programs import BUILT_IN
from tests.site.admin_form import AdminForm
from tests.site.cast import change, data_file, drain, edit, file, make_phase, member, scored

ROOT = settings.RESOURCES


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain-wer")
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--target", folder]
    subprocess.run([sys.executable, "-m", "pip", *install, ROOT / "docs/examples/plain-wer"], check=True)
    return folder


@pytest.fixture
def plain_wer(installed, monkeypatch):
    monkeypatch.syspath_prepend(installed)
    yield
    get_task.cache_clear()


def test_task_of_another_package_gets_checks_scores_and_a_board(plain_wer, challenge, organizer, owner, visit):
    client = visit(owner)
    challenge.tracks.create(slug="one", title="Track one")
    assert "wer: Speech recognition" in visit(organizer).get("/admin/challenges/tracktask/add/").text
    reference = file("u1 the cat sat\nu2 Hello\n", "ref.txt")
    phase = make_phase(challenge, "wer", reference, setup={"options": {"ignore_case": True}})
    assert client.get(f"/phases/{phase.pk}/example").getvalue() == b"u1 your words\nu2 your words\n"

    rejected = scored(owner, phase, file("u1 the\nu2.wav hello\n", "hyp.txt"))
    assert "hyp.txt, line 2" in client.get(rejected.get_absolute_url()).text
    accepted = scored(owner, phase, file("u1 the bat sat\nu2 hello\n", "hyp.txt"))
    for url in (accepted.get_absolute_url(), phase.get_absolute_url()):
        assert "25.00" in client.get(url).text


def test_reference_of_another_packages_task_is_found_in_data(plain_wer, challenge):
    texts = {f"u{number}": f"Nobody may read sentence {number} before the reveal" for number in range(12)}
    reference = file("".join(f"{item} {text}\n" for item, text in texts.items()), "ref.txt")
    make_phase(challenge, "wer", reference, feedback="none")
    assert why_held(data_file(challenge, file("\n".join(texts), "ids.txt"))) == ""
    assert "all of the hidden" in why_held(data_file(challenge, file("\n".join(texts.values()), "lines.txt")))


def test_no_part_of_the_site_names_a_task():
    named = re.compile("|".join(rf"""["']{re.escape(name)}["']""" for name in BUILT_IN))
    parts = [path for path in (ROOT / "platform").rglob("*.py") if not {"cli", "migrations"} & set(path.parts)]
    assert len(parts) > 50
    assert [path for path in parts if named.search(path.read_text())] == []


def test_stance_board_has_a_heat_map_and_a_table_for_each_dimension(client, organizer):
    challenge = import_bundle(ROOT / "fixtures/stancebench", organizer)
    drain()
    phase = Phase.objects.get()
    runs = (ROOT / "fixtures/stancebench/submissions/lark/runs.zip").read_bytes()
    evaluation = scored(member("lark", challenge), phase, file(runs, "runs.zip")).evaluation
    s3 = evaluation.slices["all"]["S3"]

    page = client.get(phase.get_absolute_url()).text
    assert page.count('<td class="heat') == 9
    assert f"{s3['auroc']:.3f}" in page
    table = client.get(phase.get_absolute_url(), {"slice": "S3"}).text
    assert f"{s3['paper_auroc']:.3f}" in table
    assert f"{100 * s3['paper_coverage']:.1f}" in table

    edit(phase, feedback="scores")
    assert f"{s3['auroc']:.3f}" not in client.get(phase.get_absolute_url(), {"slice": "S3"}).text


@pytest.mark.usefixtures("plain_wer")
class TestPlainWer(TaskConformance):
    task = "wer"

    def reference_line(self, item, answer):
        return f"{item} {('good morning', 'thank you')[answer]}"

    submission_line = reference_line


def test_metric_without_a_direction_cannot_rank(challenge, organizer, monkeypatch):
    usual = Slu().metrics(Slu().parse_options({}))
    aimless = Metric("aimless", "Aimless", "", usual[0].aggregate, better=None, ideal=0.5)
    monkeypatch.setattr(Slu, "metrics", lambda self, options: [*usual, aimless])
    phase = make_phase(challenge)
    assert "aimless" not in phase.active_setup.rankable
    assert AdminForm(organizer, phase.task).save(ranking_metric="aimless").context["adminform"].errors

    monkeypatch.setattr(Slu, "ranking_metric", "aimless")
    assert make_phase(challenge, track="two").setups.get().findings[0]["code"] == "unrankable-metric"
    with pytest.raises(ValueError, match="better='min'"):
        Metric("error", "Error", "", aimless.aggregate, better="min")


def test_stored_board_that_ranks_without_a_direction_says_what_counts(challenge, phase, owner, organizer, visit):
    scored(owner, phase, "ABCD")
    stored = [each | {"better": None} for each in phase.active_setup.metric_descriptions]
    change(phase.active_setup, metric_descriptions=stored)
    assert "or else its latest" in visit(owner).get(phase.get_absolute_url()).text
    assert "cannot rank" in visit(organizer).get(f"/admin/challenges/challenge/{challenge.pk}/dashboard/").text
