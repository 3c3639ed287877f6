"""A PyTorch model made ready to supply the decoder with emissions."""

import numpy as np
import torch
from torch import Tensor, nn
from transformers.activations import GELUActivation

from bert_crf.core.decoder import Decoder
from bert_crf.core.inference import plain_decoder
from bert_crf.core.model import BertCrfModel
from bert_crf.core.tokens import TextEncoder
from bert_crf.machine.hardware import choose_dtype
from bert_crf.machine.precision import Precision

# A CPU is fastest while a row's activations stay in cache; a GPU wants few, large launches.
CPU_ROW_TOKENS = 2048
GPU_ROW_TOKENS = 32_768


def make_decoder(
    model: BertCrfModel, text_encoder: TextEncoder, precision: Precision = "auto"
) -> Decoder:
    """Takes ``model`` over: afterwards it can be neither trained nor saved."""
    device = model.device
    dtype = choose_dtype(precision, device)
    model.eval().requires_grad_(False)
    model.encoder.to(dtype)
    if device.type == "cpu" and dtype == torch.bfloat16 == choose_dtype("auto", device):
        _prepack(model.encoder)
    # Once glibc has freed a block this large, it keeps a row's memory for the next row.
    np.empty(31 * 2**20, np.uint8)
    budget = CPU_ROW_TOKENS if device.type == "cpu" else GPU_ROW_TOKENS
    return plain_decoder(model, text_encoder, budget)


def _prepack(encoder: nn.Module) -> None:
    for name, module in list(encoder.named_modules()):
        if type(module) is nn.Linear:
            packed, owner = _PrepackedLinear(module), encoder.get_submodule(name.rpartition(".")[0])
            encoder.set_submodule(name, packed)
            activation = getattr(owner, "intermediate_act_fn", None)
            if name.endswith(".intermediate.dense") and type(activation) is GELUActivation:
                packed.activation, owner.intermediate_act_fn = "gelu", nn.Identity()


class _PrepackedLinear(nn.Module):
    """Holds its weight in oneDNN's own layout, which ``nn.Linear`` rebuilds at every call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight, CPU_ROW_TOKENS)
        self.bias, self.activation = linear.bias, "none"

    def forward(self, states: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(
            states, self.packed, self.bias, self.activation, [], "none"
        )
