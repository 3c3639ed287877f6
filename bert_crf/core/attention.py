"""Runs a transformers encoder on a batch, with attention held inside each sequence."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, PreTrainedModel

from .batches import Batch
from .buckets import Buckets
from .packing import SPECIAL_TOKENS

PACKED = "bert_crf_packed"  # the name of our attention among transformers' own
# Encoders whose only links between tokens go through AttentionInterface, and whether their
# positions start after the padding id. Any other encoder gets an ordinary padded batch.
OFFSETS_POSITIONS = {
    "bert": False,
    "electra": False,
    "ernie": False,
    "roberta": True,
    "xlm-roberta": True,
}
LONGEST_SEQUENCE = 512

# Takes queries, keys and values, each (rows, heads, width, d), and the scale of their products.
# Returns (rows, width, heads, d).
Attend = Callable[[Tensor, Tensor, Tensor, float], Tensor]


def use_packed_attention(encoder: PreTrainedModel) -> None:
    """Lets the encoder take several sequences in one row, if it is of a kind that can."""
    if encoder.config.model_type in OFFSETS_POSITIONS:
        AttentionInterface.register(PACKED, _packed_attention)
        encoder.set_attn_implementation(PACKED)


def is_packed(encoder: PreTrainedModel) -> bool:
    """Whether the encoder can take several sequences in one row."""
    return bool(encoder.config._attn_implementation == PACKED)


def max_tokens(config: Any) -> int:
    """How many tokens the encoder takes between its two special ones."""
    positions = config.max_position_embeddings
    may_offset_positions = OFFSETS_POSITIONS.get(config.model_type, True)
    if may_offset_positions:
        positions -= 2  # the padding id is 1, so the first position is 2
    return min(positions, LONGEST_SEQUENCE) - SPECIAL_TOKENS


def encode(encoder: PreTrainedModel, batch: Batch, **per_token: Tensor) -> Tensor:
    """Hidden states, (rows, width, hidden), as if each sequence had been encoded alone.

    ``per_token`` are further inputs of the encoder, each (rows, width).
    """
    inputs = {"input_ids": batch["input_ids"], **per_token}
    if not is_packed(encoder):
        assert batch.buckets, "only a packed encoder takes fixed rows"
        return _encode_padded(encoder, inputs, batch.buckets)
    positions = position_ids(encoder, batch)
    # transformers hands the keywords that it does not know, such as attend, to _packed_attention.
    output = encoder(**inputs, position_ids=positions, attend=attention_for(batch))
    return output.last_hidden_state


def position_ids(encoder: PreTrainedModel, batch: Batch) -> Tensor:
    """(rows, width): the batch's positions, as this encoder numbers them."""
    if OFFSETS_POSITIONS[encoder.config.model_type]:
        return batch["positions"] + encoder.config.pad_token_id + 1
    return batch["positions"]


def attention_for(batch: Batch) -> Attend:
    """The attention that suits the batch's layout, in which a token sees only its own sequence."""
    if batch.buckets:
        return partial(_attend_in_buckets, batch.buckets)
    sequence = (batch["positions"] == 0).cumsum(dim=1)  # (rows, width): each slot's sequence
    is_same_sequence = sequence[:, None, :, None] == sequence[:, None, None, :]
    return partial(_attend_under_mask, is_same_sequence)


def _encode_padded(encoder: PreTrainedModel, inputs: dict[str, Tensor], buckets: Buckets) -> Tensor:
    """Gives the encoder each bucket of a single row as an ordinary padded batch."""
    padded = {name: buckets.pad(values[0]) for name, values in inputs.items()}
    masks = buckets.split(buckets.is_token.long())
    states = []
    for index, mask in enumerate(masks):
        bucket_inputs = {name: by_bucket[index] for name, by_bucket in padded.items()}
        states.append(encoder(**bucket_inputs, attention_mask=mask).last_hidden_state)
    return buckets.unpad(states)[None]


def _attend_under_mask(
    mask: Tensor, query: Tensor, key: Tensor, value: Tensor, scale: float
) -> Tensor:
    """Attention for fixed rows, whose ``mask`` is (rows, 1, width, width)."""
    return scaled_dot_product_attention(query, key, value, mask, scale=scale).transpose(1, 2)


def _attend_in_buckets(
    buckets: Buckets, query: Tensor, key: Tensor, value: Tensor, scale: float
) -> Tensor:
    """Attention for a single row, one bucket at a time."""
    queries = _by_bucket(buckets, query * scale)
    keys = _by_bucket(buckets, key)
    values = _by_bucket(buckets, value)
    masks = buckets.split(buckets.is_token)

    outputs = []
    for q, k, v, is_token in zip(queries, keys, values, masks, strict=True):
        is_key = is_token[:, None, None]  # (sequences, 1, 1, width)
        if buckets.is_fused:
            output = scaled_dot_product_attention(q, k, v, is_key, scale=1.0)
        else:
            scores = q @ k.mT  # (sequences, heads, width, width)
            if buckets.has_padding:
                scores += torch.log(is_key.to(scores.dtype))  # minus infinity for padding
            output = scores.softmax(dim=-1) @ v
        outputs.append(output.transpose(1, 2))  # (sequences, width, heads, d)
    return buckets.unpad(outputs)[None]


def _by_bucket(buckets: Buckets, states: Tensor) -> list[Tensor]:
    """(1, heads, tokens, d) as buckets of (sequences, heads, width, d)."""
    by_token = states.squeeze(0).transpose(0, 1)  # (tokens, heads, d)
    return [bucket.transpose(1, 2) for bucket in buckets.pad(by_token)]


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
    """What each layer of a packed encoder calls. It returns no attention weights."""
    return attend(query, key, value, scaling), None
