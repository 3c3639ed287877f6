"""A packed row against the same sequences encoded one by one."""

from itertools import product

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from transformers import AutoConfig, AutoModel

from bert_crf.core import attention
from bert_crf.core.batches import place_in_few_buckets
from bert_crf.machine.layouts import FixedRows, SingleRow, place_without_padding

LENGTHS = [5, 5, 1, 17, 3]


def encoder_of(model_type):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = AutoConfig.for_model(
        model_type, vocab_size=50, max_position_embeddings=40, initializer_range=0.5, **sizes
    )
    return AutoModel.from_config(config).eval()


PLACEMENTS = {
    "without padding": place_without_padding,
    "few buckets": place_in_few_buckets,
    "repeating shapes": SingleRow(1, is_packed_on_cpu=True).place,
    "fixed rows": FixedRows(3, 45).place,
}


@pytest.mark.parametrize(
    ("model_type", "placing"),
    [
        *product(attention.OFFSETS_POSITIONS, PLACEMENTS),
        *product(["distilbert", "roformer"], ["few buckets"]),
    ],
)
def test_a_batch_equals_separate_sequences(model_type, placing):
    encoder = encoder_of(model_type)
    lengths = [*LENGTHS, attention.max_tokens(encoder.config) + 2]
    ids = torch.randint(3, 50, (sum(lengths),))
    separate = torch.cat([encoder(own[None]).last_hidden_state[0] for own in ids.split(lengths)])
    attention.use_packed_attention(encoder)
    assert attention.is_packed(encoder) == (model_type in attention.OFFSETS_POSITIONS)
    placement = PLACEMENTS[placing](np.array(lengths))
    states = attention.encode(encoder, placement.batch(ids.numpy()))
    assert_close(states.flatten(0, 1)[placement.slots], separate, atol=1e-3, rtol=1e-3)
