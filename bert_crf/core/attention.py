"""Runs a transformers encoder on a packed row, with attention held inside each sequence."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, PreTrainedModel

PACKED = "bert_crf_packed"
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


def encode_row(
    encoder: PreTrainedModel, input_ids: Tensor, lengths: Sequence[int], **per_token: Tensor
) -> Tensor:
    """Hidden states, (tokens, hidden), of sequences that lie end to end in ``input_ids``."""
    config, device = encoder.config, input_ids.device
    is_token = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]  # (sequences, longest)
    slots = is_token.flatten().nonzero()[:, 0].to(device)
    is_token = is_token.to(device)
    inputs = {"input_ids": input_ids, **per_token}
    if config._attn_implementation != PACKED:
        padded = {name: _pad(values, slots, is_token) for name, values in inputs.items()}
        states = encoder(**padded, attention_mask=is_token.long()).last_hidden_state
        return states.flatten(0, 1)[slots]

    first_position = config.pad_token_id + 1 if OFFSETS_POSITIONS[config.model_type] else 0
    inputs["position_ids"] = slots % is_token.shape[1] + first_position
    row = {name: values[None] for name, values in inputs.items()}
    return encoder(**row, row_layout=(lengths, slots, is_token)).last_hidden_state[0]


def attend_by_length(query: Tensor, key: Tensor, value: Tensor, lengths: Sequence[int]) -> Tensor:
    """No wasted arithmetic, for CPUs: neighbours of equal length form one batch."""
    runs = [(len(list(same)), length) for length, same in groupby(lengths)]
    sizes = [count * length for count, length in runs]
    # One split, unlike many slices, costs a single copy in the backward pass.
    parts = zip(runs, query.split(sizes), key.split(sizes), value.split(sizes), strict=True)
    outputs = []
    for run, *states in parts:
        q, k, v = (s.unflatten(0, run).transpose(1, 2) for s in states)  # (count, heads, length, d)
        # On short sequences plain products beat the CPU's fused kernel, threefold when training.
        output = (q @ k.mT).softmax(dim=-1) @ v
        outputs.append(output.transpose(1, 2).flatten(0, 1))
    return torch.cat(outputs)


def attend_padded(
    query: Tensor, key: Tensor, value: Tensor, slots: Tensor, is_token: Tensor
) -> Tensor:
    """Few kernel launches, for GPUs of any age: only attention itself sees padding."""
    q, k, v = (_pad(states, slots, is_token).transpose(1, 2) for states in (query, key, value))
    output = scaled_dot_product_attention(q, k, v, is_token[:, None, None], scale=1.0)
    return output.transpose(1, 2).flatten(0, 1).index_select(0, slots)


def _packed_attention(
    module: nn.Module,
    query: Tensor,  # (1, heads, tokens, d)
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    scaling: float,
    row_layout: tuple[Sequence[int], Tensor, Tensor],
    **_: object,  # attention dropout among them: it costs time and gains no F1
) -> tuple[Tensor, None]:
    lengths, slots, is_token = row_layout
    q, k, v = (states.squeeze(0).transpose(0, 1) for states in (query * scaling, key, value))
    if query.is_cpu:
        return attend_by_length(q, k, v, lengths)[None], None
    return attend_padded(q, k, v, slots, is_token)[None], None


def _pad(values: Tensor, slots: Tensor, is_token: Tensor) -> Tensor:
    padded = values.new_zeros(is_token.numel(), *values.shape[1:])
    return padded.index_copy_(0, slots, values).unflatten(0, is_token.shape)
