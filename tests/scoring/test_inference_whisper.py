"""Real whisper-tiny on synthesized English."""

import itertools
import json
import os
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from speechboard_scoring.audio.clips import RATE
from speechboard_scoring.evaluation import evaluate
from speechboard_scoring.hooks import Hooks, ModelUnavailable
from speechboard_scoring.inference.local import whisper
from speechboard_scoring.inference.local.hub import locate
from speechboard_scoring.inference.local.whisper_alignment import first_frames
from speechboard_scoring.inference.local.whisper_decoding import log_mel
from speechboard_scoring.inference.words import with_tags
from tests.parts import require
from tests.scoring.model_clips import WHISPER, Remembering, clip_of, read_aloud, silence, spanish, spoken, tone

pytestmark = pytest.mark.slow

SENTENCES = [
    "My sister is reading a book about history.",
    "I would like a cup of coffee in the morning.",
    "Thank you very much for your help with the children.",
]


@pytest.fixture(scope="module")
def model():
    require(whisper.is_available(WHISPER), f"{WHISPER} cannot be downloaded")
    return WHISPER


@pytest.fixture
def copy(model, tmp_path):
    return shutil.copytree(locate(model), tmp_path / "model")


def hear(clips, model, language="en", hooks=None, timed=False):
    return whisper.transcribe(clips, language, str(model), hooks or Hooks(), timed=timed)


def write_clips(folder, sounds):
    folder.mkdir()
    for index, samples in enumerate(sounds):
        soundfile.write(folder / f"u{index}.wav", samples, RATE)
    return folder


@pytest.mark.torch
def test_a_faithful_system_outscores_a_garbled_one_and_silence(model, tmp_path):
    reference = write_clips(tmp_path / "reference", [tone(3, 200 + index) for index in range(len(SENTENCES))])
    rows = [
        {"id": f"u{index}", "text": "你好", "translation": {"en": text}, "wav_path": f"u{index}.wav"}
        for index, text in enumerate(SENTENCES)
    ]
    (reference / "reference.jsonl").write_text("\n".join(map(json.dumps, rows)))
    systems = {
        "faithful": [spoken(text) for text in SENTENCES],
        "garbled": [spoken(" ".join(reversed(text.strip(".").split()))) for text in SENTENCES],
        "silent": [silence(3) for _ in SENTENCES],
    }
    options = {"asr": model, "source_language": "zh", "target_language": "en"}
    scores = {
        name: evaluate("s2st", reference, write_clips(tmp_path / name, sounds), options).metrics["asr_bleu"]
        for name, sounds in systems.items()
    }
    assert scores["faithful"] > 60
    assert scores["garbled"] < 25
    assert scores["silent"] == 0


@pytest.mark.torch
def test_words_and_times_do_not_depend_on_batch_mates(model, tmp_path, capfd):
    clips = [clip_of(tmp_path, spoken(text)) for text in (SENTENCES[0], " ".join(SENTENCES))]
    together = hear(clips, model, timed=True)
    assert [each[:2] for each in together] == [hear([clip], model, timed=True)[0][:2] for clip in clips]
    assert [each.text for each in together] == [each.text for each in hear(clips, model)]
    assert "sister" in together[0].text
    assert capfd.readouterr() == ("", "")


@pytest.mark.torch
def test_a_long_clip_is_heard_and_timed_to_its_end(model, tmp_path):
    first, second, last = map(spoken, SENTENCES)
    clip = clip_of(tmp_path, silence(2), first, silence(2), second, silence(25), last)
    [transcript] = hear([clip], model, timed=True)
    starts = {word.text.strip(" .,").lower(): word.start for word in transcript.words}
    assert starts["my"] == pytest.approx(2, abs=0.4)
    assert starts["would"] == pytest.approx(len(first) / RATE + 4.2, abs=0.5)
    assert clip.seconds - 1.5 < starts["children"] < clip.seconds
    tagged = with_tags(transcript.words, [(0.5, "[Sigh]"), (len(first) / RATE + 2.5, "[Cough]")])
    assert tagged.startswith("[Sigh] My sister")
    assert "history. [Cough] I would" in tagged


@pytest.mark.torch
def test_the_language_is_forced(model, tmp_path):
    clip = clip_of(tmp_path, spoken(SENTENCES[0]))
    [transcript] = hear([clip], model, "zh-CN", timed=True)
    assert transcript.text != hear([clip], model)[0].text
    assert "".join(word.text for word in transcript.words).strip() == transcript.text
    with pytest.raises(ModelUnavailable, match='does not know the language "xx"'):
        hear([clip], model, "xx")


