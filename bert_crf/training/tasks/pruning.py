"""Narrows an encoder's feed-forward blocks to the units that matter most on some text.

A block is two thirds of its layer's work. The result is still a stock transformers model.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from bert_crf.core.batches import Batch
from bert_crf.core.model import BertCrfModel


@torch.no_grad()
def prune_feed_forward(model: BertCrfModel, units: int, batches: Sequence[Batch]) -> None:
    """Narrows every block to ``units``, in place, by what its units give on the batches."""
    layers = model.encoder.encoder.layer
    for layer, activations in zip(layers, _activations(model, batches), strict=True):
        _narrow(layer.intermediate.dense, layer.output.dense, activations, units)
    model.encoder.config.intermediate_size = units
    model.config.backbone["intermediate_size"] = units


def _activations(model: BertCrfModel, batches: Sequence[Batch]) -> list[Tensor]:
    """For each layer, what its units give on the batches: (tokens, units)."""
    seen: dict[nn.Module, list[Tensor]] = {}

    def keep(block: nn.Module, _: Any, output: Tensor) -> None:
        seen.setdefault(block, []).append(output.flatten(0, 1))

    layers = model.encoder.encoder.layer
    hooks = [layer.intermediate.register_forward_hook(keep) for layer in layers]
    model.eval()
    for batch in batches:
        model(batch)
    for hook in hooks:
        hook.remove()
    return [torch.cat(outputs) for outputs in seen.values()]


def _narrow(up: nn.Linear, down: nn.Linear, activations: Tensor, units: int) -> None:
    """Keeps the units that move the output most. The others leave their mean in the bias."""
    importance = activations.std(dim=0) * down.weight.norm(dim=0)
    kept = importance.topk(units).indices.sort().values
    dropped_means = activations.mean(dim=0).index_fill(0, kept, 0)
    down.bias.add_(down.weight @ dropped_means)
    down.weight = nn.Parameter(down.weight[:, kept])
    up.weight, up.bias = nn.Parameter(up.weight[kept]), nn.Parameter(up.bias[kept])
    up.out_features = down.in_features = units
