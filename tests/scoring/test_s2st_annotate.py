"""`speechboard s2st annotate`, on human speech with the real detector, DNSMOS and Whisper."""

import csv
import json
import os
import shutil
from importlib.util import find_spec

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from speechboard.cli.main import main
from speechboard_scoring import evaluate
from speechboard_scoring.inference.local import activity, events, quality, runtime, whisper
from speechboard_scoring.tasks.s2st.annotation.cutting import join_short
from speechboard_scoring.tasks.s2st.annotation.settings import Limits
from tests.parts import require
from tests.scoring.fake_model_server import FakeServer, Reply, says
from tests.scoring.model_clips import WHISPER, read_aloud, silence, spanish
from tests.scoring.s2st_files import noise, write_clip, write_rows


def annotate(folder, *flags, **options):
    given = [part for name, value in options.items() for part in ("--option", f"{name}={value}")]
    return main(["s2st", "annotate", str(folder / "in"), str(folder / "out"), *flags, *given])


def rows(folder):
    return [json.loads(line) for line in (folder / "out/benchmark.jsonl").read_text().splitlines()]


def dropped(folder):
    with (folder / "out/dropped.csv").open(encoding="utf-8-sig") as table:
        return {(row["recording"][2:], row["reason"]) for row in csv.DictReader(table)}


def answer(request):
    if "transcriptions" in request.path:
        return Reply({"text": "One two three four."})
    if "response_format" not in request.json:
        return says("A calm voice.")
    reply = (
        {"translation": "这是一句译文。"} if "text" in request.data else {"emotion": "Calm.", "style": "An audiobook."}
    )
    return says(json.dumps(reply))


@pytest.fixture
def server(monkeypatch):
    with FakeServer(answer) as started:
        for role in ("ASR", "CAPTIONER", "LLM"):
            monkeypatch.setenv(f"SPEECHBOARD_{role}_URLS", started.url)
        yield started


@pytest.fixture
def without_extra(monkeypatch):
    for module in (activity, quality):
        monkeypatch.setattr(module, "PACKAGE", "not_installed")


@pytest.mark.torch
def test_recordings_become_a_reference_that_scores(tmp_path, server, capsys):
    require(find_spec("silero_vad") and find_spec("speechmos"), "needs the annotate extra")
    require(whisper.is_available(WHISPER), f"{WHISPER} cannot be downloaded")
    speech = [samples for samples, _ in read_aloud()]
    long = np.concatenate([silence(2), speech[0], silence(15), speech[3], silence(4)])
    recordings = {
        "book/chapter 1.wav": (soxr.resample(long, 16_000, 44_100), 44_100),
        "short.wav": (speech[1][:30_000], 16_000),
        "telephone.wav": (soxr.resample(soxr.resample(speech[2], 16_000, 8000), 8000, 48_000), 48_000),
        "noisy.wav": (speech[2] + noise(len(speech[2]) / 16_000) / 6, 16_000),
        "spanish.wav": (spanish("agent-incorrect"), 16_000),
        "silence.flac": (silence(5), 16_000),
    }
    for name, (samples, rate) in recordings.items():
        write_clip(tmp_path / "in" / name, samples, rate)
    (tmp_path / "in/broken.mp3").write_text("Not audio.")
    options = {"source_language": "en", "target_language": "zh", "asr": WHISPER, "captioner": "ears", "llm": "brain"}

    assert annotate(tmp_path, "--min-quality", "2.6", **options) == 0
    assert dropped(tmp_path) == {
        ("short.wav", "too short"),
        ("telephone.wav", "narrowband"),
        ("noisy.wav", "low quality"),
        ("spanish.wav", "another language"),
        ("silence.flac", "no speech"),
        ("broken.mp3", "unreadable"),
    }
    first, second = rows(tmp_path)
    assert (first["start"], second["start"]) == pytest.approx((2, 17 + len(speech[0]) / 16_000), abs=0.4)
    assert ("leisure" in first["text"], "respectable" in second["text"]) == (True, True)
    assert (first["translation"], first["emotion"], first["labels"]) == (
        {"zh": "这是一句译文。"},
        "Calm.",
        "model-labelled",
    )
    assert "Skipped tagging sound events: no model is set for events." in capsys.readouterr().out

    write_rows(tmp_path / "hyp.jsonl", [{"id": row["id"], "hyp_text": "这是一句译文"} for row in (first, second)])
    assert evaluate("s2st", tmp_path / "out", tmp_path / "hyp.jsonl").metrics["bleu"] == pytest.approx(100)


@pytest.mark.usefixtures("without_extra")
def test_run_resumes_and_names_what_it_skipped(tmp_path, server, monkeypatch, capsys):
    for seed, name in enumerate(["a.wav", "A.flac", "c.wav"]):
        write_clip(tmp_path / "in" / name, noise(4, seed))
    write_clip(tmp_path / "in/long.wav", noise(31))
    monkeypatch.setattr(runtime, "pin", lambda role, name: name)
    monkeypatch.setattr(events, "detect", lambda clips, *_: [[events.Event(9, "[Sigh]")], [], []])
    options = {
        "source_language": "en",
        "target_language": "zh",
        "asr": "a",
        "asr_backend": "server",
        "llm": "l",
        "events": "e",
    }
    with monkeypatch.context() as outage:
        outage.delenv("SPEECHBOARD_LLM_URLS")
        assert annotate(tmp_path, **options) == 3
    assert annotate(tmp_path, **options) == 0
    assert [request.path.rpartition("/")[2] for request in server.requests] == [*["transcriptions"] * 3, "completions"]
    assert [(row["id"], row["split"]) for row in rows(tmp_path)] == [("A", "event"), ("a-2", "normal"), ("c", "normal")]
    assert rows(tmp_path)[0]["text_with_events"] == "One two three four. [Sigh]"
    assert dropped(tmp_path) == {("long.wav", "too long")}
    skipped = [line.split(":")[0] for line in capsys.readouterr().out.splitlines() if line.startswith("Skipped")]
    assert len(skipped) == 5
    assert {"Skipped cutting by voice activity", "Skipped the filter by language", "Skipped captioning"} < set(skipped)


@pytest.mark.usefixtures("without_extra")
def test_nothing_of_the_users_is_overwritten(tmp_path, capsys):
    write_clip(tmp_path / "in/a.wav", noise(4))
    write_clip(tmp_path / "out/audio/mine.wav", noise(1))
    assert annotate(tmp_path) == 2
    shutil.rmtree(tmp_path / "out")
    assert (annotate(tmp_path), annotate(tmp_path)) == (0, 0)
    corrected = tmp_path / "out/benchmark.jsonl"
    os.utime(corrected, (0, corrected.stat().st_mtime + 60))
    assert annotate(tmp_path) == 2
    assert main(["s2st", "annotate", str(tmp_path / "in"), str(tmp_path / "in/out")]) == 2
    assert "was edited" in capsys.readouterr().err


@given(st.lists(st.integers(1, 20 * 16_000), max_size=12))
def test_joining_loses_no_speech_and_makes_nothing_too_long(lengths):
    edges = np.cumsum(lengths[: len(lengths) // 2 * 2]).reshape(-1, 2).tolist()
    joined = join_short([tuple(edge) for edge in edges], Limits())
    assert all(any(start <= first and last <= end for start, end in joined) for first, last in edges)
    assert all(end - start <= 30 * 16_000 for start, end in joined)
