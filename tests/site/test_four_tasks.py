"""asr, diarization, translation and verification, from their demo's files to their reports."""

import re

import pytest
from django.conf import settings

from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.models import Phase
from tests.site.cast import drain, file, make_phase, member, scored

DEMO = settings.RESOURCES / "fixtures/fourtasks"
FILES = {
    "asr": "transcripts.txt",
    "diarization": "turns.rttm",
    "translation": "translations.txt",
    "verification": "scores.txt",
}


def test_each_task_of_the_demo_has_a_board_with_intervals_and_a_report(organizer, visit):
    challenge = import_bundle(DEMO, organizer)
    drain()
    user = member("wren", challenge)
    client, pages = visit(user), {}
    for kind, name in FILES.items():
        phase = Phase.objects.get(task__kind=kind)
        sent = scored(user, phase, file((DEMO / "submissions/wren" / name).read_bytes(), name))
        assert phase.active_setup.findings == []
        assert bool(client.get(phase.get_absolute_url()).context["rows"][0].interval) == (kind != "verification")
        pages[kind] = client.get(f"/submissions/{sent.pk}/report/")
        if kind == "diarization":
            timeline = client.get(f"/submissions/{sent.pk}/report/0/").text
    assert "→" in pages["asr"].text and 'class="word substitution"' in pages["asr"].text
    assert all(re.search(f'class="error {kind}" d="M', timeline) for kind in ("missed", "false_alarm", "confusion"))
    worst = [row.metrics["chrf"] for row in pages["translation"].context["items"]]
    assert worst == sorted(worst) and "Der Nachtzug fährt um halb neun ab." in pages["translation"].text
    assert pages["verification"].text.count('<svg class="histogram') == 2
    assert len(re.search(r'<polyline points="([^"]+)"', pages["verification"].text)[1].split()) > 20


@pytest.mark.parametrize(
    ("kind", "reference", "submission", "shown"),
    [
        ("asr", "u1 a\nu2\n", "u1 a\nu2\n", "Every word is right"),
        ("asr", "u1 " + "a " * 150, "u1 <b>x</b>", "The whole of u1"),
        ("diarization", "s 1 <b>x</b> 0 5\nt 1 a 1 1\n", "s 1 <b>x</b> 0 0\n", "too few speakers in 1"),
        ("translation", "<b>x</b>\n\nb\n", "\n<b>x</b>\n\n", "Nothing"),
        ("verification", "1 a b\n0 a <b>x</b>\n", "1 a b\n0 a <b>x</b>\n", "gets every trial right"),
        ("verification", "1 a b\n0 a <b>x</b>\n", "5 a <b>x</b>\n", "No threshold beats"),
        ("verification", "1 a b\n0 a c\n", "1e308 a b\n-1e308 a c\n", "no spread"),
    ],
)
def test_a_report_of_an_odd_file_is_shown_as_text(challenge, owner, visit, kind, reference, submission, shown):
    sent = scored(owner, make_phase(challenge, kind, file(reference, "r.txt")), file(submission, "h.txt"))
    pages = [visit(owner).get(f"/submissions/{sent.pk}/report/{end}").text for end in ("", "0/")]
    assert shown in pages[0]
    assert "<b>x" not in "".join(pages)
