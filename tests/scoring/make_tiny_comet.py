"""Run by COMET's interpreter: saves tiny checkpoints with random weights, laid out as the published ones are."""

import sys
from pathlib import Path

import pytorch_lightning
import sentencepiece
import torch
import yaml
from comet.models import str2model
from transformers import XLMRobertaConfig, XLMRobertaTokenizerFast

folder = Path(sys.argv[1])
encoder = folder / "encoder"
sentencepiece.SentencePieceTrainer.train(
    sentence_iterator=iter(["the quick brown fox jumps over a lazy dog", "你好 早上好"]),
    model_prefix=str(folder / "letters"),
    model_type="unigram",
    vocab_size=40,
    hard_vocab_limit=False,
)
XLMRobertaTokenizerFast(vocab_file=str(folder / "letters.model")).save_pretrained(encoder)
sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
XLMRobertaConfig(vocab_size=64, max_position_embeddings=514, initializer_range=0.5, **sizes).save_pretrained(encoder)


class Marking:
    """To unpickle it is to write a file."""

    def __reduce__(self):
        return open, (str(folder / "marker"), "w")


def save(name, kind, change=lambda weights: None, extra=None, **settings):
    torch.manual_seed(0)
    common = {"encoder_model": "XLM-RoBERTa", "pretrained_model": str(encoder), "hidden_sizes": [8]}
    model = str2model[kind](**common, load_pretrained_weights=False, **settings)
    weights = model.state_dict()
    change(weights)
    (folder / name / "checkpoints").mkdir(parents=True)
    (folder / name / "hparams.yaml").write_text(yaml.safe_dump({"class_identifier": kind}))
    checkpoint = {"state_dict": weights, "hyper_parameters": dict(model.hparams)}
    checkpoint["pytorch-lightning_version"] = pytorch_lightning.__version__
    checkpoint["hyper_parameters"] |= extra or {}
    torch.save(checkpoint, folder / name / "checkpoints" / "model.ckpt")


save("comet", "regression_metric")
save("kiwi", "unified_metric", input_segments=["mt", "src"], word_layer=2)
save("xcomet", "xcomet_metric", word_layer=2)
save("marking", "regression_metric", extra={"train_data": Marking()})
save("instantiating", "regression_metric", extra={"_instantiator": "builtins.print"})
save("partial", "regression_metric", lambda weights: weights.pop("estimator.ff.0.weight"))
save("nan", "regression_metric", lambda weights: weights["estimator.ff.0.bias"].fill_(float("nan")))
