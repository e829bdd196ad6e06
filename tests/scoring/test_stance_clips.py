"""`speechboard stance clips`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring.system import parallel
from speechboard_scoring.tasks.stance.clips.activity import Ipu, Sound, active_frames, find_ipus
from speechboard_scoring.tasks.stance.clips.conversations import sample
from speechboard_scoring.tasks.stance.clips.transcripts import read_transcript, words_within
from speechboard_scoring.tasks.stance.labels import Label
from tests.scoring.stance_files import command, read_manifest, read_table

HERE = Path(__file__).parent


def make_dialogues(folder, *flags):
    subprocess.run([sys.executable, HERE.parents[1] / "benchmarks/make_dialogues.py", folder, *flags], check=True)
    return folder


@pytest.fixture(scope="module")
def dialogues(tmp_path_factory):
    return make_dialogues(tmp_path_factory.mktemp("dialogues"), "--conversations=3", "--minutes=1.5", "--rate=8000")


@pytest.fixture
def data(dialogues, tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "MAX_PROCESSES", 1)  # Forking the tests' large process costs more than the cutting.
    return shutil.copytree(dialogues, tmp_path / "data")


def cut(data, *flags, output="clips"):
    table, audio = data / "conversations.csv", data / "audio"
    return command("clips", "--conversations", table, "--audio", audio, "--output", data / output, *flags)


def recordings(data):
    return sorted((data / "audio").rglob("*.wav"), key=lambda path: path.name)


@pytest.mark.slow
def test_the_clips_are_those_that_stancebench_cuts(tmp_path):
    case = json.loads((HERE / "stance_clips.json").read_text())
    assert cut(make_dialogues(tmp_path, *case["make_dialogues"])) == 0
    ours = sorted(read_manifest(tmp_path / "clips"), key=lambda clip: clip["dimension"])
    for clip, expected in zip(ours, case["clips"]["S0"] + case["clips"]["S7"], strict=True):
        for key in ("prompt_id_unique", "speaker", "target_position"):
            assert clip.get(key) == expected.get(key)
        for side in ("", "context_") if "context_ipus" in expected else ("",):
            np.testing.assert_allclose(clip[f"{side}ipus"], expected[f"{side}ipus"], atol=1)
            seconds = soundfile.info(tmp_path / "clips" / clip[f"{side}audio"]).duration
            assert seconds == pytest.approx(expected[f"{side}seconds"], abs=0.001)


@given(st.lists(st.sampled_from([1, 1, 1, 2, 3, 4, 7, 20]), min_size=1, max_size=60))
def test_active_frames_are_those_of_a_plain_loop(levels):
    rms = np.array(levels, "float32")
    upper = max(3 * float(np.percentile(rms, 20)), np.median(rms) + 2.5 * np.median(abs(rms - np.median(rms))))
    expected, is_active = [], False
    for level in rms:
        is_active = level >= (0.6 * upper if is_active else upper)
        expected.append(is_active)
    assert active_frames(rms).tolist() == expected


@pytest.mark.parametrize("length", [0, 5, 400, 16_000])
def test_digital_silence_has_no_ipu(length):
    assert find_ipus(np.zeros(length, "float32"), 16_000) == []


@given(st.lists(st.sampled_from(["Warm", "Aloof"]), min_size=1, max_size=70), st.floats(0.05, 1), st.integers(0, 999))
def test_the_sample_is_the_one_that_pandas_draws(roles, portion, seed):
    table, expected = pd.DataFrame({"role": roles}), set()
    for _, rows in table.groupby("role"):
        count = min(max(round(len(rows) * portion), 10), len(rows))
        expected |= set(rows.sample(count, random_state=seed).index)
    labels = {key: {"a": Label(True, "", role)} for key, role in enumerate(roles)}
    assert sample(labels, portion, seed) == sorted(expected)


def test_only_labelled_speakers_are_cut_and_the_reference_labels_them(data, monkeypatch):
    monkeypatch.setattr(parallel, "MAX_PROCESSES", 2)
    assert cut(data, "--dimension", "s7") == 0
    clips, rows = read_manifest(data / "clips"), read_table(data / "clips/reference.csv")
    assert {(clip["dimension"], clip["prompt_id_unique"][4], clip["speaker"]) for clip in clips} == {
        ("S7", "0", "b"),
        ("S7", "1", "a"),
        ("S7", "2", "b"),
    }
    assert [(row["category_a"], row["category_b"]) for row in rows] == [
        ("", "Dominance"),
        ("Deference", ""),
        ("", "Deference"),
    ]


def test_a_dyad_lookup_finds_the_same_recordings_under_other_names(data):
    assert cut(data, "--dimension=S0", output="by-id") == 0
    for path in recordings(data):
        path.rename(path.with_stem(f"{path.stem}_mic"))
    lookup = data / "dyad_lookup.csv"
    lookup.write_text(lookup.read_text().replace(".wav", "_mic.wav"))
    assert cut(data, "--dimension=S0", "--dyad-lookup", lookup) == 0
    assert read_manifest(data / "clips") == read_manifest(data / "by-id") != []


def test_a_dyad_lookup_tells_apart_one_persons_recordings_and_ids_that_begin_alike(data, capsys):
    paths = ["1/ann.wav", "1/bo.wav", "2/ann.wav", "2/cy.wav", "3/ann10.wav", "3/di10.wav"]
    for old, new in zip(recordings(data), paths, strict=True):
        (data / "audio" / new).parent.mkdir(exist_ok=True)
        old.rename(data / "audio" / new)
    rows = "".join(f"{first},{second}\n" for first, second in zip(paths[::2], paths[1::2], strict=True))
    (data / "lookup.csv").write_text(f"participant1_relpath,participant2_relpath\n{rows}")
    table = "prompt_id_unique,a_id,b_id,role_a,role_b\np,ann,bo,Warm,\nq,ann,cy,Aloof,\nr,ann1,di1,Warm,\n"
    (data / "conversations.csv").write_text(table)
    assert cut(data, "--dyad-lookup", data / "lookup.csv", "--skip-missing") == 0
    assert "ann1 is missing" in capsys.readouterr().err
    first, second = read_manifest(data / "clips")
    assert first["ipus"] != second["ipus"]


def test_a_run_that_is_interrupted_leaves_the_earlier_one_whole(data, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    assert cut(data, "--dimension=S0") == 0
    before = read_manifest(data / "clips")
    monkeypatch.setattr("speechboard_scoring.tasks.stance.clips.cutting.write_table", interrupt)
    assert cut(data, "--dimension=S7") == 130
    assert read_manifest(data / "clips") == before
    assert all((data / "clips" / clip["audio"]).exists() for clip in before)


def test_every_missing_or_unreadable_recording_is_listed_before_any_is_cut(data, capsys):
    missing, _, cut_short, not_audio, _, _ = recordings(data)
    missing.unlink()
    cut_short.write_bytes(cut_short.read_bytes()[:50_000])
    not_audio.write_text("<html>Not found</html>")
    assert cut(data) == 2
    *listed, summary = capsys.readouterr().err.splitlines()
    assert [path.stem in line for path, line in zip((missing, cut_short, not_audio), listed, strict=True)] == [True] * 3
    assert "3 of 6 recordings" in summary and not (data / "clips").exists()
    assert cut(data, "--skip-missing") == 0
    assert {row["prompt_id_unique"] for row in read_table(data / "clips/reference.csv")} == {"P0002_synthetic"}


def test_a_recording_in_two_places_is_not_guessed(data, capsys):
    shutil.copy(recordings(data)[0], data / "audio")
    assert cut(data) == 2
    assert "give a dyad lookup" in capsys.readouterr().err


def test_a_fault_late_in_a_recording_costs_only_its_conversation(data, capsys):
    path = recordings(data)[0]
    soundfile.write(path, np.append(np.zeros(2**20 + 9, "float32"), np.nan), 8000, "FLOAT")
    assert cut(data) == 1
    assert f"{path} has samples that are NaN" in capsys.readouterr().err
    assert {clip["prompt_id_unique"][4] for clip in read_manifest(data / "clips")} == {"1", "2"}


def test_a_partner_in_stereo_at_another_rate_and_length_is_cut_at_the_same_times(data):
    table = data / "conversations.csv"
    table.write_text("\n".join(table.read_text().splitlines()[:2]))
    assert cut(data, "--dimension=S7", output="plain") == 0
    path = recordings(data)[1]
    samples = soxr.resample(soundfile.read(path)[0], 8000, 24_000)[:-2400]
    soundfile.write(path, np.stack([samples, samples], axis=1), 24_000, "PCM_24")
    assert cut(data, "--dimension=S7") == 0
    first, again = (read_manifest(data / name)[0] for name in ("plain", "clips"))
    np.testing.assert_allclose(first["ipus"], again["ipus"], atol=11)


def test_a_second_run_replaces_the_first_and_nothing_else(data, capsys):
    assert cut(data, "--dimension=S0") == 0
    (data / "clips/S0/mine.flac").write_text("kept")
    assert cut(data, "--dimension=S7") == 0
    assert [path.name for path in (data / "clips/S0").iterdir()] == ["mine.flac"]
    assert cut(data, output="audio") == 2
    assert "is in use" in capsys.readouterr().err


def test_a_dimension_of_ones_own_is_cut_and_passed_on(data):
    own = "dimensions:\n  Lead: {title: Who leads, positive: Dominance, negative: Deference, clips: interaction}\n"
    (data / "own.yaml").write_text(own)
    assert cut(data, "--options", data / "own.yaml", "--dimension=lead", "--dimension=S7") == 0
    clips = read_manifest(data / "clips")
    times = {name: [clip["ipus"] for clip in clips if clip["dimension"] == name] for name in ("Lead", "S7")}
    assert times["Lead"] == times["S7"] != []
    assert "Who leads" in (data / "clips/options.yaml").read_text()


def test_a_clips_transcript_has_the_words_that_are_left_after_trimming(tmp_path):
    words = [
        ("one", 1, 1.5),
        ("two", 2.2, 2.6),
        ("22", None, None),
        ("gap", 5, 6),
        ("three", 10, 10.4),
        ("cut", 11.2, 12),
    ]
    segment = {
        "start": 1,
        "end": 12,
        "words": [dict(zip(("word", "start", "end"), each, strict=True)) for each in words],
    }
    (tmp_path / "a.json").write_text(json.dumps({"metadata:transcript": [segment]}))
    ipus = [Ipu(start, start + 2, np.ones(200, "float32"), np.ones(1, bool), 1) for start in (1, 10)]
    trimmed = Sound(ipus, Sound.joined(ipus, 100).samples[100:-100], 100, offset=100)
    assert words_within(read_transcript(tmp_path / "a.wav"), trimmed.spans()) == "two 22 three"


def test_a_broken_transcript_is_named_and_the_audio_is_still_cut(data, capsys):
    path = recordings(data)[0].with_suffix(".json")
    path.write_text('{"metadata:transcript": [')
    assert cut(data, "--dimension=S0") == 0
    assert f"{path} cannot be read" in capsys.readouterr().err
