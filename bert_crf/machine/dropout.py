"""Dropout for CPUs, where drawing one random number per element is a tenth of a step."""

import torch
from torch import Tensor, nn

LEVELS = 2**16


class FastDropout(nn.Dropout):
    """Cuts each 64-bit draw into four 16-bit ones."""

    def forward(self, input: Tensor) -> Tensor:
        if torch.is_autocast_enabled("cpu"):
            # From the embeddings on, this keeps the states in half precision, as in prediction.
            input = input.to(torch.get_autocast_dtype("cpu"))
        if not self.training or self.p == 0:
            return input
        draws = torch.empty((input.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        levels = draws.view(torch.int16)[: input.numel()].view(input.shape)
        # Clamping makes a mask of zeros and ones with vector instructions; comparing does not.
        lowest_kept = max(1, int(self.p * LEVELS)) - LEVELS // 2
        kept = levels.clamp_(lowest_kept - 1, lowest_kept).sub_(lowest_kept - 1)
        return input * kept.to(input.dtype).mul_(1 / (1 - self.p))


def use_fast_dropout(model: nn.Module) -> None:
    for name, module in list(model.named_modules()):
        if type(module) is nn.Dropout:
            model.set_submodule(name, FastDropout(module.p))
