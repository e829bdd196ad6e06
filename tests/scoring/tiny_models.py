"""Tiny checkpoints of Qwen3-ASR and its aligner, and stand-ins for the folders of BEATs and ECAPA-TDNN.

Each of the `save_` functions imports torch, so a test that calls one needs the `torch` marker.
"""

import shutil
import sys
from pathlib import Path

from speechboard_scoring.inference.isolated import beats, ecapa

STAND_INS = Path(__file__).with_name("stand_ins")
BEATS = "BEATs_strong_1.pt"
ECAPA = "wavlm_large_finetune.pth"
CLASSES = sorted([*beats.CLASSES, "Music", "Speech"])

AUDIO_TOKENS = {
    "audio_bos_token": "<|audio_start|>",
    "audio_token": "<|audio_pad|>",
    "audio_eos_token": "<|audio_end|>",
}
AUDIO = "".join(AUDIO_TOKENS.values())
END = "<|im_end|>"
ASR_TEMPLATE = AUDIO + END
ALIGNER_TEMPLATE = AUDIO + "{% for part in messages[0].content[1:] %}{{ part.text }}<timestamp><timestamp>{% endfor %}"


def save_qwen_asr(folder, says=None, language="English"):
    """It hears `language` in every sound, and writes `says`. Without that, it babbles until it is out of tokens."""
    import torch
    from transformers import Qwen3ASRForConditionalGeneration

    processor = _qwen_processor(ASR_TEMPLATE, [says] if says else [])
    model = Qwen3ASRForConditionalGeneration(_qwen_config(processor))
    if says:
        steps = [("language", f" {language}"), ("<asr_text>", says), (says, END)]
        # Each of these tokens gets a direction of its own, too long for the layers to turn, that selects the next.
        for direction, step in zip(torch.eye(model.lm_head.in_features), steps, strict=False):
            token, following = (processor.tokenizer.encode(text)[0] for text in step)
            model.get_input_embeddings().weight.data[token] = 1e4 * direction
            model.lm_head.weight.data[following] = 4 * direction
    return _save(folder, model, processor)


def save_aligner(folder):
    """Its times are arbitrary, but in order and under 4 s."""
    from transformers import Qwen3ASRForTokenClassification

    processor = _qwen_processor(ALIGNER_TEMPLATE, [])
    model = Qwen3ASRForTokenClassification(_qwen_config(processor, num_labels=50))
    # Sharp attention and a faint token, or every word would have the same time.
    model.model.language_model.layers[0].self_attn.q_norm.weight.data *= 5
    model.get_input_embeddings().weight.data[model.config.timestamp_token_id] /= 100
    return _save(folder, model, processor)


def save_beats(folder, finds=("Cough",)):
    """Returns the variables to set. The checkpoint `BEATS` finds these classes wherever there is sound."""
    import torch

    shutil.copytree(STAND_INS / "beats", folder, dirs_exist_ok=True)
    (folder / "data_util").mkdir(exist_ok=True)
    (folder / "data_util/audioset_classes.py").write_text(f"as_strong_train_classes = {CLASSES}")
    weights = {
        "model.model.gain": torch.tensor(100.0),
        "strong_head.weight": torch.tensor([[float(label in finds)] for label in CLASSES]),
        "strong_head.bias": torch.full([len(CLASSES)], -2.0),
        "weak_head.bias": torch.zeros(527),
    }
    torch.save(weights, folder / BEATS)
    return {beats.PYTHON_VARIABLE: sys.executable, beats.FOLDER_VARIABLE: str(folder)}


def save_ecapa(folder):
    """Returns the variables to set. To the checkpoint `ECAPA`, a voice is a spectrum."""
    import torch

    shutil.copytree(STAND_INS / "ecapa", folder, dirs_exist_ok=True)
    weights = {"feature_weight": torch.ones(2), "loss_calculator.projection.weight": torch.zeros(1)}
    torch.save({"model": weights}, folder / ECAPA)
    return {ecapa.PYTHON_VARIABLE: sys.executable, ecapa.FOLDER_VARIABLE: str(folder)}


def _qwen_processor(template, phrases):
    """A token for each byte, and for each language and phrase."""
    from tokenizers.pre_tokenizers import ByteLevel
    from transformers import Qwen2Tokenizer, Qwen3ASRFeatureExtractor, Qwen3ASRProcessor
    from transformers.models.qwen3_asr.processing_qwen3_asr import LANGUAGE_CODE_TO_NAME

    vocabulary = {byte: index for index, byte in enumerate(sorted(ByteLevel.alphabet()))}
    tokenizer = Qwen2Tokenizer(vocabulary, [], eos_token=END, extra_special_tokens=AUDIO_TOKENS)
    names = [f" {name}" for name in LANGUAGE_CODE_TO_NAME.values()]
    tokenizer.add_tokens(["<asr_text>", "<timestamp>", "language", *names, *phrases])
    return Qwen3ASRProcessor(Qwen3ASRFeatureExtractor(), tokenizer, template)


def _qwen_config(processor, **settings):
    import torch
    from transformers import Qwen3ASRConfig

    torch.manual_seed(0)
    tokenizer = processor.tokenizer
    encoder = {"d_model": 16, "encoder_layers": 1, "encoder_attention_heads": 2, "encoder_ffn_dim": 16}
    decoder = {"hidden_size": 32, "num_hidden_layers": 1, "intermediate_size": 16, "vocab_size": len(tokenizer)}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 32}
    lively = {"initializer_range": 0.3}  # with less, the audio hardly moves the output
    return Qwen3ASRConfig(
        audio_config={**encoder, **lively, "output_dim": 32, "downsample_hidden_size": 2},
        text_config={**decoder, **heads, **lively, "tie_word_embeddings": False},
        audio_token_id=processor.audio_token_id,
        timestamp_token_id=tokenizer.convert_tokens_to_ids("<timestamp>"),
        pad_token_id=tokenizer.pad_token_id,
        eos_token_id=tokenizer.eos_token_id,
        tie_word_embeddings=False,
        **lively,
        **settings,
    )


def _save(folder, model, processor):
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)
