"""What Qwen3-ASR and its aligner share: loading, and batches in which no clip moves another's result."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from speechboard_scoring.hooks import ModelMissing
from speechboard_scoring.inference.local import batching, runtime
from speechboard_scoring.inference.stages import batches
from speechboard_scoring.messages import Message

T = TypeVar("T")
R = TypeVar("R")

HALF = "bfloat16"  # Qwen's own code uses this.
LONG_SECONDS = 40  # The encoder takes about 12 MB a second, so a batch of longer clips could exhaust a machine.
ITEM_BYTES = LONG_SECONDS * 12 << 20


def load(role: str, name: str, class_name: str, precision: str) -> tuple[Any, Any]:
    import transformers

    if not hasattr(transformers, class_name):
        raise ModelMissing(Message("The {role} model needs a later transformers, which has Qwen3-ASR.", role=role))
    model_class, processor_class = getattr(transformers, class_name), transformers.Qwen3ASRProcessor
    model, processor = runtime.load(role, name, model_class, processor_class, precision)
    # Without these files the processor loads all the same.
    if not processor.chat_template or processor.audio_token_id != model.config.audio_token_id:
        raise ModelMissing(
            Message("The {role} model lacks its chat template, or the files of its tokenizer.", role=role)
        )
    return model, processor


def shortest_first(
    role: str,
    model: Any,
    seconds: Sequence[float],
    prepare: Callable[[int], T],
    work: Callable[[Sequence[T]], Sequence[R]],
) -> Iterator[dict[int, R]]:
    """Yields results by index. `work` gets the prepared short items in batches, and each long one alone."""
    order = sorted(range(len(seconds)), key=lambda index: seconds[index])
    short = [index for index in order if seconds[index] <= LONG_SECONDS]
    long = [[index] for index in order if seconds[index] > LONG_SECONDS]
    with runtime.running(role):
        size = batching.batch_size(model, ITEM_BYTES)
    for prepared in batching.prefetched([*batches(short, size), *long], prepare):
        yield dict(zip(prepared, batching.in_batches(role, list(prepared.values()), work, size), strict=True))


def batch_of(inputs: Sequence[Any], model: Any, processor: Any) -> dict[str, Any]:
    """Joins what the processor made of single clips. Given several, it pads them, which changes the last frames."""
    from torch.nn.utils.rnn import pad_sequence

    def joined(key: str, side: str, padding: int = 0) -> Any:
        rows = [each[key][0].movedim(-1, 0) for each in inputs]  # Only the first axis can be padded.
        padded = pad_sequence(rows, batch_first=True, padding_value=padding, padding_side=side)
        return padded.movedim(1, -1).contiguous().to(model.device)

    return {
        "input_ids": joined("input_ids", "left", processor.tokenizer.pad_token_id),
        "attention_mask": joined("attention_mask", "left"),
        "input_features": joined("input_features", "right").to(model.dtype),
        "input_features_mask": joined("input_features_mask", "right"),
    }
