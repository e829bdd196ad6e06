"""What ordinary input does to ASR-BLEU, with human speech and a real Whisper, and with each other recognizer."""

import numpy as np
import pytest

from speechboard_scoring import ModelUnavailable, evaluate
from speechboard_scoring.inference.local import whisper
from tests.parts import require
from tests.scoring import tiny_models
from tests.scoring.fake_model_server import FakeServer, Reply
from tests.scoring.model_clips import WHISPER, read_aloud, spanish, spoken, tone
from tests.scoring.s2st_files import SENTENCES, Files, write_clip, write_rows

SPANISH_PROMPTS = ["conf-onlyperson", "vm-tempgreeting", "agent-incorrect", "conf-getconfno", "auth-incorrect"]


def score(folder, clips, translations, **options):
    require(whisper.is_available(WHISPER), f"{WHISPER} cannot be downloaded")
    rows = []
    for number, (samples, translation) in enumerate(zip(clips, translations, strict=True)):
        write_clip(folder / f"hyp/u{number}.wav", samples)
        write_clip(folder / f"ref/u{number}.wav", tone(len(samples) / 16_000))
        rows.append({"id": f"u{number}", "translation": {"en": translation}, "wav_path": f"u{number}.wav"})
    write_rows(folder / "ref/rows.jsonl", rows)
    return evaluate("s2st", folder / "ref", folder / "hyp", {"asr": WHISPER} | options)


@pytest.mark.torch
def test_human_speech_keeps_its_score_beside_a_laugh_that_the_recognizer_loops_on(tmp_path):
    clips, texts = zip(*read_aloud(), strict=True)
    honest = score(tmp_path / "honest", clips, texts)
    assert (honest.metrics["asr_bleu"] > 60, honest.metrics["slc_0.2"], honest.findings) == (True, 1, [])
    laughing = score(tmp_path / "laughing", [*clips, spoken("ha " * 30)], [*texts, "Ha ha!"])
    assert laughing.metrics["asr_bleu"] > 0.9 * honest.metrics["asr_bleu"]


@pytest.mark.torch
@pytest.mark.parametrize("options", [{}, {"source_language": "es"}], ids=["unstated", "stated"])
def test_spanish_that_is_spoken_again_earns_nothing(tmp_path, options):
    result = score(
        tmp_path, list(map(spanish, SPANISH_PROMPTS)), ["Please enter your number and the pound key."] * 5, **options
    )
    # In the second prompt this small model is sure of no language, so it passes, and is transcribed as nonsense.
    assert result.metrics["asr_bleu"] < 1
    assert result.statistics["duration_ratio"].tolist() == pytest.approx([0, 1, 0, 0, 0])
    assert result.findings[0].message.startswith("4 of 5 clips are not in the target language")


@pytest.mark.torch
@pytest.mark.parametrize(("language", "asr_bleu"), [("English", 100), ("Chinese", 0)])
def test_qwen_tells_the_language_too(tmp_path, language, asr_bleu):
    files = Files(tmp_path)
    del files.sources[1], files.rows[1]
    model = tiny_models.save_qwen_asr(tmp_path / "model", says=SENTENCES["a"], language=language)
    assert files.score(asr=model, asr_backend="qwen3").metrics["asr_bleu"] == pytest.approx(asr_bleu)


@pytest.mark.parametrize(("freely", "asr_bleu", "untranslated"), [(SENTENCES["a"], 100, False), ("雨停了。", 0, True)])
def test_served_recognizer_is_asked_what_it_hears_and_its_loops_are_removed(
    tmp_path, monkeypatch, freely, asr_bleu, untranslated
):
    def transcribe(request):
        is_forced = b'name="language"' in request.content
        return Reply({"text": SENTENCES["a"].replace("at ", "at " * 90) if is_forced else freely})

    files = Files(tmp_path)
    del files.sources[1], files.rows[1]
    with FakeServer(transcribe) as server:
        monkeypatch.setenv("SPEECHBOARD_ASR_URLS", server.url)
        result = files.score(asr="ears", asr_backend="server")
    assert (result.metrics["asr_bleu"], result.metrics["bleu"]) == pytest.approx((asr_bleu, 100))
    assert ["1 of 1 clips is not in" in finding.message for finding in result.findings] == [True] * untranslated


def test_a_clip_that_a_server_refuses_fails_alone_unless_all_speech_of_its_length_would(tmp_path, monkeypatch):
    files = Files(tmp_path)
    write_clip(files.hyp / "audio/b.wav", np.full(48_000, 0.5))
    marked = np.full(100, 2**14, "<i2").tobytes()

    def score_with(is_refused):
        def transcribe(request):
            return Reply("No.", 400) if is_refused(request.content) else Reply({"text": SENTENCES["a"]})

        with FakeServer(transcribe) as server:
            monkeypatch.setenv("SPEECHBOARD_ASR_URLS", server.url)
            return files.score(asr="ears", asr_backend="server")

    result = score_with(lambda content: marked in content)
    assert result.statistics["asr_text"].tolist() == [SENTENCES["a"], ""]
    assert [(each.code, '"b"' in each.message) for each in result.findings] == [("refused-clip", True)]
    with pytest.raises(ModelUnavailable, match="refused a request"):
        score_with(lambda content: len(content) > 96_000)
