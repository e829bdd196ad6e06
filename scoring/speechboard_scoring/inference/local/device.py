"""The device that models run on. Models in a process of their own load this file too, so it imports none of ours."""

import os
from pathlib import Path

DEVICE_FILES = Path("/dev")
OUT_OF_MEMORY_SIGNS = ("out of memory", "allocate memory", "STATUS_ALLOC_FAILED")  # The last is cuBLAS's and cuDNN's.


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in OUT_OF_MEMORY_SIGNS)


def describe_device() -> str:
    import torch

    if torch.cuda.is_available():
        return f"the GPU {torch.cuda.get_device_name()}"
    reason = why_gpu_is_unused()
    return f"the CPU, although this machine has an NVIDIA GPU: {reason}" if reason else "the CPU"


def why_gpu_is_unused() -> str | None:
    """Returns None if the GPU is used, or if there is none."""
    import torch

    if torch.cuda.is_available() or not any(DEVICE_FILES.glob("nvidia[0-9]*")):
        return None
    if torch.version.cuda is None:
        return f"torch {torch.__version__} is built without CUDA. Install a CUDA build"
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return f'CUDA_VISIBLE_DEVICES is "{visible}". Unset it, or name a GPU that exists'
    return f"torch cannot start CUDA {torch.version.cuda}. Update the driver, or install a torch for an older CUDA"
