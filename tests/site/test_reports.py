"""Reports show a team its errors, and nothing that it may not see."""

import io
import json
import re
import shutil
from pathlib import Path

import pytest
import soundfile
from django.conf import settings
from django.core.files.storage import default_storage

from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.models import Phase
from speechboard.config.resources import task_template_folders
from speechboard.core.storage import store_bytes
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.submissions.evaluations import details
from speechboard_scoring.task import Task
from speechboard_scoring.tasks.s2st import S2st
from speechboard_scoring.tasks.slu import Slu
from tests.live.parts import s3
from tests.scoring.s2st_files import Files, noise
from tests.site.cast import drain, edit, file, make_phase, member, scored

SESSIONS = "easy 1 A 0 2 one two\nhard 1 A 0 4 the cat sat down here\n"
HEARD = "easy 1 x 0 2 one two\nhard 1 <i> 0 4 the <b> sat down\nhard 1 <i> 50 51 late\n"


def url(submission, rest=""):
    return f"/submissions/{submission.pk}/report/{rest}"


def zipped(folder):
    return file(Path(shutil.make_archive(folder, "zip", folder)).read_bytes(), f"{folder.name}.zip")


@pytest.fixture
def translate(challenge, owner, tmp_path):
    """Utterance a lasts 1.5 seconds in the submission, and b 1 second."""

    def submit(setup=None, **fields):
        files = Files(tmp_path)
        files.replace_clip("long.wav", noise(1.5, 7, 48_000), 48_000)
        files.save()
        track = challenge.tracks.create(slug="one", title="Track one")
        track.tasks.create(slug="s2st", kind="s2st", title="Task s2st", ranking_metric="bleu")
        return scored(owner, make_phase(challenge, "s2st", zipped(files.ref), setup=setup, **fields), zipped(files.hyp))

    return submit


def test_worst_session_comes_first_and_opens_with_its_errors_marked(challenge, owner, visit):
    submission = scored(owner, make_phase(challenge, "tsa-asr", file(SESSIONS, "ref.stm")), file(HEARD, "hyp.stm"))
    client = visit(owner)
    assert url(submission) in client.get(submission.get_absolute_url()).text
    page = client.get(url(submission)).text
    assert re.findall(r'report/(\d)/">(\w+)', page) == [("1", "hard"), ("0", "easy")]
    assert "By speakers" in page and "By overlap" in page

    session = client.get(url(submission, "1/")).text
    assert re.findall(r'"unseen">(\w+):', session) == ["substitution", "deletion", "insertion"]
    assert "<del>cat</del><ins>&lt;b&gt;</ins>" in session
    assert "<i>" not in session
    assert [client.get(url(submission, rest)).status_code for rest in ("2/", "1/answer.flac")] == [404, 404]


def test_missed_questions_are_paged_with_their_right_answers(challenge, owner, visit):
    rows = [{"id": f"q{n}", "question": f"Why {n}?", "options": ["Rain", "Snow"], "answer": "B"} for n in range(45)]
    reference = "\n".join(json.dumps(row | {"type": f"kind{n % 15:02}"}) for n, row in enumerate(rows))
    submission = scored(owner, make_phase(challenge, reference=file(reference, "q.jsonl")), "B" + "A" * 45)
    client = visit(owner)
    assert submission.evaluation.status == "rejected"
    assert "was not scored" in client.get(url(submission)).text

    upload = file("id,answer\nq0,B\n" + "".join(f"q{n},A\n" for n in range(1, 45)))
    submission = scored(owner, submission.phase, upload)
    first, second = (client.get(url(submission), {"page": n, "by-type": n}).text for n in (1, 2))
    assert re.findall(r"Why (\d+)", first + second) == [str(n) for n in range(1, 45)]
    assert second.count("<strong>B</strong> Snow") == 4
    assert re.findall(r'"name">kind(\d+)', second) == ["12", "13", "14"]
    assert client.get(url(submission), {"page": "x"}).status_code == 200
    assert client.get(url(submission, "0/")).status_code == 404

    low, high = submission.evaluation.intervals["all"]["accuracy"]
    assert f"95%: {100 * low:.2f} to {100 * high:.2f}" in client.get(submission.get_absolute_url()).text


def test_clips_play_whole_or_by_range(translate, owner, visit):
    submission, client = translate(), visit(owner)
    source, answer = re.findall(r'<audio [^>]*src="([^"]+)"', client.get(url(submission)).text)[:2]
    assert [soundfile.info(io.BytesIO(client.get(each).content)).duration for each in (source, answer)] == [1, 1.5]
    whole = client.get(answer)
    assert (whole["Content-Type"], whole["X-Content-Type-Options"]) == ("audio/flac", "nosniff")
    assert whole["Cache-Control"].startswith("private")
    size = len(whole.content)
    for wanted, start, stop in [("0-1", 0, 2), ("9-", 9, size), ("-5", size - 5, size), ("3-99999999", 3, size)]:
        part = client.get(answer, headers={"Range": f"bytes={wanted}"})
        assert (part.status_code, part.content) == (206, whole.content[start:stop])
        assert part["Content-Range"] == f"bytes {start}-{stop - 1}/{size}"
    for wanted, status in [(f"{size}-", 416), ("-0", 416), ("5-2", 200), ("0-1,4-5", 200)]:
        assert client.get(answer, headers={"Range": f"bytes={wanted}"}).status_code == status