@pytest.mark.torch
def test_an_english_only_checkpoint_hears_english_and_refuses_chinese(copy, tmp_path):
    settings = json.loads((copy / "generation_config.json").read_text())
    for key in ("lang_to_id", "task_to_id", "alignment_heads"):
        del settings[key]
    (copy / "generation_config.json").write_text(json.dumps(settings | {"is_multilingual": False}))
    clip = clip_of(tmp_path, spoken(SENTENCES[0]))
    assert hear([clip], copy, timed=True)[0].words
    with pytest.raises(ModelUnavailable, match="does not know"):
        hear([clip], copy, "zh")


@pytest.mark.torch
def test_only_changed_clips_are_heard_again(model, tmp_path):
    hooks, clips = Remembering(), [clip_of(tmp_path, spoken(text)) for text in SENTENCES]
    before = hear(clips[:2], model, hooks=hooks)
    assert hear(clips, model, hooks=hooks)[:2] == before
    assert [total for _, total in hooks.work] == [2, 1]


@pytest.mark.torch
def test_one_pass_of_the_encoder_gives_the_texts_and_the_language_that_transformers_finds(model, tmp_path, monkeypatch):
    sounds = [spoken(SENTENCES[0]), spanish("agent-incorrect"), *(samples for samples, _ in read_aloud()[:3])]
    loaded, processor = whisper._load(model, "float32")
    features = processor(sounds, sampling_rate=RATE, return_tensors="pt").input_features.to(loaded.device)
    assert log_mel(sounds, processor.feature_extractor, loaded.device).allclose(features, atol=1e-3)
    texts = processor.batch_decode(loaded.generate(features, language="en"), skip_special_tokens=True)
    languages = [processor.decode([token]).strip("<|>") for token in loaded.detect_language(features).tolist()]

    encoded, writes, hooks = [], [], Hooks()
    monkeypatch.setattr(hooks, "remember", lambda entries: writes.append(len(entries)))
    with loaded.model.encoder.register_forward_pre_hook(lambda _, inputs: encoded.append(len(inputs[0]))):
        heard = hear([clip_of(tmp_path, sound) for sound in sounds], model, hooks=hooks)
    assert [each.text for each in heard] == [text.strip() for text in texts]
    assert [max(each.languages, key=each.languages.get) for each in heard] == languages
    assert (sum(encoded), writes, languages[:2]) == (5, [5], ["en", "es"])


@pytest.mark.torch
def test_broken_weights_give_no_transcript(copy, tmp_path):
    from safetensors.torch import load_file, save_file

    weights = {key: value.clone() for key, value in load_file(copy / "model.safetensors").items()}
    weights["model.encoder.conv1.bias"][0] = float("nan")
    save_file(weights, copy / "model.safetensors")
    with pytest.raises(ModelUnavailable, match="not a number"):
        hear([clip_of(tmp_path, tone(1))], copy)


@pytest.mark.torch
def test_a_folder_without_its_tokenizer_is_refused(copy, tmp_path):
    for name in ("tokenizer.json", "vocab.json", "merges.txt"):
        (copy / name).unlink()
    with pytest.raises(ModelUnavailable):
        hear([clip_of(tmp_path, tone(1))], copy)


@pytest.mark.torch
def test_silence_has_no_words(model, tmp_path):
    clips = [clip_of(tmp_path, silence(seconds)) for seconds in (0, 3, 45)]
    assert hear(clips, model, timed=True) == [("", [], {})] * 3


def test_pieces_fit_the_window_and_are_cut_in_pauses():
    samples = np.concatenate([tone(25), silence(0.4), tone(50)])
    pieces = whisper.split(samples)
    assert 25 < pieces[1].start < 25.4
    assert max(len(piece.samples) for piece in pieces) <= 30 * RATE
    assert np.array_equal(np.concatenate([piece.samples for piece in pieces]), samples)


@given(arrays(float, st.tuples(st.integers(1, 4), st.integers(1, 5)), elements=st.integers(-9, 9)))
def test_no_alignment_fits_better(fit):
    def total(starts):
        return sum(row[start:end].sum() for row, start, end in zip(fit, starts, [*starts[1:], None], strict=True))

    found = first_frames(fit)
    assert found == sorted(found)
    assert total(found) == max(map(total, itertools.combinations_with_replacement(range(fit.shape[1] + 1), len(fit))))


def test_a_hub_that_never_answers_costs_only_what_is_not_cached(model):
    program = (
        "import sys; from speechboard_scoring.inference.local import hub, whisper; hub.HUB_SECONDS = 0.2;"
        "print(*map(whisper.is_available, sys.argv[1:]), 'torch' in sys.modules)"
    )
    with socket.create_server(("127.0.0.1", 0)) as mute:
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{mute.getsockname()[1]}", "no_proxy": "127.0.0.1"}
        command = [sys.executable, "-c", program, model, "example/absent"]
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("True False False\n", "")
