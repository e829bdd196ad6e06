import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring import InvalidReference, evaluate
from speechboard_scoring.audio.clips import load_audio
from speechboard_scoring.audio.matching import FileIndex
from speechboard_scoring.evaluation import open_reference
from speechboard_scoring.files import File
from speechboard_scoring.tasks.s2st import S2st
from tests.scoring.s2st_files import DEMO, Files, noise, write_clip

FORMATS = ["wav", "flac", "ogg", "mp3"]


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


def only_finding(result, severity):
    (finding,) = result.findings
    assert (finding.severity, result.valid) == (severity, severity == "warning")
    return finding.message


@pytest.mark.parametrize("suffix", FORMATS)
def test_any_format_rate_and_channel_count_is_read_from_an_archive(files, tmp_path, suffix):
    clip = files.replace_clip(f"x.{suffix.upper()}", np.stack([noise(1.5, 7, 44_100)] * 2, axis=1), 44_100)
    files.save()
    result = evaluate("s2st", files.ref, shutil.make_archive(tmp_path / "hyp", "zip", files.hyp))
    assert result.findings == []
    assert list(result.statistics["duration_ratio"]) == [1.5, 1]
    assert list(result.statistics["clip"]) == [clip.name, "audio/b.wav"]
    samples = load_audio(clip)
    assert (samples.shape, samples.dtype) == ((24_000,), np.float32)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("kept", [0, 0.001, 0.6, 0.95])
def test_clip_that_is_cut_short_is_refused(files, suffix, kept):
    clip = files.replace_clip(f"x.{suffix}", noise(2, 7))
    clip.write_bytes(clip.read_bytes()[: int(clip.stat().st_size * kept)])
    assert f"x.{suffix}" in only_finding(files.score(), "error")


def test_wav_written_to_a_pipe_is_not_taken_for_cut_short(files):
    clip = files.hyp / "audio/a.wav"
    content = bytearray(clip.read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    clip.write_bytes(content)
    assert files.score().findings == []


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e30])
@pytest.mark.parametrize("shape", [(800,), (800, 2)])
def test_samples_that_would_break_a_model_are_refused(files, value, shape):
    samples = np.full(shape, 0.1)
    samples[400] = value
    files.replace_clip("x.wav", samples, subtype="FLOAT")
    assert "NaN" in only_finding(files.score(), "error")


def test_clip_past_the_length_limit_is_refused(files):
    files.replace_clip("x.flac", np.full(300_000, 0.1), 1000)
    assert files.score().valid
    files.replace_clip("x.flac", np.full(300_001, 0.1), 1000)
    assert "over 300 seconds" in only_finding(files.score(), "error")


@pytest.mark.parametrize(("length", "mention", "ratio"), [(0, "no samples", 0), (16_000, "silent", 1)])
def test_empty_clip_is_no_audio_and_a_silent_one_keeps_its_length(files, length, mention, ratio):
    files.replace_clip("x.wav", np.zeros(length))
    result = files.score()
    assert mention in only_finding(result, "warning")
    assert result.statistics["duration_ratio"][0] == ratio


@pytest.mark.parametrize("source", sorted(DEMO.glob("references/zh-en/audio/*"))[:3], ids=lambda path: path.stem)
@pytest.mark.parametrize(
    ("name", "rate", "gain"), [("x.flac", 16_000, 1), ("x.wav", 8000, 0.1), ("x.ogg", 44_100, -1), ("x.mp3", 24_000, 1)]
)
def test_copy_of_the_source_is_no_audio_however_it_was_saved(files, source, name, rate, gain):
    speech = load_audio(source)
    write_clip(files.ref / "audio/a.wav", speech)
    files.replace_clip(name, gain * soxr.resample(speech, 16_000, rate), rate)
    result = files.score()
    assert "copy of its source" in only_finding(result, "warning")
    assert (result.metrics["slc_0.2"], result.metrics["bleu"]) == (0.5, pytest.approx(100))


def test_other_speech_in_the_same_voice_and_of_the_same_length_is_no_copy(files):
    clips = [load_audio(path)[:32_000] for path in sorted(DEMO.glob("references/zh-en/audio/*"))]
    write_clip(files.ref / "audio/a.wav", clips.pop())
    for speech in clips:
        files.replace_clip("x.wav", speech)
        assert files.score().findings == []


def test_source_with_no_waveform_to_go_by_is_still_known_by_its_samples(files):
    source = write_clip(files.ref / "audio/a.wav", np.full(16_000, 0.25))
    files.replace_clip("x.flac", soundfile.read(source)[0], subtype="PCM_24")
    assert "copy of its source" in only_finding(files.score(), "warning")
    files.replace_clip("x.flac", np.full(16_000, 0.5))
    assert files.score().findings == []


paths = st.lists(st.sampled_from("abc"), min_size=1, max_size=4)


@given(st.lists(paths, max_size=8, unique_by=tuple), st.lists(paths, max_size=4), st.sampled_from("/\\"))
def test_path_selects_the_files_with_the_longest_common_ending(names, wanted, separator):
    index = FileIndex([File("/".join(name), None) for name in names])
    for path in wanted:
        shared = [sum(name[-n:] == path[-n:] for n in range(1, min(len(name), len(path)) + 1)) for name in names]
        best = ["/".join(name) for name, length in zip(names, shared, strict=True) if 0 < length == max(shared)]
        assert [file.name for file in index.matches(separator.join(["C:", *path]))] == best[:2]


