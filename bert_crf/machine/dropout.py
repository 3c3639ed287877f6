"""Dropout for CPUs, where drawing one random number per element is a tenth of a step."""

import math

import torch
from torch import Tensor, nn

LEVELS = 2**16  # of a 16-bit draw
INT16, INT64 = torch.iinfo(torch.int16), torch.iinfo(torch.int64)


class FastDropout(nn.Dropout):
    """``nn.Dropout`` with a quarter of the random draws."""

    def forward(self, input: Tensor) -> Tensor:
        if torch.is_autocast_enabled("cpu"):
            # From the embeddings on, this keeps the states in half precision, as in prediction.
            input = input.to(torch.get_autocast_dtype("cpu"))
        if not self.training or self.p == 0:
            return input

        draws = _random_int16(input.numel()).view(input.shape)
        dropped_levels = max(1, int(self.p * LEVELS))
        highest_dropped = INT16.min + dropped_levels - 1
        # 1 where a draw is higher, and else 0. Clamping is vectorised, and comparing is not.
        is_kept = draws.clamp_(highest_dropped, highest_dropped + 1).sub_(highest_dropped)
        return input * is_kept.to(input.dtype).mul_(1 / (1 - self.p))


def use_fast_dropout(model: nn.Module) -> None:
    """Replaces every ``nn.Dropout`` in the model."""
    for name, module in list(model.named_modules()):
        if type(module) is nn.Dropout:
            model.set_submodule(name, FastDropout(module.p))


def _random_int16(count: int) -> Tensor:
    """Uniform 16-bit numbers, four from each 64-bit draw."""
    wide = torch.empty(math.ceil(count / 4), dtype=torch.int64)
    wide.random_(INT64.min, None)  # over the whole range
    return wide.view(torch.int16)[:count]
