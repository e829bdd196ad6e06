"""classification, regression and detection on a site, and `speechboard compare` beside its boards."""

import csv
import io

import pytest
from django.conf import settings

from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.models import Phase
from speechboard.cli.main import main
from tests.site.cast import drain, file, make_phase, member, scored

DEMO = settings.RESOURCES / "fixtures/labels"
PICTURES = {"emotions": 'class="heat heat-', "mos": '<circle class="open"', "deepfakes": "<polyline"}


def cells(text):
    return [{**row, "team": "", "standing": ""} for row in csv.DictReader(io.StringIO(text.lstrip("\ufeff")))]


def test_each_task_has_a_report_with_a_picture_and_the_table_that_compare_writes(organizer, visit, tmp_path):
    challenge = import_bundle(DEMO, organizer)
    drain()
    users = {name: member(name, challenge) for name in ("wren", "heron", "kestrel")}
    for slug, picture in PICTURES.items():
        phase, paths = Phase.objects.get(task__slug=slug), []
        for name, user in users.items():
            paths.append(path := DEMO / "submissions" / name / f"{slug}.csv")
            sent = scored(user, phase, file(path.read_bytes(), path.name), system_name=name)
        assert phase.active_setup.findings == []
        assert picture in visit(user).get(f"/submissions/{sent.pk}/report/").text
        flags = [f"--option={key}={value}" for key, value in phase.active_setup.options.items()]
        flags += [f"--rank-by={phase.ranking_key}", f"--reference={DEMO}/references/{slug}.csv"]
        assert main(["compare", phase.task.kind, *flags, f"--table={tmp_path}/t.csv", *map(str, paths)]) == 0
        download = visit(user).get(f"/phases/{phase.pk}/leaderboard.csv").getvalue().decode()
        assert cells((tmp_path / "t.csv").read_text()) == cells(download)


def table(header, cell_of, item="u{}"):
    rows = (f"{item.format(number * 7919 % 1000, cell_of(number))},{cell_of(number)}\n" for number in range(200))
    return file(f"{header}\n{''.join(rows)}", "table.csv")


@pytest.mark.parametrize("kind", ["classification", "regression", "detection"])
def test_a_hidden_phase_goes_live_with_a_private_half_unless_its_ids_tell(challenge, owner, kind):
    rules = {"feedback": "scores", "setup": {"private_share": 0.5}}

    def label(number):
        return number * number % 11 % 2

    phase = make_phase(challenge, kind, table("id,label", label), **rules)
    metrics = scored(owner, phase, table("id,prediction", label)).evaluation.metrics
    assert [each[phase.ranking_key] for each in metrics.values()] == [0 if kind == "detection" else 1] * 3
    telling = make_phase(challenge, kind, table("id,label", label, "u{}x{}"), slug="telling", **rules)
    assert (telling.active_setup, telling.setups.get().findings[0]["code"]) == (None, "ids-tell-answers")


@pytest.mark.parametrize(
    ("kind", "reference", "submission", "shown"),
    [
        ("classification", "id,label\na,<b>x</b>\nb,y\n", "a,y\n", "Missing"),
        ("classification", "id,label\na,<b>x</b>\nb,y\n", "a,<b>x</b>\nb,y\n", "Every answer is right"),
        ("regression", "id,<b>x</b>,y\na,1,2\nb,2,1\n", "id,<b>x</b>,y\na,1e14,2\nb,0,2\n", "By target"),
        ("regression", "a,0\n<b>x</b>,1e-9\n", "a,0\n<b>x</b>,1e-9\n", "Every answer is right"),
        ("detection", "a,1\n<b>x</b>,0\n", "<b>x</b>,5\n", "No threshold beats"),
    ],
)
def test_a_report_of_an_odd_file_is_shown_as_text(challenge, owner, visit, kind, reference, submission, shown):
    phase = make_phase(challenge, kind, file(reference, "r.csv"))
    sent = scored(owner, phase, file(submission, "h.csv"))
    pages = [visit(owner).get(url).text for url in (f"/submissions/{sent.pk}/report/", phase.get_absolute_url())]
    assert shown in pages[0] and "<b>x" not in "".join(pages)