def test_path_that_fits_two_files_is_refused(files):
    write_clip(files.hyp / "old/a.wav", noise(1, 5))
    assert files.score().findings == []
    files.rows[0]["hyp_wav_path"] = "/exp/a.wav"
    assert 'fits both "audio/a.wav" and "old/a.wav"' in only_finding(files.score(), "error")


def test_path_to_a_real_file_outside_the_submission_is_not_opened(files, tmp_path):
    files.rows[0]["hyp_wav_path"] = str(write_clip(tmp_path / "outside.wav", noise(1, 5)))
    assert "matches no file" in only_finding(files.score(), "error")


@pytest.mark.parametrize(
    ("change", "severity", "mention"),
    [
        ({"error": "out of memory", "hyp_wav_path": "gone.wav"}, "warning", "out of memory"),
        ({"hyp_wav_path": None}, "warning", "names no audio"),
        ({"hyp_text": None}, "warning", "has no text"),
        ({"hyp_text": "I don’t know"}, "warning", "curly apostrophe"),
        ({"hyp_text": ["one", "two"]}, "error", "not text"),
        ({"hyp_text": "x" * 100_001}, "error", "characters long"),
        ({"hyp_wav_path": "results.jsonl"}, "error", "not audio"),
    ],
)
def test_fault_in_a_row_is_named(files, change, severity, mention):
    files.rows[0] |= change
    assert mention in only_finding(files.score(), severity)


@pytest.mark.parametrize(
    "change",
    [
        {"hyp_text": None, "translation_text": "The rain has stopped at last."},
        {"hyp_text": "", "translation": {"EN": "The rain has stopped at last."}},
        {"error": False},
        {"error": float("nan")},
        {"hyp_wav_path": "D:\\exp\\audio\\a.WAV"},
    ],
)
def test_other_spellings_of_a_row_score_the_same(files, change):
    clean = files.score()
    files.rows[0] |= change
    result = files.score()
    assert (result.findings, result.metrics) == ([], clean.metrics)


def test_repeated_row_is_read_once_unless_it_differs(files):
    files.rows.append(dict(files.rows[0]))
    assert files.score().findings == []
    files.rows[2]["hyp_wav_path"] = "b.wav"
    assert "the two differ" in only_finding(files.score(), "error")


def test_clips_alone_are_matched_by_name_and_have_no_bleu(files):
    files.rows = []
    (files.hyp / "config.json").write_text('{"beam": 5}')
    result = files.score()
    assert (result.findings, result.metrics["bleu"], result.metrics["slc_0.2"]) == ([], None, 1)
    write_clip(files.hyp / "c.wav", noise(1))
    assert '"c" is not in the reference' in only_finding(files.score(), "error")


def test_rows_with_neither_text_nor_audio_are_refused(files):
    shutil.rmtree(files.hyp)
    files.rows = [{"id": "a", "output": "Hello"}]
    result = files.score()
    assert not result.valid
    assert "hyp_text" in result.findings[0].message


def test_language_must_be_named_when_the_reference_has_several(files):
    files.sources[0]["translation"]["de"] = "Es regnet nicht mehr."
    with pytest.raises(InvalidReference, match="Set the option target_language"):
        files.score()
    with pytest.raises(InvalidReference, match='no translation into "fr"'):
        files.score(target_language="fr")
    assert files.score(target_language="EN").metrics["bleu"] == pytest.approx(100)


@pytest.mark.parametrize(("field", "metric"), [("wav_path", "duration_ratio"), ("translation", "bleu")])
def test_metric_whose_reference_field_is_absent_is_null(files, field, metric):
    whole = files.score().metrics[metric]
    del files.sources[0][field]
    assert files.score().metrics[metric] == pytest.approx(whole)
    del files.sources[1][field]
    assert files.score(target_language="en").metrics[metric] is None


def test_reference_named_by_its_file_finds_audio_below_it_and_nowhere_else(files):
    whole = files.score()
    assert evaluate("s2st", files.ref / "benchmark.jsonl", files.hyp).metrics == whole.metrics
    for path in ("../hyp/audio/a.wav", str(files.hyp / "audio/a.wav"), "a\0.wav"):
        files.sources[0]["wav_path"] = path
        files.save()
        with pytest.raises(InvalidReference, match="holds the audio too"):
            evaluate("s2st", files.ref / "benchmark.jsonl", files.hyp)


def test_example_is_clean_and_holds_no_answer(files, tmp_path):
    files.save()
    task = S2st()
    with open_reference(task, files.ref, task.parse_options({})) as (reference, _):
        inputs = task.inputs(reference).model_dump_json()
    example = task.example(task.inputs_type.model_validate_json(inputs))
    (tmp_path / example.name).write_bytes(example.content)
    result = evaluate("s2st", files.ref, tmp_path / example.name)
    assert (result.findings, result.metrics["bleu"]) == ([], 0)
    assert "window" not in inputs


def test_a_table_is_told_that_it_is_the_wrong_kind_of_file(tmp_path):
    (tmp_path / "answers.csv").write_text("id,answer\nq1,A\n")
    reference = Path(__file__).parent / "cases/s2st/text-only/ref"
    (finding,) = evaluate("s2st", reference, tmp_path / "answers.csv").findings
    assert "takes no table" in finding.message
