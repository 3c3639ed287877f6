"""Opening a model's folder with the back end that fits it."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from bert_crf.core.arrays import Floats
from bert_crf.core.decoder import Decoder
from bert_crf.core.errors import UserError
from bert_crf.core.packing import Windows
from bert_crf.core.tokens import TextEncoder
from bert_crf.machine.precision import Precision
from bert_crf.machine.runtime import quick_imports, usable_cores
from bert_crf.machine.threads import torch_threads
from bert_crf.onnx.folder import CRF_FILE, ONNX_FILE, is_export, load_decoder
from bert_crf.packages import needing_packages
from bert_crf.store.folders import read_tagger_config
from bert_crf.store.stamps import Stamp, stamp_of

logger = logging.getLogger(__name__)

# A change to any of these makes it another model.
STAMPED_FILES = ("config.json", "tokenizer.json", "model.safetensors", ONNX_FILE, CRF_FILE)

_one_at_a_time = threading.Lock()  # transformers' lazy imports are not safe in several threads


@dataclass(frozen=True)
class Origin:
    """All that it takes to open the same model again, as in another process."""

    folder: Path
    stamp: Stamp
    device: str | None
    precision: Precision

    @classmethod
    def of(cls, folder: Path, device: str | None, precision: Precision) -> "Origin":
        """The origin of the model that is in ``folder`` now."""
        files = [folder / name for name in STAMPED_FILES]
        # A path pickles the pieces that it was joined from, and equal origins must pickle alike.
        in_one_piece = Path(str(folder.absolute()))
        return cls(in_one_piece, stamp_of(*files), device, precision)


def open_decoder(origin: Origin) -> Decoder:
    """Loads an export into ONNX Runtime, and any other model into PyTorch."""
    folder, device, precision = origin.folder, origin.device, origin.precision
    read_tagger_config(folder)  # refuses a folder that holds no trained model
    if is_export(folder):
        if precision != "auto" or _device_type(device) != "cpu":
            logger.warning("%s is an export: it runs on the CPU, in its own precision.", folder)
        decoder = load_decoder(folder)
    else:
        with _one_at_a_time, quick_imports(), needing_packages():
            decoder = _torch_decoder(folder, device, precision)
    if Origin.of(folder, device, precision) != origin:
        raise UserError(f"{folder} has changed since it was first opened. Open it again.")
    return decoder


def _torch_decoder(folder: Path, device: str | None, precision: Precision) -> Decoder:
    from bert_crf.machine.hardware import best_device
    from bert_crf.machine.inference import make_decoder
    from bert_crf.machine.kernels import prepack_short_calls
    from bert_crf.store.loading import load_model

    if _device_type(device) not in ("cpu", best_device().type):
        raise UserError(f"PyTorch finds no {device} device here; leave device out")
    cores = usable_cores()
    with torch_threads(cores):
        model = load_model(folder).to(device or best_device())
        decoder = make_decoder(model, TextEncoder.load(folder), precision)
        prepack_short_calls(model.encoder)
    within_cores = torch_threads(cores)  # as a decorator, it applies anew to each call

    def emit_within_cores(windows: Windows) -> Callable[[], Floats]:
        wait_for_emissions = decoder.emit(windows)  # a CPU does its work in this function
        return within_cores(wait_for_emissions)

    return replace(decoder, emit=emit_within_cores)


def _device_type(device: str | None) -> str:
    """``cuda`` for ``cuda:1``. No device counts as the CPU, which every machine has."""
    return str(device or "cpu").partition(":")[0]
