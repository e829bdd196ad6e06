"""What the back ends share: loading a checkpoint, and turning any failure into `ModelUnavailable`."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from speechboard_scoring.files import audio
from speechboard_scoring.files.audio import Clip
from speechboard_scoring.inference.local.hub import locate
from speechboard_scoring.task import ModelUnavailable

T = TypeVar("T")

SILENT_PEAK = 1e-4  # three steps of 16-bit audio, so dithered silence is silence too
TRAINING_ONLY = "masked_spec_embed"
SIGNS_OF_NO_MEMORY = ("out of memory", "allocate memory", "STATUS_ALLOC_FAILED")  # the last is cuBLAS's and cuDNN's


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[first : first + size] for first in range(0, len(items), size))


def samples_of(clip: Clip) -> np.ndarray:
    """Within full scale: a file of floats can hold anything, and an overflow would pass for the model's fault."""
    samples = np.nan_to_num(audio.load(clip.path), posinf=0, neginf=0)
    return samples / np.abs(samples).max(initial=1)


def is_silent(samples: np.ndarray) -> bool:
    return bool(np.abs(samples).max(initial=0) < SILENT_PEAK)


@contextmanager
def running(role: str) -> Iterator[None]:
    """Run torch quietly and without gradients. `role` names the model to teams, who must not see a path."""
    try:
        import torch
        import transformers
    except (ImportError, OSError) as error:
        raise ModelUnavailable(
            f"The {role} model needs torch and transformers. Install speechboard[models] where the models run."
        ) from error
    torch.backends.cudnn.allow_tf32 = False  # by default, convolutions on CUDA keep only 10 bits of each input
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            yield
    except ModelUnavailable:
        raise
    except Exception as error:
        raise ModelUnavailable(f"The {role} model {_fault(error)}.") from error


def _fault(error: Exception) -> str:
    if isinstance(error, FloatingPointError):
        return "gave a result that is not a number"
    if isinstance(error, MemoryError) or any(sign in str(error) for sign in SIGNS_OF_NO_MEMORY):
        return "ran out of memory. A lower SPEECHBOARD_BATCH_SIZE needs less"
    return "failed while it ran"


def load(role: str, name: str, model_class: Any, processor_class: Any) -> tuple[Any, Any]:
    """The model, on CUDA when there is one, and its processor."""
    import torch

    try:
        folder = locate(name)
    except Exception as error:
        raise ModelUnavailable(f"The {role} model could not be found or downloaded.") from error
    safely = {"local_files_only": True, "trust_remote_code": False}
    try:
        # Half precision would let the device and a clip's batch mates change what is heard.
        model, report = model_class.from_pretrained(folder, dtype=torch.float32, output_loading_info=True, **safely)
        # transformers fills in missing weights at random, and such a model would give scores like any other.
        if missing := sorted(key for key in report["missing_keys"] if not key.endswith(TRAINING_ONLY)):
            raise ValueError(f"{name} lacks {len(missing)} weights of {type(model).__name__}, such as {missing[0]}.")
        processor = processor_class.from_pretrained(folder, **safely)
    except Exception as error:
        raise ModelUnavailable(
            f"The {role} model could not be loaded. Its files may be damaged, or of another kind of model."
        ) from error
    return model.to("cuda" if torch.cuda.is_available() else "cpu").eval(), processor


def finite(tensor: Any) -> np.ndarray:
    values = tensor.cpu().numpy()
    if not np.isfinite(values).all():
        raise FloatingPointError("The model's output holds NaN or infinity.")
    return values
