"""Makes a PyTorch model ready to tag, in the way that is fastest on its device."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from bert_crf.core.arrays import Floats
from bert_crf.core.attention import is_packed
from bert_crf.core.decoder import Decoder, Emit
from bert_crf.core.inference import RowByRow, decoder_of
from bert_crf.core.model import BertCrfModel
from bert_crf.core.packing import Windows
from bert_crf.core.tokens import TextEncoder
from bert_crf.machine import layouts
from bert_crf.machine.gpu_inference import QueuedRows, one_thread_at_a_time
from bert_crf.machine.hardware import choose_dtype, has_native_bfloat16
from bert_crf.machine.kernels import attention_for_any_shape, prepack
from bert_crf.machine.precision import Precision

# A CPU is fastest while a call's activations stay in cache; a GPU wants few, large launches.
CPU_CALL_TOKENS = 2048
GPU_CALL_TOKENS = 32_768
# Beside a GPU the host is the limit, and it decodes more texts in as many NumPy calls.
GPU_CHUNK_CHARACTERS = 250_000


def make_decoder(
    model: BertCrfModel,
    text_encoder: TextEncoder,
    precision: Precision = "auto",
    *,
    most_tokens: int | None = None,
) -> Decoder:
    """Takes ``model`` over: afterwards it can be neither trained nor saved.

    Training gives ``most_tokens`` to bound a call's memory, and has no use for a recorded call.
    """
    freeze_for_tagging(model, precision)
    is_on_cpu = model.device.type == "cpu"
    call_tokens = CPU_CALL_TOKENS if is_on_cpu else GPU_CALL_TOKENS
    call_tokens = min(call_tokens, most_tokens or call_tokens)
    emit: Emit
    if layouts.wants_fixed_rows(model.device) and model.takes_fixed_rows:
        emit = QueuedRows(model, call_tokens, records=most_tokens is None)
    elif not is_on_cpu:
        emit = _on_any_shape(RowByRow(model, call_tokens))
    elif is_packed(model.encoder):
        emit = RowByRow(model, call_tokens, layouts.place_without_padding)
    else:
        emit = RowByRow(model, call_tokens)
    # Once glibc has freed a block this large, it keeps a call's memory for the next call.
    np.empty(31 * 2**20, np.uint8)
    decoder = decoder_of(model, text_encoder, emit)
    return decoder if is_on_cpu else replace(decoder, best_characters=GPU_CHUNK_CHARACTERS)


def freeze_for_tagging(model: BertCrfModel, precision: Precision) -> None:
    """Turns off dropout and gradients, and gives the encoder its dtype and its fastest kernels."""
    dtype = choose_dtype(precision, model.device)
    model.eval().requires_grad_(False)
    model.encoder.to(dtype)
    if model.device.type == "cpu" and dtype == torch.bfloat16 and has_native_bfloat16():
        prepack(model.encoder, dtype)


def _on_any_shape(emit: Emit) -> Emit:
    def start(windows: Windows) -> Callable[[], Floats]:
        with one_thread_at_a_time, attention_for_any_shape():
            emissions = emit(windows)()
        return lambda: emissions

    return start
