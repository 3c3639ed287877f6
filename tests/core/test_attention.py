"""A packed row against the same sequences encoded one by one."""

import pytest
import torch
from torch.testing import assert_close
from transformers import AutoConfig, AutoModel

from bert_crf.core import attention

LENGTHS = [5, 5, 1, 17, 3]


def encoder_of(model_type):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = AutoConfig.for_model(
        model_type, vocab_size=50, max_position_embeddings=40, initializer_range=0.5, **sizes
    )
    return AutoModel.from_config(config).eval()


@pytest.mark.parametrize("model_type", [*attention.OFFSETS_POSITIONS, "distilbert", "roformer"])
@pytest.mark.parametrize("is_training", [False, True])
def test_packed_equals_separate(model_type, is_training):
    encoder = encoder_of(model_type)
    lengths = [*LENGTHS, attention.max_tokens(encoder.config) + 2]
    ids = torch.randint(3, 50, (sum(lengths),))
    separate = torch.cat([encoder(own[None]).last_hidden_state[0] for own in ids.split(lengths)])
    attention.use_packed_attention(encoder)
    encoder.training = is_training  # its dropout modules stay off
    is_packed = encoder.config._attn_implementation == attention.PACKED
    assert is_packed == (model_type in attention.OFFSETS_POSITIONS)
    assert_close(attention.encode_row(encoder, ids, lengths), separate, atol=1e-3, rtol=1e-3)


def test_the_gpu_attention_equals_the_cpu_attention():
    torch.manual_seed(0)
    states = [torch.randn(sum(LENGTHS), 2, 8, requires_grad=True) for _ in "qkv"]
    padded, by_length = (
        attention.attend(*states, attention.Layout(LENGTHS, widths, "cpu"), fused=fused)
        for widths, fused in [([max(LENGTHS)] * len(LENGTHS), True), (LENGTHS, False)]
    )
    assert_close(padded, by_length)
    weights = torch.randn_like(padded)
    assert_close(*(torch.autograd.grad(out, states, weights) for out in (padded, by_length)))
