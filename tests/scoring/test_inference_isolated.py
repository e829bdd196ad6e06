"""The BEATs and ECAPA-TDNN back ends, in real processes, on stand-ins for their code."""

import logging
import subprocess

import numpy as np
import pytest
import soundfile

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks, ModelUnavailable
from speechboard_scoring.inference.isolated import beats, child, ecapa, samples
from tests.scoring.model_clips import Remembering, clip_of, silence, tone
from tests.scoring.tiny_models import BEATS, ECAPA, save_beats, save_ecapa


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkouts")
    variables = save_beats(folder / "beats", finds=["Sigh", "Cough", "Speech"]) | save_ecapa(folder / "ecapa")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        yield folder
    beats.child.stop()
    ecapa.child.stop()


@pytest.fixture
def clip(tmp_path):
    return clip_of(tmp_path, tone(1))


@pytest.mark.torch
@pytest.mark.usefixtures("folder")
class TestBeats:
    def test_events_are_in_order_of_class_and_run_across_chunks(self, tmp_path, capfd, caplog):
        caplog.set_level(logging.WARNING, child.logger.name)  # the line that names the device is the worker's own
        clips = [clip_of(tmp_path, silence(1.2), tone(1), silence(7), tone(2)), clip_of(tmp_path, silence(0))]
        found = beats.detect(clips, BEATS, Hooks())
        assert found == [[(1.2, "[Cough]"), (9.2, "[Cough]"), (1.2, "[Sigh]"), (9.2, "[Sigh]")], []]
        assert capfd.readouterr() == ("", "")

    def test_a_batch_that_does_not_fit_is_halved_and_the_log_names_the_device(self, tmp_path, caplog):
        beats.child.stop()
        with caplog.at_level(logging.INFO, child.logger.name):
            (found,) = beats.detect([clip_of(tmp_path, silence(298), tone(2))], BEATS, Hooks())
        assert found == [(298, "[Cough]"), (298, "[Sigh]")]
        device, memory = caplog.messages
        assert device.startswith("The BEATs model runs on the ")
        assert memory == "The BEATs model ran out of memory, and goes on with batches of 2."

    def test_a_checkpoint_without_its_classifier_is_refused(self, folder, clip, tmp_path):
        import torch

        weights = torch.load(folder / "beats" / BEATS)
        del weights["strong_head.bias"]
        torch.save(weights, tmp_path / "partial.pt")
        with pytest.raises(ModelUnavailable, match=r"^The BEATs model could not be found or loaded\.$") as refusal:
            beats.detect([clip], str(tmp_path / "partial.pt"), Hooks())
        assert "lacks 1 weights" in str(refusal.value.__cause__)

    def test_remembered_events_need_no_model(self, clip, monkeypatch):
        hooks = Remembering()
        first = beats.detect([clip], BEATS, hooks)
        monkeypatch.delenv(beats.PYTHON_VARIABLE)
        assert beats.detect([clip], BEATS, hooks) == first

    def test_a_folder_without_the_code_is_explained(self, clip, tmp_path, monkeypatch):
        monkeypatch.setenv(beats.FOLDER_VARIABLE, str(tmp_path))
        with pytest.raises(ModelUnavailable, match=r"could not be imported.*SPEECHBOARD_BEATS_FOLDER a checkout"):
            beats.detect([clip], BEATS, Hooks())

    def test_the_versions_are_asked_for_once(self, monkeypatch):
        import torch

        beats.child.titled_versions()
        monkeypatch.delattr(subprocess, "run")
        assert beats.child.titled_versions()["torch (BEATs)"].startswith(torch.__version__.split("+")[0])


def test_an_event_needs_five_frames_above_the_threshold():
    probabilities = np.zeros((100, len(beats.CLASSES)))
    probabilities[10:14, 0] = 1
    probabilities[30:40, 0] = 0.5
    probabilities[50:55, 0] = 0.51
    assert beats.events_of(probabilities, 4) == [(2, "[Breathing]")]


def test_a_giggle_is_laughter():
    probabilities = np.tile([float(label == "Giggle") for label in beats.CLASSES], (100, 1))
    assert beats.events_of(probabilities, 4) == [(0, "[Laughter]")]


def test_an_event_in_the_padding_begins_at_the_end_of_the_clip():
    probabilities = np.zeros((250, len(beats.CLASSES)))
    probabilities[200:, 0] = 1
    assert beats.events_of(probabilities, 3.21) == [(3.21, "[Breathing]")]


@pytest.mark.torch
@pytest.mark.usefixtures("folder")
class TestEcapa:
    def test_a_voice_is_most_like_itself_and_silence_like_none(self, clip, tmp_path):
        high, quiet, hooks = clip_of(tmp_path, tone(2, 3170)), clip_of(tmp_path, silence(2)), Remembering()
        same, other, silent = ecapa.similarities([(clip, clip), (clip, high), (clip, quiet)], ECAPA, hooks)
        assert same == pytest.approx(1)
        assert other < 0.5
        assert silent == 0
        assert hooks.work == [("Comparing voices", 3)]

    @pytest.mark.parametrize("sound", [[tone(0.005, 200)], [tone(300, 200)], [silence(70), tone(1, 200)]])
    def test_a_clip_of_any_length_has_a_voice(self, tmp_path, sound):
        pair = (clip_of(tmp_path, tone(2, 200)), clip_of(tmp_path, *sound))
        assert ecapa.similarities([pair], ECAPA, Hooks())[0] > 0.5

    @pytest.mark.parametrize(
        ("weights", "message"),
        [
            ({}, "could not be found or loaded"),
            ({"feature_weight": [0.0, 0.0]}, "zeros"),
            ({"feature_weight": [1.0, float("nan")]}, "not a number"),
        ],
    )
    def test_an_unfit_checkpoint_gives_no_result(self, clip, tmp_path, weights, message):
        import torch

        torch.save({"model": {key: torch.tensor(value) for key, value in weights.items()}}, tmp_path / "unfit.pth")
        with pytest.raises(ModelUnavailable, match=message):
            ecapa.similarities([(clip, clip)], str(tmp_path / "unfit.pth"), Hooks())


@pytest.mark.parametrize("module", [beats, ecapa])
@pytest.mark.parametrize("unset", ["PYTHON_VARIABLE", "FOLDER_VARIABLE"])
def test_an_unset_variable_is_named(module, unset, tmp_path, monkeypatch):
    monkeypatch.setenv(module.PYTHON_VARIABLE, str(tmp_path / "python"))
    monkeypatch.setenv(module.FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.delenv(getattr(module, unset))
    with pytest.raises(ModelUnavailable, match=f"Set {getattr(module, unset)} to"):
        module.child.run("any", [])
    assert module.child.titled_versions() == {}


@pytest.mark.parametrize("rate", [8000, 16_000, 24_000, 44_101, 200_003])
def test_a_tone_is_the_same_from_any_rate(tmp_path, rate):
    wave = 0.3 * np.sin(2 * np.pi * 220 * np.arange(rate) / rate)
    soundfile.write(tmp_path / "stereo.wav", np.column_stack([2 * wave, 0 * wave]), rate)
    heard = samples.samples_of(Clip(tmp_path / "stereo.wav", "", 1))
    np.testing.assert_allclose(heard[50:-50], tone(1)[50:-50], rtol=0, atol=1e-3)


def test_a_file_of_floats_is_brought_within_full_scale(tmp_path):
    clip = clip_of(tmp_path, np.array([np.nan, np.inf, 1e30, -5e29], dtype="float32"))
    assert samples.samples_of(clip) == pytest.approx([0, 0, 1, -0.5])
