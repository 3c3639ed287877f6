"""Makes a PyTorch model ready to tag, in the way that is fastest on its device."""

from collections.abc import Callable
from dataclasses import replace

import torch

from bert_crf.core.arrays import Floats
from bert_crf.core.attention import is_packed
from bert_crf.core.decoder import Decoder, Emit
from bert_crf.core.inference import RowByRow, decoder_of
from bert_crf.core.model import BertCrfModel
from bert_crf.core.packing import Windows
from bert_crf.core.tokens import TextEncoder
from bert_crf.machine import layouts
from bert_crf.machine.allocator import keep_blocks_between_calls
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
    """The fastest decoder for ``model``, which afterwards can be neither trained nor saved.

    Training gives ``most_tokens`` to bound a call's memory, and has no use for a recorded call.
    """
    freeze_for_tagging(model, precision)
    emit = _back_end_for(model, most_tokens)
    keep_blocks_between_calls()
    decoder = decoder_of(model, text_encoder, emit)
    if model.device.type == "cpu":
        return decoder
    return replace(decoder, best_characters=GPU_CHUNK_CHARACTERS)


def freeze_for_tagging(model: BertCrfModel, precision: Precision) -> None:
    """Turns off dropout and gradients, and gives the encoder its dtype and its fastest kernels."""
    dtype = choose_dtype(precision, model.device)
    model.eval().requires_grad_(False)
    model.encoder.to(dtype)
    if model.device.type == "cpu" and dtype == torch.bfloat16 and has_native_bfloat16():
        prepack(model.encoder, dtype)


def _back_end_for(model: BertCrfModel, most_tokens: int | None) -> Emit:
    is_on_cpu = model.device.type == "cpu"
    call_tokens = CPU_CALL_TOKENS if is_on_cpu else GPU_CALL_TOKENS
    if most_tokens:
        call_tokens = min(call_tokens, most_tokens)

    if layouts.wants_fixed_rows(model.device) and model.takes_fixed_rows:
        return QueuedRows(model, call_tokens, records=most_tokens is None)
    if not is_on_cpu:
        return _with_gpu_to_itself(RowByRow(model, call_tokens))
    if is_packed(model.encoder):
        return RowByRow(model, call_tokens, layouts.place_without_padding)
    return RowByRow(model, call_tokens)


def _with_gpu_to_itself(emit: Emit) -> Emit:
    """The same back end, run to its end by one thread at a time, with kernels for any shape."""

    def emit_at_once(windows: Windows) -> Callable[[], Floats]:
        with one_thread_at_a_time, attention_for_any_shape():
            wait_for_emissions = emit(windows)
            emissions = wait_for_emissions()
        return lambda: emissions

    return emit_at_once
