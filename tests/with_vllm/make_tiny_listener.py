"""Saves a tiny Qwen2-Audio with random weights, which answers any chat with one verdict. vLLM's Python runs this."""

import sys

import torch
from safetensors.torch import load_file, save_file
from tokenizers.pre_tokenizers import ByteLevel
from transformers import (
    Qwen2AudioConfig,
    Qwen2AudioForConditionalGeneration,
    Qwen2AudioProcessor,
    Qwen2Tokenizer,
    WhisperFeatureExtractor,
)

folder, says = sys.argv[1:]
TURN, END = "<|assistant|>", "<|im_end|>"
TEMPLATE = (
    "{% for message in messages %}{% if message.content is string %}{{ message.content }}{% else %}"
    "{% for part in message.content %}{% if part.type == 'text' %}{{ part.text }}"
    "{% else %}<|audio_bos|><|AUDIO|><|audio_eos|>{% endif %}{% endfor %}{% endif %}{% endfor %}" + TURN
)

tokenizer = Qwen2Tokenizer({byte: index for index, byte in enumerate(sorted(ByteLevel.alphabet()))}, [], eos_token=END)
tokenizer.add_tokens(["<|audio_bos|>", "<|AUDIO|>", "<|audio_eos|>", TURN], special_tokens=True)
tokenizer.add_tokens([says])
torch.manual_seed(0)
encoder = {"d_model": 64, "encoder_layers": 1, "encoder_attention_heads": 1, "encoder_ffn_dim": 64}
decoder = {"hidden_size": 64, "num_hidden_layers": 1, "intermediate_size": 64, "vocab_size": len(tokenizer)}
heads = {"num_attention_heads": 1, "num_key_value_heads": 1, "eos_token_id": tokenizer.eos_token_id}
config = Qwen2AudioConfig(
    audio_config=encoder, text_config=decoder | heads, audio_token_index=tokenizer.convert_tokens_to_ids("<|AUDIO|>")
)
model = Qwen2AudioForConditionalGeneration(config)
# Each of these tokens gets a direction of its own, too long for the layers to turn, that selects the next.
for direction, step in zip(torch.eye(64), [(TURN, says), (says, END)], strict=False):
    token, following = tokenizer.convert_tokens_to_ids(list(step))
    model.get_input_embeddings().weight.data[token] = 1e3 * direction
    model.get_output_embeddings().weight.data[following] = 4 * direction
model.save_pretrained(folder)
# vLLM knows the names of the published checkpoint, which transformers does not quite restore.
path = f"{folder}/model.safetensors"
save_file({key.replace(".model.model.", ".model."): value.clone() for key, value in load_file(path).items()}, path)
Qwen2AudioProcessor(WhisperFeatureExtractor(feature_size=128), tokenizer, TEMPLATE).save_pretrained(folder)
