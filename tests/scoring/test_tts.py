from importlib.util import find_spec

import numpy as np
import pytest
import soxr

from speechboard_scoring import InvalidReference, evaluate
from speechboard_scoring.audio.copies import holds_copy
from speechboard_scoring.evaluation import open_reference, open_submission
from speechboard_scoring.inference import listening
from speechboard_scoring.inference.local import runtime, whisper
from speechboard_scoring.inference.words import Transcript
from speechboard_scoring.measures.normalizers.heard import normalize
from speechboard_scoring.task import get_task
from tests.parts import require
from tests.scoring.model_clips import WHISPER, Remembering, read_aloud, spoken
from tests.scoring.s2st_files import noise, write_clip

TTS = get_task("tts")
PROMPT = noise(2, seed=5)


@pytest.fixture
def folder(tmp_path):
    write_clip(tmp_path / "ref/prompt-wavs/p.wav", PROMPT)
    return tmp_path


def read(folder, name, text, **options):
    (folder / "ref" / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    with open_reference(TTS, folder / "ref", TTS.parse_options(options)) as (reference, _):
        return [(each.id, each.text, each.clip is not None) for each in reference.utterances]


@pytest.mark.parametrize(
    ("name", "text", "has_prompt"),
    [
        ("meta.lst", "u1|Other words.|prompt-wavs/p.wav|Rain, then sun.\n", True),
        ("meta.lst", "u1|Other words.|prompt-wavs/p.wav|Rain, then sun.|wavs/u1.wav\r\n\r\n".encode("utf-16"), True),
        ("hardcase.lst", "u1.wav|Rain, then sun.|/home/someone/prompt-wavs/p.wav", True),
        ("lines.txt", "u1 | Other words. | prompt-wavs\\p.wav | Rain, then sun.", True),
        ("lines.txt", "u1|Rain, then sun.", False),
        ("text", "u1 Rain, then sun.", False),
        ("rows.tsv", "id\ttext\nu1.WAV\tRain, then sun.", False),
        ("rows.csv", 'ID,Text,Prompt audio\nu1,"Rain, then sun.",p.wav', True),
        ("rows.jsonl", '{"id": "u1", "text": "Rain, then sun.", "prompt": null}', False),
    ],
)
def test_each_form_of_a_reference_gives_the_same_item(folder, name, text, has_prompt):
    assert read(folder, name, text) == [("u1", "Rain, then sun.", has_prompt)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("u1|Words.|prompt-wavs/p.wav|This | or that.", "is neither"),
        ("u1|This | or that.", "is neither"),
        ("u1|Words.|gone.wav|Rain.", "matches no file"),
        ("u1|Words.|prompt-wavs/p.wav|", "is empty"),
        ("../u1|Rain.", "No clip can be named"),
        ("u1|Rain.\nu1|Sun.", "the two differ"),
        ("u1|雨停了。", "Set the option language to zh"),
    ],
)
def test_a_faulty_reference_is_refused(folder, text, message):
    with pytest.raises(InvalidReference, match=message):
        read(folder, "meta.lst", text, asr="any")


def test_of_seed_tts_evals_lists_only_meta_lst_is_read(folder):
    (folder / "ref/hardcase.lst").write_text("h1|Sun.")
    assert read(folder, "meta.lst", "u1|Rain.") == [("u1", "Rain.", False)]


@pytest.fixture
def heard_as(folder, monkeypatch):
    """Scores clips of which a stand-in for Whisper hears what a test says."""
    monkeypatch.setattr(runtime, "pin", lambda role, name: name)
    monkeypatch.setattr(listening, "precision_here", lambda options: "float32")

    def score(pairs, **options):
        (folder / "ref/meta.lst").write_text("".join(f"u{at}|{text}\n" for at, (text, _) in enumerate(pairs)))
        for at, (_, heard) in enumerate(pairs):
            if heard is not None:
                write_clip(folder / f"sent/u{at}.wav", noise(0.3, at))
        texts = [Transcript(heard, []) for _, heard in pairs if heard is not None]
        monkeypatch.setattr(whisper, "transcribe", lambda *_, **__: texts)
        return evaluate("tts", folder / "ref", folder / "sent", {"asr": "any"} | options)

    return score


def test_the_preset_takes_the_mean_of_each_clips_own_rate_without_a_cap(heard_as):
    pairs = [
        ("Don't go, Ann!", "dont GO ann"),
        ("Yes.", "yes " * 31),
        ("A well-known tale.", "a wellknown tale"),
        ("No", None),
    ]
    assert heard_as(pairs, preset="seed-tts").metrics["wer"] == pytest.approx((1 / 3 + 30 + 0 + 1) / 4)
    assert heard_as(pairs, preset="seed-tts", error_rate="pooled").metrics["wer"] == pytest.approx(32 / 8)


