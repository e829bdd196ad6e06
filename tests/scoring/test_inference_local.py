"""The events and speaker back ends, on tiny models of the real architectures with random weights."""

import shutil
import sys

import numpy as np
import pytest

from speechboard_scoring.hooks import Hooks, ModelUnavailable
from speechboard_scoring.inference.local import events, runtime, speaker
from speechboard_scoring.inference.settings import read_settings
from tests.scoring.model_clips import Remembering, clip_of, silence, tone

TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
LABELS = ["Speech", *reversed(events.TAGS), "Music"]


def save_classifier(folder, biases, labels=LABELS):
    """It finds the classes with a high bias in every sound, and no others."""
    import torch
    from transformers import ASTConfig, ASTFeatureExtractor, ASTForAudioClassification

    model = ASTForAudioClassification(ASTConfig(**TINY, id2label=dict(enumerate(labels))))
    model.classifier.dense.bias.data = torch.tensor([biases.get(label, -9.0) for label in labels])
    model.save_pretrained(folder)
    ASTFeatureExtractor().save_pretrained(folder)
    return str(folder)


def save_wavlm(folder, kind="WavLMForXVector"):
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"conv_dim": [16] * 7, "tdnn_dim": [16] * 5, "xvector_output_dim": 16, "initializer_range": 0.5}
    getattr(transformers, kind)(transformers.WavLMConfig(**TINY, **sizes)).save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor(do_normalize=False).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def wavlm(tmp_path_factory):
    return save_wavlm(tmp_path_factory.mktemp("wavlm"))


@pytest.mark.torch
@pytest.mark.filterwarnings("ignore:At least one mel filter")
class TestEvents:
    def test_each_burst_is_one_event_at_its_onset(self, tmp_path):
        name = save_classifier(tmp_path / "model", {"Crying, sobbing": 9.0, "Speech": 9.0})
        bursts = clip_of(tmp_path, silence(1.2), tone(3), silence(8), tone(0.1))
        clips = [bursts, clip_of(tmp_path, tone(0.001)), clip_of(tmp_path, silence(0))]
        assert events.detect(clips, name, Hooks()) == [[(1, "[Crying]"), (12, "[Crying]")], [(0, "[Crying]")], []]

    @pytest.mark.parametrize(
        ("biases", "labels", "message"),
        [({}, ["yes", "no"], "not an AudioSet classifier"), ({"Cough": float("nan")}, LABELS, "not a number")],
    )
    def test_an_unfit_classifier_gives_no_result(self, tmp_path, biases, labels, message):
        name = save_classifier(tmp_path / "model", biases, labels)
        with pytest.raises(ModelUnavailable, match=message):
            events.detect([clip_of(tmp_path, tone(1))], name, Hooks())


def test_an_event_begins_where_its_class_reaches_the_threshold():
    probabilities = np.zeros((5, len(events.TAGS)))
    probabilities[:, 1] = [0.49, 0.5, 0.9, 0.1, 0.7]
    probabilities[0, 8] = 1
    assert events.events_of(probabilities) == [(0, "[Burp]"), (0.5, "[Cough]"), (2, "[Cough]")]


@pytest.mark.torch
def test_a_voice_is_most_like_itself_and_silence_like_none(wavlm, tmp_path):
    low, high, quiet = (clip_of(tmp_path, sound) for sound in (tone(2), tone(2, 3170), silence(2)))
    hooks = Remembering()
    same, other, silent = speaker.similarities([(low, low), (low, high), (low, quiet)], wavlm, hooks)
    assert same == pytest.approx(1)
    assert other < 0.999
    assert silent == 0
    assert hooks.work == [("Comparing voices", 3)]


@pytest.mark.torch
@pytest.mark.parametrize(("seconds", "gain"), [(0.005, 1), (0.2, 1), (31, 1), (1, 1e30)])
def test_a_clip_of_any_length_or_level_has_a_voice(wavlm, tmp_path, seconds, gain):
    pair = (clip_of(tmp_path, tone(2, 200)), clip_of(tmp_path, tone(seconds, 200) * gain))
    assert speaker.similarities([pair], wavlm, Hooks())[0] > 0.9


@pytest.mark.torch
def test_a_checkpoint_without_the_needed_weights_is_refused_until_it_is_replaced(wavlm, tmp_path, capfd):
    name, clip = save_wavlm(tmp_path / "model", "WavLMModel"), clip_of(tmp_path, tone(1))
    capfd.readouterr()
    with pytest.raises(ModelUnavailable, match="could not be loaded") as refusal:
        speaker.similarities([(clip, clip)], name, Hooks())
    assert name not in str(refusal.value)
    assert "lacks" in str(refusal.value.__cause__)

    shutil.copytree(wavlm, name, dirs_exist_ok=True)
    assert speaker.similarities([(clip, clip)], name, Hooks()) == [pytest.approx(1)]
    assert capfd.readouterr() == ("", "")


@pytest.mark.torch
def test_running_out_of_memory_is_the_models_fault():
    import torch

    with pytest.raises(ModelUnavailable, match="ran out of memory"), runtime.running("speaker"):
        torch.empty(2**60, dtype=torch.uint8)


@pytest.mark.torch
def test_cublas_without_memory_is_explained_too():
    with pytest.raises(ModelUnavailable, match="ran out of memory"), runtime.running("speaker"):
        raise RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`")


@pytest.mark.torch
def test_convolutions_keep_full_precision_on_cuda():
    import torch

    with runtime.running("speaker"):
        assert "tf32" not in (torch.backends.cudnn.conv.fp32_precision, torch.backends.cuda.matmul.fp32_precision)


def test_without_torch_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ModelUnavailable, match="`models` extra"):
        events.detect([clip_of(tmp_path, tone(1))], str(tmp_path), Hooks())


@pytest.mark.parametrize("value", ["0", "many", "-1"])
def test_a_bad_batch_size_is_named(monkeypatch, value):
    monkeypatch.setenv("SPEECHBOARD_BATCH_SIZE", value)
    with pytest.raises(ModelUnavailable, match="SPEECHBOARD_BATCH_SIZE"):
        read_settings()
