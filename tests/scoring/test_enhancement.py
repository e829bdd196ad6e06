import json
import unicodedata
from importlib.util import find_spec

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import convolution_matrix
from scipy.signal import lfilter

from speechboard_scoring import InvalidReference, evaluate
from speechboard_scoring.audio.levels import at_target_level
from speechboard_scoring.evaluation import open_reference
from speechboard_scoring.inference.local.whisper import is_available
from speechboard_scoring.measures import signals
from speechboard_scoring.screening.references import parsed_answers
from speechboard_scoring.screening.search import search
from speechboard_scoring.task import get_task
from speechboard_scoring.tasks.enhancement import task as module
from tests.examples import examples
from tests.parts import require
from tests.scoring.model_clips import WHISPER, Remembering, read_aloud
from tests.scoring.s2st_files import noise, write_clip
from tests.site.cast import zipped

WORST = {"si_sdr": -50, "sdr": -50, "estoi": 0}


@pytest.fixture
def score(tmp_path):
    """The reference has the clips `a` and `b`."""
    for seed, item in enumerate("ab"):
        write_clip(tmp_path / f"clean/{item}.wav", noise(1, seed))

    def score(clips, rate=16_000, hooks=None, subtype="FLOAT", **options):
        folder = tmp_path / f"sent-{len(list(tmp_path.iterdir()))}"
        for item, samples in clips.items():
            write_clip(folder / f"{item}.wav", samples, rate, subtype=subtype)
        return evaluate("enhancement", tmp_path / "clean", folder, options, hooks)

    return score


def computed(result):
    return {key: value for key, value in result.metrics.items() if value is not None}


def noisy(seed, level=0.3):
    return noise(1, seed) + level * noise(1, seed + 10)


@examples(10)
@given(seed=st.integers(0, 2**32), level=st.floats(0.02, 20), gain=st.floats(0.01, 100))
def test_the_ratios_are_those_of_a_projection_by_least_squares(seed, level, gain):
    random = np.random.default_rng(seed)
    clean = lfilter([1], [1, -0.9], random.normal(size=1500))
    enhanced = gain * (lfilter([1, 0, 0.5], [1], clean) + level * random.normal(size=1500))
    for measure, taps in ((signals.si_sdr, 1), (signals.sdr, signals.FILTER_TAPS)):
        shifted, padded = convolution_matrix(clean, taps), np.pad(enhanced, (0, taps - 1))
        wanted = shifted @ np.linalg.lstsq(shifted, padded)[0]
        expected = 10 * np.log10(wanted @ wanted / np.sum((padded - wanted) ** 2))
        assert measure(clean, enhanced) == pytest.approx(np.clip(expected, -50, 50), abs=1e-4)


def test_a_perfect_clip_and_a_pure_tone_stay_finite():
    tone = np.sin(np.arange(16_000) / 5)
    assert [measure(tone, -3 * tone) for measure in (signals.si_sdr, signals.sdr)] == pytest.approx([50, 50], abs=0.01)


def test_estoi_is_seeded_and_leaves_the_global_generator_alone():
    clean, gated = noise(1), np.where(np.arange(16_000) < 4000, noise(1), 0)
    np.random.seed(1)
    first, drawn = signals.estoi(clean, gated, 16_000), np.random.random()
    assert (first, drawn) == (signals.estoi(clean, gated, 16_000), np.random.RandomState(1).random())


@pytest.mark.parametrize("sound", [np.zeros(16_000), np.full(16_000, 0.4), noise(1) / 1000])
def test_silence_earns_what_a_missing_clip_does(score, sound):
    silent, missing = score({"a": sound, "b": noisy(1)}), score({"b": noisy(1)})
    assert silent.metrics == missing.metrics
    assert silent.statistics.loc[0, list(WORST)].to_dict() == WORST
    assert [each.code for each in silent.findings + missing.findings] == ["silent-clip", "missing-item"]


@pytest.mark.parametrize("gain", [0.02, 3, -1])
def test_a_louder_or_softer_copy_has_the_same_scores(score, gain):
    plain, other = (score({"a": each * noisy(0), "b": each * noisy(1)}) for each in (1, gain))
    assert computed(other) == pytest.approx(computed(plain), abs=1e-5)


