"""Enhancement and synthesis on a site."""

import io
from importlib.util import find_spec

import lxml.html
import matplotlib.image
import numpy as np
import pytest
import soundfile

from speechboard.challenges.models import DataFile
from speechboard.challenges.screening import open_concerns, why_held
from speechboard.challenges.searching import references_for
from speechboard.core.storage import read_bytes
from speechboard.submissions.models import PartJob
from speechboard.submissions.uploads.submitting import submit
from speechboard.workers.runner import run_next
from speechboard_scoring.inference.local.whisper import is_available
from tests.parts import require
from tests.scoring.model_clips import WHISPER
from tests.site.cast import data_file, drain, file, make_phase, scored, zipped
from tests.site.rating_cast import ITEMS, clips


def test_a_report_plays_and_pictures_the_worst_clips_first(challenge, owner, rival, visit):
    phase, client = make_phase(challenge, "enhancement", clips()), visit(owner)
    sent = scored(owner, phase, clips(0.5, without=ITEMS[:1]))
    page = lxml.html.fromstring(client.get(f"/submissions/{sent.pk}/report/").text)
    cards = page.find_class("clip")
    shown = [float(card.findtext("dl/div/dd")) for card in cards]
    assert shown[:-1] == sorted(shown[:-1]) and "No clip was sent" in cards[-1].text_content()
    assert (len(cards[0].findall(".//img")), len(cards[-1].findall(".//audio"))) == (2, 1)
    for address in cards[0].xpath(".//audio/@src"):
        assert soundfile.info(io.BytesIO(client.get(address).content)).samplerate == 8000
    for address in cards[0].xpath(".//img/@src"):
        assert (client.get(address)["Content-Type"], visit(rival).get(address).status_code) == ("image/jpeg", 404)


def test_a_spectrogram_shows_a_tone_where_it_is(challenge, owner, visit):
    def sound(samples):
        soundfile.write(content := io.BytesIO(), samples, 48_000, format="WAV")
        return zipped({"u.wav": content.getvalue()})

    seconds = np.arange(48_000) / 48_000
    late_tone = np.sin(2 * np.pi * 18_000 * seconds) * (seconds > 0.5) / 2
    sent = scored(owner, make_phase(challenge, "enhancement", sound(late_tone)), sound(late_tone))
    picture = visit(owner).get(f"/submissions/{sent.pk}/report/0/answer.jpg").content
    brightness = matplotlib.image.imread(io.BytesIO(picture), "jpeg").sum(axis=2)
    assert brightness[:, 400].argmax() == pytest.approx(128 * (1 - 18 / 24), abs=2) and brightness[:, :200].max() < 40


def test_clean_clips_among_released_data_are_held_back(challenge):
    make_phase(challenge, "enhancement", clips(), feedback="none")
    assert why_held(data_file(challenge, file(clips(0.5).read(), "noisy.zip"), audience="teams")) == ""
    slip = data_file(challenge, file(clips(without=ITEMS[:2]).read(), "all.zip"), audience="teams")
    assert "22 of the 24 answers" in why_held(slip)


def test_the_texts_of_a_synthesis_task_can_be_released_as_they_are(challenge):
    texts = "u1|The rain has stopped at last, and the sun is out.\nu2|Please close the window before you go.\n"
    make_phase(challenge, "tts", file(texts, "meta.lst"), feedback="none", ranking_metric="usable")
    assert why_held(data_file(challenge, zipped({"meta.lst": texts}), audience="teams")) == ""
    same = data_file(challenge, file(texts, "meta.lst"), audience="teams")
    assert [each.is_final for each in open_concerns(same, references_for(DataFile.objects.get(pk=same.pk)))] == [False]


@pytest.mark.slow
def test_only_the_models_run_on_the_model_queue(challenge, owner):
    require(find_spec("speechmos"), "needs the dnsmos extra")
    phase = make_phase(challenge, "enhancement", clips(items=ITEMS[:2]), setup={"options": {"dnsmos": True}})
    sent = submit(owner, phase, clips(0.3, items=ITEMS[:2]))
    assert run_next("check") and run_next("score") and PartJob.objects.get().queue == "gpu"
    drain()
    evaluation = sent.evaluation
    assert (evaluation.queue, "speechmos" in evaluation.libraries) == ("score", True)
    assert 1 <= evaluation.metrics["all"]["dnsmos"] < 2 and evaluation.metrics["all"]["si_sdr"] > 9


@pytest.mark.slow
def test_chinese_synthesis_is_ranked_by_cer(challenge, owner):
    require(find_spec("torch") and is_available(WHISPER), f"needs the models extra and {WHISPER}")
    options = {"asr": WHISPER, "language": "zh"}
    phase = make_phase(challenge, "tts", file("u1|雨停了。\n", "meta.lst"), setup={"options": options})
    sent = scored(owner, phase, file(read_bytes(phase.active_setup.example_key), "example.zip"))
    phase.task.refresh_from_db()
    assert (phase.ranking_key, sent.evaluation.metrics["all"]["cer"] >= 1) == ("cer", True)