def test_what_the_models_said_stands_beside_the_clip(translate, owner, visit, monkeypatch):
    real = S2st.score
    said = {"asr_text": "the train", "emotion": 4.0, "emotion_reason": "Both <calm>.", "heard_emotion": "calm"}
    monkeypatch.setattr(S2st, "score", lambda *args: real(*args).assign(**said))
    page = visit(owner).get(url(translate())).text
    assert "the train" in page
    assert "4 of 5.</strong> Both &lt;calm&gt;." in page
    assert "1.5 to 1.6: 1" in page


@pytest.mark.parametrize("feedback", ["scores", "none"])
def test_only_released_items_of_the_visible_subset_can_be_reached(translate, organizer, owner, rival, visit, feedback):
    submission, client = translate({"private_groups": ["b"]}, feedback=feedback), visit(owner)
    for reveal in (False, True):
        if reveal:
            reveal_now(organizer, submission.phase)
        page = client.get(url(submission)).text
        assert "would give the reference away" in page
        assert "window" not in page
        assert client.get(url(submission, "0/reference.flac")).status_code == 404

    edit(submission.phase, items_released=True)
    page = client.get(url(submission)).text
    assert "close the window" in page and "rain has stopped" not in page
    assert soundfile.info(io.BytesIO(client.get(url(submission, "0/answer.flac")).content)).duration == 1
    assert client.get(url(submission, "1/answer.flac")).status_code == 404
    for rest in ("", "0/answer.flac"):
        assert visit(rival).get(url(submission, rest)).status_code == 404
        assert visit().get(url(submission, rest)).status_code == 302


def test_stance_has_a_curve_and_two_histograms_for_each_dimension(visit):
    bundle = settings.RESOURCES / "fixtures/stancebench"
    user = member("lark", import_bundle(bundle))
    drain()
    runs = file((bundle / "submissions/lark/runs.zip").read_bytes(), "runs.zip")
    submission = scored(user, Phase.objects.get(), runs)
    page = visit(user).get(url(submission)).text
    areas = [f"{values['auroc']:.3f}" for _, values in sorted(submission.evaluation.slices["all"].items())]
    assert re.findall(r">AUROC ([\d.]+)</text>", page) == areas
    assert page.count('class="histogram') == 18


def test_task_without_a_template_gets_its_slices_and_items(challenge, owner, visit, monkeypatch):
    monkeypatch.setattr(Slu, "name", "other")
    monkeypatch.setattr(Slu, "report", Task.report)
    phase = make_phase(challenge, reference=file("id,answer,type\nq1,A,who\nq2,B,when\n"))
    page = visit(owner).get(url(scored(owner, phase, "AC"))).text
    assert re.findall(r'"name">(\w+)', page) == ["when", "who", "q1", "q2"]


def test_session_far_longer_than_its_reference_is_not_aligned(challenge, owner, visit):
    phase = make_phase(challenge, "tsa-asr", file(SESSIONS, "ref.stm"))
    submission = scored(owner, phase, file("easy 1 x 0 2" + " again" * 6000, "hyp.stm"))
    client = visit(owner)
    assert "This session is not aligned" in client.get(url(submission, "0/")).text
    assert client.get(url(submission, "1/")).text.count("deletion:") == 5


def test_one_detail_is_fetched_from_s3_without_the_rest(tmp_path, settings, monkeypatch):
    packed = details.write(tmp_path / "details", [b"x" * 100_000, b"", b"wanted", b"x" * 100_000], 4).read_bytes()
    assert len(packed) < 101_000
    with s3() as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        bucket = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": {"bucket_name": "files"}}
        settings.STORAGES = settings.STORAGES | {"default": bucket}
        key, sizes = store_bytes("details", packed), []
        events = default_storage.connection.meta.client.meta.events
        events.register("after-call.s3.GetObject", lambda parsed, **_: sizes.append(parsed["ContentLength"]))
        assert details.find(key, 2).read() == b"wanted"
        assert 0 < sum(sizes) < 100
        assert details.find(key, 1) is None


def test_templates_are_looked_for_in_the_package_of_a_task(tmp_path, monkeypatch):
    for folder in ("echo/templates", "echo-1.dist-info"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "echo-1.dist-info/entry_points.txt").write_text("[speechboard.tasks]\necho = echo.task:Echo\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert tmp_path / "echo/templates" in task_template_folders()
