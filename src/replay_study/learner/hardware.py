"""What this machine offers the learner."""

import ctypes
import platform
import warnings
from typing import Literal

import torch

from replay_study.errors import UserError
from replay_study.processor import has_bf16
from replay_study.settings import Settings

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def prepare_process(settings: Settings) -> None:
    """One thread, repeatable kernels, and memory that is reused between updates."""
    if settings.device == "cuda" and not torch.cuda.is_available():
        raise UserError("device 'cuda' needs a GPU and a CUDA build of torch; see docs/scales.md")
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Adam's moments of dead units decay into slow denormals
    torch.backends.cudnn.deterministic = True
    torch.backends.cudnn.allow_tf32 = False
    warnings.filterwarnings("ignore", "TensorFloat32")  # fp32 is meant to be fp32
    if platform.libc_ver()[0] == "glibc" and settings.network != "mlp":
        # Otherwise each update maps and unmaps its large tensors, at a page fault per 4 kB.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 256 * 2**20)


def choose_precision(settings: Settings) -> Literal["fp32", "bf16"]:
    """Without hardware support bf16 is several times slower than fp32."""
    if settings.precision != "auto":
        return settings.precision
    native = settings.device == "cuda" or has_bf16()
    return "bf16" if native and settings.network != "mlp" else "fp32"


def describe_device(settings: Settings) -> str:
    return torch.cuda.get_device_name() if settings.device == "cuda" else "cpu"