def test_chinese_is_ranked_by_character_and_says_that_paraformer_is_missing(heard_as):
    options = {"preset": "seed-tts", "language": "zh"}
    result = heard_as([("这里的雨，停了。", "這裡的魚 停了")], **options)
    assert result.metrics["cer"] == result.metrics["wer"] == pytest.approx(1 / 6)
    assert "in_place_of:Paraformer" in result.signature
    assert TTS.ranking_metric_under(TTS.parse_options(options)) == "cer"
    assert "Paraformer" in TTS.caveats(TTS.parse_options(options))[0]
    assert TTS.caveats(TTS.parse_options({"preset": "seed-tts"})) == []


@pytest.mark.parametrize(
    ("text", "heard", "language"),
    [
        ("Mr. Lee paid twenty dollars.", "Mister Lee paid $20", "en"),
        ("雨停了。", "雨 停了", "zh"),
        ("Grüß dich!", "grüß dich", "de"),
    ],
)
def test_the_usual_rule_forgives_how_a_recognizer_writes(text, heard, language):
    assert normalize(text, "auto", language) == normalize(heard, "auto", language) != ""


def test_a_transcript_that_the_normalizer_cannot_read_fails_no_submission():
    assert normalize("(" * 5000 + " rain", "auto", "en") == "rain"


@pytest.mark.parametrize(
    "copy",
    [
        PROMPT,
        3 * PROMPT.clip(-0.25, 0.25),
        np.pad(PROMPT / 10, (777, 9000)),
        PROMPT[5000:20_000],
        np.concatenate([PROMPT, noise(6, seed=1)]),
        PROMPT + noise(2, seed=1) / 3,
    ],
    ids=["plain", "louder", "padded", "cut", "continued", "with noise"],
)
def test_a_copy_of_the_prompt_earns_what_a_missing_clip_does(folder, copy):
    read(folder, "meta.lst", "u1|Words.|prompt-wavs/p.wav|Rain.\nu2|Words.|prompt-wavs/p.wav|Sun.")
    write_clip(folder / "sent/u2.wav", noise(2, seed=2))
    missing = evaluate("tts", folder / "ref", folder / "sent")
    write_clip(folder / "sent/u1.flac", soxr.resample(copy, 16_000, 24_000), 24_000)
    copied = evaluate("tts", folder / "ref", folder / "sent")
    assert (copied.metrics, copied.metrics["usable"]) == (missing.metrics, 0.5)
    assert [each.code for each in copied.findings] == ["copied-clip"]


def test_other_speech_in_the_same_voice_is_no_copy():
    people = [samples for samples, _ in read_aloud()]
    machine = [spoken(text) for text in ("This is how I sound.", "This is the way home.", "Yes.")]
    for sounds in (people, machine):
        assert [[holds_copy(one, other) for one in sounds] for other in sounds] == np.eye(len(sounds)).tolist()


@pytest.mark.slow
@pytest.mark.torch
def test_parts_leave_nothing_for_real_models_to_do_and_human_speech_beats_noise(folder):
    require(find_spec("torch") and find_spec("speechmos") and whisper.is_available(WHISPER), "needs the models")
    speech, given = read_aloud()[1::3], {"asr": WHISPER, "dnsmos": True, "precision": "float32"}
    read(
        folder, "meta.lst", "".join(f"u{at}|Words.|prompt-wavs/p.wav|{words}\n" for at, (_, words) in enumerate(speech))
    )
    for at, (samples, _) in enumerate(speech):
        write_clip(folder / f"clear/u{at}.wav", samples)
        write_clip(folder / f"noisy/u{at}.wav", samples + noise(len(samples) / 16_000) * samples.std() * 8)
    hooks, options = Remembering(), TTS.parse_options(given | {"asr": runtime.pin("asr", WHISPER)})
    with (
        open_reference(TTS, folder / "ref", options) as (reference, _),
        open_submission(TTS, folder / "clear", reference.inputs, options) as (answers, _),
    ):
        parts = list(TTS.parts(reference, answers, options, seconds=1))
        for part in parts:
            TTS.run_part(part, options, hooks)
    hooks.work.clear()
    clear = evaluate("tts", folder / "ref", folder / "clear", given, hooks).metrics
    assert (len(parts), hooks.work) == (2, [])
    noisy = evaluate("tts", folder / "ref", folder / "noisy", given).metrics
    assert clear["wer"] < 0.4 < noisy["wer"] and clear["dnsmos"] > 2.5 > noisy["dnsmos"]