@examples(30)
@given(seed=st.integers(0, 2**32), gain=st.floats(0.005, 50), length=st.integers(2, 5000))
def test_a_levelled_clip_is_the_same_at_any_gain_and_is_never_clipped(seed, gain, length):
    samples = (np.random.default_rng(seed).standard_cauchy(length) / 100).astype(np.float32)
    plain, other = (at_target_level(samples * np.float32(each), 16_000) for each in (1, gain))
    np.testing.assert_allclose(other, plain, rtol=1e-3, atol=1e-6)
    assert np.abs(other).max() <= 1.000001


def test_another_rate_or_length_is_an_error_that_gives_both(score):
    (short,) = score({"a": noisy(0)[:-3], "b": noisy(1)}).findings
    (resampled,) = score({"a": noisy(0)[::2], "b": noisy(1)[::2]}, rate=8000).findings
    assert (short.severity, resampled.severity) == ("error", "error")
    assert "15997 samples, and its reference has 16000" in short.message
    assert "8000 Hz, and its reference has 16000 Hz" in resampled.message


def test_stereo_and_other_formats_give_the_same_scores(score, tmp_path):
    plain = score({"a": noisy(0), "b": noisy(1)}, subtype="PCM_16")
    write_clip(tmp_path / "other/a.WAV", np.stack([noisy(0)] * 2, axis=1), format="WAV", subtype="PCM_24")
    write_clip(tmp_path / "other/deep/b.flac", noisy(1))
    (tmp_path / "other/README.yaml").write_text("team: ours")
    other = evaluate("enhancement", tmp_path / "clean", tmp_path / "other")
    assert (other.findings, computed(other)) == ([], pytest.approx(computed(plain), abs=1e-3))


def test_names_match_however_their_accents_are_spelled(tmp_path):
    write_clip(tmp_path / "clean" / unicodedata.normalize("NFD", "café.wav"), noise(1))
    for form in ("NFC", "NFD"):
        write_clip(tmp_path / form / unicodedata.normalize(form, "café.wav"), noisy(0))
        assert evaluate("enhancement", tmp_path / "clean", tmp_path / form).findings == []


def test_processes_give_the_scores_of_one(score, monkeypatch):
    clips, hooks = {"a": noisy(0), "b": noisy(1, 2)}, Remembering()
    alone = score(clips).statistics
    monkeypatch.setattr(module, "SECONDS_WORTH_FORKING", 0)
    assert score(clips, hooks=hooks).statistics.equals(alone)


def test_noisy_clips_beside_the_clean_ones_are_never_the_reference(score, tmp_path):
    expected = score({"a": noisy(0), "b": noisy(1)}).metrics
    for side, make in (("Clean", lambda seed: noise(1, seed)), ("noisy", noisy)):
        for seed, item in enumerate("ab"):
            write_clip(tmp_path / f"set/{side}/{item}.wav", make(seed))
    result = evaluate("enhancement", tmp_path / "set", tmp_path / "sent-1")
    assert (result.metrics, [each.code for each in result.reference_findings]) == (expected, ["unused-file"])
    (tmp_path / "set/Clean").rename(tmp_path / "set/s1")
    with pytest.raises(InvalidReference, match="the two differ"):
        evaluate("enhancement", tmp_path / "set", tmp_path / "sent-1")


@pytest.mark.parametrize(
    ("samples", "rate", "message"),
    [(np.zeros(16_000), 16_000, "is silent"), (noise(0.1), 16_000, "under 0.25 s"), (noise(1), 4000, "4000 Hz")],
)
def test_a_reference_that_cannot_be_measured_against_is_refused(score, tmp_path, samples, rate, message):
    write_clip(tmp_path / "clean/c.wav", samples, rate)
    with pytest.raises(InvalidReference, match=message):
        score({"a": noisy(0)})


def test_options_that_the_reference_cannot_serve_are_refused(score, monkeypatch):
    with pytest.raises(InvalidReference, match="needs the words"):
        score({"a": noisy(0)}, asr="any")
    monkeypatch.setattr("speechboard_scoring.tasks.enhancement.reading.find_spec", lambda name: None)
    with pytest.raises(InvalidReference, match="`pesq` extra"):
        score({"a": noisy(0)}, pesq=True)


