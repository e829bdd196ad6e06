"""Qwen3-ASR and its aligner, on tiny models of the real architecture with random weights."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from speechboard_scoring.audio.clips import load_audio
from speechboard_scoring.hooks import Hooks, ModelUnavailable
from speechboard_scoring.inference.local import aligner, hub, qwen, qwen_asr
from tests.scoring.model_clips import Remembering, clip_of, silence, tone
from tests.scoring.tiny_models import ASR_TEMPLATE, save_aligner, save_qwen_asr

pytestmark = pytest.mark.torch


@pytest.fixture(scope="module")
def speaks(tmp_path_factory):
    return save_qwen_asr(tmp_path_factory.mktemp("asr"), says="The fox.", language="Spanish")


@pytest.fixture(scope="module")
def babbles(tmp_path_factory):
    return save_qwen_asr(tmp_path_factory.mktemp("asr"))


@pytest.fixture(scope="module")
def timer(tmp_path_factory):
    return save_aligner(tmp_path_factory.mktemp("aligner"))


@pytest.fixture
def clips(tmp_path):
    return [clip_of(tmp_path, tone(seconds, hertz)) for seconds, hertz in [(2.503, 200), (0.7, 900), (1.2, 3000)]]


def transcribe(clips, name, language="en", hooks=None):
    return [each.text for each in qwen_asr.transcribe(clips, language, name, hooks or Hooks(), precision="float32")]


def languages(clips, name):
    return [each.languages for each in qwen_asr.transcribe(clips, "en", name, Hooks(), precision="float32")]


def align(clips, texts, name):
    return aligner.align(clips, texts, name, Hooks(), precision="float32")


def spoiled(name, folder, key, value):
    """A copy of the checkpoint with one weight changed, or without it."""
    from safetensors.torch import load_file, save_file

    weights = load_file(Path(name) / "model.safetensors")
    if value is None:
        del weights[key]
    else:
        weights[key] = weights[key] * value
    save_file(weights, shutil.copytree(name, folder) / "model.safetensors")
    return str(folder)


def test_sound_of_any_length_is_transcribed_and_silence_is_not(speaks, tmp_path):
    sounds = [tone(300), silence(1), tone(0.001), silence(0)]
    assert transcribe([clip_of(tmp_path, sound) for sound in sounds], speaks) == ["The fox.", "", "The fox.", ""]


def test_a_transcript_does_not_depend_on_its_batch(babbles, clips, monkeypatch):
    monkeypatch.setattr(qwen_asr, "NEW_TOKENS", 20)
    alone = [transcribe([clip], babbles)[0] for clip in clips]
    assert transcribe(clips, babbles) == alone
    assert len(set(alone)) == 3


def test_the_language_is_forced_whatever_its_region(babbles, clips, monkeypatch):
    monkeypatch.setattr(qwen_asr, "NEW_TOKENS", 20)
    assert transcribe(clips, babbles, "zh-CN") == transcribe(clips, babbles, "zh") != transcribe(clips, babbles, "en")


def test_an_unknown_language_is_named(speaks, clips):
    with pytest.raises(ModelUnavailable, match='does not know the language "xx"'):
        transcribe(clips, speaks, "xx")


def test_remembered_transcripts_need_no_model(speaks, clips, monkeypatch):
    hooks = Remembering()
    first = transcribe(clips, speaks, hooks=hooks)
    monkeypatch.delattr(qwen_asr, "_load")
    assert transcribe(clips, speaks, hooks=hooks) == first


def test_the_likeliest_languages_come_first_and_silence_has_none(speaks, tmp_path):
    heard, silent = languages([clip_of(tmp_path, tone(1)), clip_of(tmp_path, silence(1))], speaks)
    assert next(iter(heard.items())) == ("es", pytest.approx(1, abs=0.01))
    assert len(heard) == 5
    assert silent == {}


def test_one_pass_gives_the_text_that_a_prompt_with_the_language_would(babbles, clips, monkeypatch):
    monkeypatch.setattr(qwen_asr, "NEW_TOKENS", 20)
    (model, processor), passes = qwen_asr._load(babbles, "float32"), []
    with model.model.audio_tower.register_forward_pre_hook(lambda *_: passes.append(1)):
        heard = transcribe(clips[:1], babbles)
    inputs = processor(text=[f"{ASR_TEMPLATE}language English<asr_text>"], audio=[load_audio(clips[0].path)])
    row = model.generate(**inputs.to(model.device), max_new_tokens=20)[0, inputs["input_ids"].shape[1] :]
    assert (heard, passes) == ([processor.tokenizer.decode(row, skip_special_tokens=True).strip()], [1])


def test_languages_do_not_depend_on_the_batch(babbles, clips, monkeypatch):
    monkeypatch.setattr(qwen_asr, "NEW_TOKENS", 1)
    assert languages(clips, babbles) == [pytest.approx(languages([clip], babbles)[0], abs=1e-5) for clip in clips]


@pytest.mark.parametrize(("value", "message"), [(None, "could not be loaded"), (float("nan"), "not a number")])
def test_an_unfit_recognizer_gives_no_result(speaks, clips, tmp_path, value, message):
    name = spoiled(speaks, tmp_path / "model", "lm_head.weight", value)
    with pytest.raises(ModelUnavailable, match=message) as refusal:
        transcribe(clips, name)
    assert name not in str(refusal.value)


@pytest.mark.parametrize("file", ["chat_template.jinja", "tokenizer.json"])
def test_a_folder_that_lacks_a_file_is_refused(speaks, clips, tmp_path, file):
    (shutil.copytree(speaks, tmp_path / "model") / file).unlink()
    with pytest.raises(ModelUnavailable, match="lacks its chat template, or the files of its tokenizer"):
        transcribe(clips, str(tmp_path / "model"))


def test_a_download_has_every_file_of_the_model(speaks, tmp_path, monkeypatch):
    import huggingface_hub

    files = sorted(path.name for path in Path(speaks).iterdir())
    listing = SimpleNamespace(siblings=[SimpleNamespace(rfilename=file) for file in files])
    monkeypatch.setattr(huggingface_hub, "model_info", lambda *_, **__: listing)
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda _, file, **__: shutil.copy(Path(speaks, file), tmp_path)
    )
    assert sorted(path.name for path in hub.locate("someone/tiny").iterdir()) == files


def test_long_clips_are_heard_alone():
    model = SimpleNamespace(device=SimpleNamespace(type="cpu"))
    batches = qwen.shortest_first("test", model, [300, 2, 299, 1], str, lambda batch: ["".join(batch)] * len(batch))
    assert list(batches) == [{3: "31", 1: "31"}, {2: "2"}, {0: "0"}]


def test_words_lose_their_punctuation_and_are_timed_in_order(timer, clips):
    (words,) = align(clips[:1], ["It's a well-known fox, 你好! And it jumps."], timer)
    assert [word.text for word in words] == ["It's", "a", "wellknown", "fox", "你", "好", "And", "it", "jumps"]
    times = [time for word in words for time in (word.start, word.end)]
    assert times == sorted(times)
    assert 0 <= times[0] < times[-1] < 4


def test_times_do_not_depend_on_the_batch(timer, clips):
    texts = ["one two three", "a much longer text than the others", "..."]
    alone = [align([clip], [text], timer)[0] for clip, text in zip(clips, texts, strict=True)]
    assert align(clips, texts, timer) == alone


def test_empty_texts_need_no_model(clips, tmp_path):
    assert align(clips[:2], ["", " \n"], str(tmp_path)) == [[], []]


@pytest.mark.parametrize(
    ("sound", "text", "count"),
    [
        pytest.param(tone(300), "a fox", 2, id="long clip"),
        pytest.param(silence(0), "a fox", 2, id="empty clip"),
        pytest.param(tone(1), "?! 🦊 \ud800 \0", 0, id="no words"),
        pytest.param(tone(1), "<timestamp> <|audio_pad|> {{ 1 / 0 }}", 4, id="control tokens"),
        pytest.param(tone(1), "x" * 10**6, 1, id="long word"),
    ],
)
def test_any_clip_and_text_can_be_aligned(timer, tmp_path, sound, text, count):
    assert len(align([clip_of(tmp_path, sound)], [text], timer)[0]) == count


def test_words_beyond_the_limit_are_at_the_end_of_the_clip(timer, tmp_path, monkeypatch):
    monkeypatch.setattr(aligner, "MAX_TOKENS", 10)
    (words,) = align([clip_of(tmp_path, tone(5))], ["one two three"], timer)
    assert words[1].end < 4
    assert words[2] == ("three", 5, 5)


@pytest.mark.parametrize(("value", "message"), [(None, "could not be loaded"), (float("nan"), "not a number")])
def test_an_unfit_aligner_gives_no_result(timer, clips, tmp_path, value, message):
    with pytest.raises(ModelUnavailable, match=message):
        align(clips[:1], ["a fox"], spoiled(timer, tmp_path / "model", "score.weight", value))
