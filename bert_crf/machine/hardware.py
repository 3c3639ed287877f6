"""What the machine is good at."""

import ctypes
import platform
from typing import get_args

import torch

from bert_crf.core.errors import UserError
from bert_crf.machine.precision import Precision
from bert_crf.machine.runtime import IS_LAUNCHED, usable_cores


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def choose_dtype(precision: Precision, device: torch.device) -> torch.dtype:
    """Half precision only where the hardware has it: emulated, it is slower than float32."""
    if precision not in get_args(Precision):
        raise UserError(f"precision must be one of {', '.join(get_args(Precision))}")
    if precision != "auto":
        return getattr(torch, precision)
    if device.type == "cuda":
        capability = torch.cuda.get_device_capability(device)
        if capability >= (7, 0):
            return torch.bfloat16 if capability >= (8, 0) else torch.float16
    if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return torch.float32


def fit_threads_to_cores() -> None:
    """PyTorch overlooks a container's quota, and more threads than cores are many times slower."""
    if IS_LAUNCHED or usable_cores() < torch.get_num_threads():
        torch.set_num_threads(usable_cores())


def keep_freed_memory() -> None:
    """Stop glibc from returning each freed tensor to the system, only to fault it back in."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, most_mappings = -1, -4
        libc = ctypes.CDLL(None)
        libc.mallopt(most_mappings, 0)
        libc.mallopt(trim_threshold, 2**31 - 1)
