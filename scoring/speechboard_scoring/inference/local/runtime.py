"""What the back ends share: loading a checkpoint, and turning any failure into `ModelUnavailable`."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import ModelMissing, ModelUnavailable
from speechboard_scoring.inference.checksums import OtherWeights, other_weights
from speechboard_scoring.inference.local import hub
from speechboard_scoring.inference.local.device import describe_device, is_out_of_memory
from speechboard_scoring.messages import Message

logger = logging.getLogger(__name__)

SILENT_PEAK = 1e-4  # This is three steps of 16-bit audio, so dithered silence is silence too.
TRAINING_ONLY = "masked_spec_embed"


class OutOfMemory(ModelUnavailable):
    pass


def samples_of(clip: Clip) -> np.ndarray:
    """Keeps within full scale. Floats can be anything, and an overflow would look like the model's fault."""
    samples = np.nan_to_num(clip.samples(), posinf=0, neginf=0)
    return samples / np.abs(samples).max(initial=1)


def is_silent(samples: np.ndarray) -> bool:
    return bool(np.abs(samples).max(initial=0) < SILENT_PEAK)


@contextmanager
def running(role: str) -> Iterator[None]:
    """Runs torch quietly and without gradients. `role` names the model to teams, who must not see a path."""
    try:
        import torch
        import transformers
    except (ImportError, OSError) as error:
        message = Message(
            "The {role} model needs torch and transformers. Install Speechboard's `models` extra where the models run.",
            role=role,
        )
        raise ModelMissing(message) from error
    torch.backends.cudnn.allow_tf32 = False  # By default, convolutions on CUDA keep only 10 bits of each input.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with explaining_faults(role), torch.no_grad():
        yield


@contextmanager
def explaining_faults(role: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except ModelUnavailable:
        raise
    except FloatingPointError as error:
        raise ModelUnavailable(Message("The {role} model gave a result that is not a number.", role=role)) from error
    except Exception as error:
        if is_out_of_memory(error):
            raise OutOfMemory(Message("The {role} model ran out of memory.", role=role)) from error
        raise ModelUnavailable(Message("The {role} model failed while it ran.", role=role)) from error


def pin(role: str, name: str) -> str:
    with running(role), _finding(role):
        return hub.pin(name)


def precision_here(role: str, wanted: str, half: str) -> str:
    """Returns the type that a model will really run in. `half` is the one of 16 bits that its makers use."""
    with running(role):
        import torch

        on_cuda = torch.cuda.is_available()
    if wanted == "half":
        return half if on_cuda else "float32"
    if wanted != "float32" and not on_cuda:
        message = Message("The {role} model is to run in {precision}, which needs a GPU.", role=role, precision=wanted)
        raise ModelMissing(message)
    return wanted


def load(role: str, name: str, model_class: Any, processor_class: Any, precision: str = "float32") -> tuple[Any, Any]:
    """Returns the model, on CUDA if there is one, and its processor."""
    import torch

    dtype = getattr(torch, precision_here(role, precision, precision))
    with _finding(role):
        folder = hub.locate(name)
    safely = {"local_files_only": True, "trust_remote_code": False}
    try:
        model, report = model_class.from_pretrained(
            folder, dtype=dtype, weights_only=True, output_loading_info=True, **safely
        )
        # transformers fills in missing weights at random, and such a model would give scores like any other.
        if missing := sorted(key for key in report["missing_keys"] if not key.endswith(TRAINING_ONLY)):
            raise ValueError(f"{name} lacks {len(missing)} weights of {type(model).__name__}, such as {missing[0]}.")
        processor = processor_class.from_pretrained(folder, **safely)
    except Exception as error:
        message = Message(
            "The {role} model could not be loaded. Its files may be damaged, or of another kind of model.", role=role
        )
        raise ModelMissing(message) from error
    logger.info("The %s model runs in %s on %s.", role, precision, describe_device())
    return model.to("cuda" if torch.cuda.is_available() else "cpu").eval(), processor


@contextmanager
def _finding(role: str) -> Iterator[None]:
    try:
        yield
    except OtherWeights as error:
        raise ModelMissing(other_weights(role)) from error
    except Exception as error:  # The hub's client raises its own errors, its HTTP library's, and the system's.
        raise ModelMissing(Message("The {role} model could not be found or downloaded.", role=role)) from error


def finite(tensor: Any) -> np.ndarray:
    values = tensor.cpu().numpy() if tensor.element_size() > 2 else tensor.float().cpu().numpy()
    if not np.isfinite(values).all():
        raise FloatingPointError("The model's output holds NaN or infinity.")
    return values
