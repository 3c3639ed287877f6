"""Runs a transformers encoder on a batch, with attention held inside each sequence."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, PreTrainedModel

from .batches import Batch, Groups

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

# Queries, keys and values, (rows, heads, width, d), and a scale, to (rows, width, heads, d).
Attend = Callable[[Tensor, Tensor, Tensor, float], Tensor]


def use_packed_attention(encoder: PreTrainedModel) -> None:
    if encoder.config.model_type in OFFSETS_POSITIONS:
        AttentionInterface.register(PACKED, _packed_attention)
        encoder.set_attn_implementation(PACKED)


def is_packed(encoder: PreTrainedModel) -> bool:
    """Whether the encoder can take several sequences in one row."""
    return bool(encoder.config._attn_implementation == PACKED)


def max_tokens(config: Any) -> int:
    """How many tokens the encoder takes between its two special ones."""
    reserved = 2 if OFFSETS_POSITIONS.get(config.model_type, True) else 0
    return min(config.max_position_embeddings - reserved, 512) - 2


def encode(encoder: PreTrainedModel, batch: Batch, **per_token: Tensor) -> Tensor:
    """Hidden states, (rows, width, hidden), as if each sequence had been encoded alone."""
    inputs = {"input_ids": batch["input_ids"], **per_token}
    if not is_packed(encoder):
        assert batch.groups, "only a packed encoder takes fixed rows"
        return _encode_padded(encoder, inputs, batch.groups)
    positions = position_ids(encoder, batch)
    return encoder(**inputs, position_ids=positions, attend=attention_for(batch)).last_hidden_state


def position_ids(encoder: PreTrainedModel, batch: Batch) -> Tensor:
    if OFFSETS_POSITIONS[encoder.config.model_type]:
        return batch["positions"] + encoder.config.pad_token_id + 1
    return batch["positions"]


def attention_for(batch: Batch) -> Attend:
    if batch.groups:
        return partial(_attend_in_groups, batch.groups)
    sequence = (batch["positions"] == 0).cumsum(dim=1)  # (rows, width)
    is_same_sequence = sequence[:, None, :, None] == sequence[:, None, None, :]
    return partial(_attend_under_mask, is_same_sequence)


def _encode_padded(encoder: PreTrainedModel, inputs: dict[str, Tensor], groups: Groups) -> Tensor:
    padded = {name: groups.pad(values[0]) for name, values in inputs.items()}
    states = []
    for index, mask in enumerate(groups.split(groups.is_token.long())):
        own = {name: values[index] for name, values in padded.items()}
        states.append(encoder(**own, attention_mask=mask).last_hidden_state)
    return groups.unpad(states)[None]


def _attend_under_mask(
    mask: Tensor, query: Tensor, key: Tensor, value: Tensor, scale: float
) -> Tensor:
    return scaled_dot_product_attention(query, key, value, mask, scale=scale).transpose(1, 2)


def _attend_in_groups(
    groups: Groups, query: Tensor, key: Tensor, value: Tensor, scale: float
) -> Tensor:
    padded = [groups.pad(x.squeeze(0).transpose(0, 1)) for x in (query * scale, key, value)]
    outputs = []
    for is_token, *states in zip(groups.split(groups.is_token), *padded, strict=True):
        q, k, v = (group.transpose(1, 2) for group in states)  # (count, heads, width, d)
        is_key = is_token[:, None, None]
        if groups.is_fused:
            output = scaled_dot_product_attention(q, k, v, is_key, scale=1.0)
        else:
            scores = q @ k.mT
            if groups.has_padding:
                scores += torch.log(is_key.to(scores.dtype))
            output = scores.softmax(dim=-1) @ v
        outputs.append(output.transpose(1, 2))
    return groups.unpad(outputs)[None]


def _packed_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    scaling: float,
    attend: Attend,
    **_: object,  # attention dropout among them: it costs time and gains no F1
) -> tuple[Tensor, None]:
    return attend(query, key, value, scaling), None