def test_urgents_texts_and_languages_are_read(score, tmp_path):
    (tmp_path / "clean/text").write_text("a 雨停了\nb <not-available>\n")
    (tmp_path / "clean/utt2lang").write_text("a zho\nb eng\n")
    task = get_task("enhancement")
    with open_reference(task, tmp_path / "clean", task.parse_options({"asr": "any"})) as (reference, findings):
        assert [(each.text, each.language) for each in reference.utterances] == [("雨停了", "zho"), (None, "eng")]
        assert findings == [] and "雨" not in json.dumps(reference.inputs.model_dump(), ensure_ascii=False)


def test_released_data_is_searched_for_the_clean_clips(score, tmp_path):
    task = get_task("enhancement")
    readings = parsed_answers(task, task.parse_options({}), tmp_path / "clean", tmp_path)
    clean = {f"x/{path.stem}2.wav": path.read_bytes() for path in (tmp_path / "clean").iterdir()}
    mixed = {"a.wav": write_clip(tmp_path / "noisy.wav", noisy(0)).read_bytes()}

    def found(members):
        (tmp_path / "data.zip").write_bytes(zipped(members).read())
        match = search(tmp_path / "data.zip", "data.zip", {"set": readings}, tmp_path)[0]["set"]
        return match.found, match.is_whole

    assert (found(mixed), found(mixed | clean)) == ((0, False), (2, True))


@pytest.mark.parametrize(("rate", "band", "mode"), [(8000, 8000, "nb"), (11_025, 8000, "nb"), (48_000, 16_000, "wb")])
def test_pesq_takes_the_band_that_the_rate_allows(rate, band, mode):
    require(find_spec("pesq"), "needs the pesq extra")
    from pesq import pesq

    clean = soxr.resample(read_aloud()[1][0].astype(float), 16_000, rate)
    enhanced = clean + np.random.default_rng(0).normal(0, 0.003, len(clean))
    expected = pesq(band, *(soxr.resample(each, rate, band) for each in (clean, enhanced)), mode)
    assert 1.1 < signals.pesq(clean, enhanced, rate) == pytest.approx(expected, abs=1e-4)


@pytest.mark.slow
@pytest.mark.torch
def test_real_models_rank_cleaner_human_speech_higher_whatever_its_level(tmp_path):
    require(all(map(find_spec, ["torch", "speechmos", "pesq"])) and is_available(WHISPER), "needs the models and PESQ")
    speech = dict(zip(["u1", "u2"], read_aloud()[1::3], strict=True))
    for item, (samples, _) in speech.items():
        write_clip(tmp_path / f"clean/{item}.wav", samples)
    (tmp_path / "clean/text").write_text("".join(f"{item} {words}\n" for item, (_, words) in speech.items()))

    def score(share, gain=1, **options):
        folder = tmp_path / f"{share}-{gain}"
        folder.mkdir(exist_ok=True)
        for item, (samples, _) in speech.items():
            added = np.random.default_rng(0).normal(0, share * samples.std(), len(samples))
            soundfile.write(folder / f"{item}.wav", gain * (samples + added), 16_000, subtype="FLOAT")
        return computed(evaluate("enhancement", tmp_path / "clean", folder, {"dnsmos": True} | options))

    every = {"asr": WHISPER, "pesq": True}
    good, bad, soft, silent = (
        score(0.02, **every),
        score(1.5, **every),
        score(0.02, 0.05, **every),
        score(0, 0, **every),
    )
    assert all(good[key] > bad[key] > silent[key] for key in ("si_sdr", "sdr", "estoi", "pesq", "dnsmos"))
    assert good["wer"] < bad["wer"] and good["cer"] < bad["cer"] and silent["wer"] == 1
    assert soft == pytest.approx(good, abs=0.002)
    assert abs(score(0.02, 0.05, level="as-sent")["dnsmos"] - score(0.02, level="as-sent")["dnsmos"]) > 0.05
