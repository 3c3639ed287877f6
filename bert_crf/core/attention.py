"""Runs a transformers encoder on a packed row, with attention held inside each sequence."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface, PreTrainedModel

PACKED = "bert_crf_packed"
SHAPE_STEP = 16
# Encoders whose only links between tokens go through AttentionInterface, and whether their
# positions start after the padding id. Any other encoder gets an ordinary padded batch.
OFFSETS_POSITIONS = {
    "bert": False,
    "electra": False,
    "ernie": False,
    "roberta": True,
    "xlm-roberta": True,
}


def use_packed_attention(encoder: PreTrainedModel) -> None:
    if encoder.config.model_type in OFFSETS_POSITIONS:
        AttentionInterface.register(PACKED, _packed_attention)
        encoder.set_attn_implementation(PACKED)


def max_tokens(config: Any) -> int:
    """How many tokens the encoder takes between its two special ones."""
    reserved = 2 if OFFSETS_POSITIONS.get(config.model_type, True) else 0
    return min(config.max_position_embeddings - reserved, 512) - 2


class Layout:
    """A row's sequences, each padded to its width. Neighbours of equal width form one batch."""

    def __init__(self, lengths: Sequence[int], widths: Sequence[int], device: torch.device) -> None:
        self.batches = [(len(list(same)), width) for width, same in groupby(widths)]
        places = np.concatenate([np.arange(width) for width in widths])
        is_token = places < np.repeat(lengths, widths)
        self.has_padding = not is_token.all()
        self.is_token = torch.as_tensor(is_token, device=device)  # (padded,)
        self.slots = torch.as_tensor(np.flatnonzero(is_token), device=device)  # (tokens,)
        self.positions = torch.as_tensor(places[is_token], device=device)  # (tokens,)

    def pad(self, values: Tensor) -> list[Tensor]:
        """(tokens, ...) as batches of (count, width, ...)."""
        if self.has_padding:
            padded = values.new_zeros(len(self.is_token), *values.shape[1:])
            values = padded.index_copy_(0, self.slots, values)
        return self.split(values)

    def split(self, padded: Tensor) -> list[Tensor]:
        # One split, unlike many slices, costs a single copy in the backward pass.
        parts = padded.split([count * width for count, width in self.batches])
        return [part.unflatten(0, batch) for part, batch in zip(parts, self.batches, strict=True)]

    def unpad(self, batches: Sequence[Tensor]) -> Tensor:
        padded = torch.cat([batch.flatten(0, 1) for batch in batches])
        return padded.index_select(0, self.slots) if self.has_padding else padded


def encode_row(
    encoder: PreTrainedModel, input_ids: Tensor, lengths: Sequence[int], **per_token: Tensor
) -> Tensor:
    """Hidden states, (tokens, hidden), of sequences that lie end to end in ``input_ids``."""
    config, inputs = encoder.config, {"input_ids": input_ids, **per_token}
    is_packed = config._attn_implementation == PACKED
    if not is_packed or not input_ids.is_cpu:
        # Powers of two: few batches, since a GPU is bound by kernel launches, and bounded padding.
        longest = max(lengths)
        widths = [min(max(32, 1 << (length - 1).bit_length()), longest) for length in lengths]
    elif encoder.training:
        # A CPU compiles a kernel for each new shape, and random batches would never repeat one.
        if filler := -len(input_ids) % SHAPE_STEP:
            inputs = {name: pad(values, (0, filler)) for name, values in inputs.items()}
            lengths = [*lengths, filler]
        widths = [length + -length % SHAPE_STEP for length in lengths]
    else:
        widths = list(lengths)
    layout = Layout(lengths, widths, input_ids.device)

    if not is_packed:
        masks, padded = layout.split(layout.is_token.long()), map(layout.pad, inputs.values())
        states = [
            encoder(**dict(zip(inputs, batch, strict=True)), attention_mask=mask).last_hidden_state
            for mask, *batch in zip(masks, *padded, strict=True)
        ]
        return layout.unpad(states)
    first_position = config.pad_token_id + 1 if OFFSETS_POSITIONS[config.model_type] else 0
    inputs["position_ids"] = layout.positions + first_position
    row = {name: values[None] for name, values in inputs.items()}
    return encoder(**row, row_layout=layout).last_hidden_state[0, : len(input_ids)]


def attend(query: Tensor, key: Tensor, value: Tensor, layout: Layout, *, fused: bool) -> Tensor:
    """Attention inside each sequence, on states of (tokens, heads, d). ``query`` is scaled."""
    outputs = []
    batches = zip(layout.split(layout.is_token), *map(layout.pad, (query, key, value)), strict=True)
    for is_token, *states in batches:
        q, k, v = (batch.transpose(1, 2) for batch in states)  # (count, heads, width, d)
        is_key = is_token[:, None, None]
        if fused:
            output = scaled_dot_product_attention(q, k, v, is_key, scale=1.0)
        else:
            scores = q @ k.mT
            if layout.has_padding:
                scores += is_key.to(scores.dtype).log()
            output = scores.softmax(dim=-1) @ v
        outputs.append(output.transpose(1, 2))
    return layout.unpad(outputs)


def _packed_attention(
    module: nn.Module,
    query: Tensor,  # (1, heads, tokens, d)
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    scaling: float,
    row_layout: Layout,
    **_: object,  # attention dropout among them: it costs time and gains no F1
) -> tuple[Tensor, None]:
    q, k, v = (states.squeeze(0).transpose(0, 1) for states in (query * scaling, key, value))
    # On short sequences, plain products beat a CPU's fused kernel.
    return attend(q, k, v, row_layout, fused=not query.is_cpu)[None], None
