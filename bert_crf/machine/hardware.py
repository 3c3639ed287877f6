"""Chooses the device, the dtype and the thread count."""

import logging
import os
import re
import shutil
from functools import cache
from typing import get_args

import torch

from bert_crf.core.errors import UserError
from bert_crf.machine.precision import Precision
from bert_crf.machine.runtime import IS_LAUNCHED, usable_cores

logger = logging.getLogger(__name__)

OTHER_BUILD = "docs/install.md says which build of PyTorch to install."
# The first CUDA capabilities with each kind of half precision: Volta and Ampere.
FLOAT16_CAPABILITY, BFLOAT16_CAPABILITY = 70, 80


def best_device() -> torch.device:
    """The GPU that PyTorch finds, or else the CPU."""
    device = torch.accelerator.current_accelerator(check_available=True)
    if device is None:
        _warn_of_an_unused_gpu()
        return torch.device("cpu")
    return device


@cache
def _warn_of_an_unused_gpu() -> None:
    if shutil.which("nvidia-smi") and "CUDA_VISIBLE_DEVICES" not in os.environ:
        logger.warning(
            f"This machine has NVIDIA's driver, but PyTorch {torch.__version__} finds no GPU, so "
            f"the CPU is used. {OTHER_BUILD}"
        )


def choose_dtype(precision: Precision, device: torch.device) -> torch.dtype:
    """The dtype that ``precision`` names.

    ``auto`` is half precision only where the hardware has it: emulated, it is slower than float32.
    """
    if precision not in get_args(Precision):
        raise UserError(f"precision must be one of {', '.join(get_args(Precision))}")
    capability = _cuda_capability(device) if device.type == "cuda" else 0
    if precision != "auto":
        return getattr(torch, precision)
    if device.type == "cpu" and has_native_bfloat16():
        return torch.bfloat16
    if capability >= BFLOAT16_CAPABILITY:
        return torch.bfloat16
    if capability >= FLOAT16_CAPABILITY:
        return torch.float16
    return torch.float32


def has_native_bfloat16() -> bool:
    """Whether the CPU has instructions for bfloat16."""
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _cuda_capability(device: torch.device) -> int:
    """The GPU's compute capability, such as 70 for a V100. Refuses one too old for this PyTorch."""
    major, minor = torch.cuda.get_device_capability(device)
    capability = 10 * major + minor
    architectures = " ".join(torch.cuda.get_arch_list())  # such as "sm_75 sm_90a compute_120"
    built_for = [int(number) for number in re.findall(r"sm_(\d+)", architectures)]
    if built_for and capability < min(built_for):
        raise UserError(
            f"PyTorch {torch.__version__} no longer runs on this GPU, of compute capability "
            f"{major}.{minor}. {OTHER_BUILD} To use the CPU, set CUDA_VISIBLE_DEVICES=-1."
        )
    return capability


def fit_threads_to_cores() -> None:
    """Sets PyTorch's thread count to this process's cores, for good.

    PyTorch overlooks a container's quota, and more threads than cores are many times slower.
    Under a launcher, which asks for a single thread, the count may also go up.
    """
    cores = usable_cores()
    if IS_LAUNCHED or cores < torch.get_num_threads():
        torch.set_num_threads(cores)
