"""A CRF's log-partition as a differentiable tensor, for each of the two layouts of a batch.

Both compute in float64, and take constrained transitions: minus infinity forbids a move.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .arrays import Floats
from .lattice import Lattice
from .tags import Transitions

# A tree of matrix products is cubic in the number of tags, and a scan only quadratic.
MAX_TREE_TAGS = 64


def log_partition_of_rows(emissions: Tensor, is_token: Tensor, tables: Sequence[Tensor]) -> Tensor:
    """(rows,), from emissions of (rows, width, tags), by tensor operations of a fixed shape.

    Each run of tokens is a text, and a row starts and ends with a slot that is no token. Those
    slots hold one extra tag, the boundary, whose moves are the start and end scores. That makes a
    whole row one chain, from boundary to boundary.
    """
    start, between, end = tables
    from_tags = torch.cat([between, end[:, None]], dim=1)
    from_boundary = torch.cat([start, start.new_zeros(1)])
    moves = torch.cat([from_tags, from_boundary[None]]).exp()  # (tags + 1, tags + 1)

    is_token = is_token[..., None]
    of_tags = emissions.double().masked_fill(~is_token, -torch.inf)
    of_boundary = torch.zeros_like(of_tags[..., :1]).masked_fill(is_token, -torch.inf)
    scores = torch.cat([of_tags, of_boundary], dim=2)
    shifts = scores.detach().amax(dim=2, keepdim=True)
    weights = (scores - shifts).exp()  # (rows, width, tags + 1)

    multiply = _multiply_as_tree if len(start) <= MAX_TREE_TAGS else _multiply_in_turn
    return multiply(weights, moves) + shifts.sum(dim=(1, 2))


def _multiply_as_tree(weights: Tensor, moves: Tensor) -> Tensor:
    """Multiplies neighbouring slots' matrices in pairs, so a row takes log2(width) steps."""
    factors = moves * weights[:, :, None]  # (rows, width, from, to)
    scales = []
    while (count := factors.shape[1]) > 1:
        if count % 2:
            identity = torch.eye(len(moves), dtype=moves.dtype, device=moves.device)
            factors = torch.cat([factors, identity.expand_as(factors[:, :1])], dim=1)
        left, right = factors.unflatten(1, (-1, 2)).unbind(dim=2)
        products = left @ right
        scales.append(products.detach().amax(dim=(2, 3), keepdim=True))
        factors = products / scales[-1]
    return factors[:, 0, -1, -1].log() + torch.cat(scales, dim=1).log().sum(dim=(1, 2, 3))


def _multiply_in_turn(weights: Tensor, moves: Tensor) -> Tensor:
    """The forward algorithm, on all rows together."""
    alpha, *later = weights.unbind(dim=1)  # each (rows, tags + 1)
    scales = []
    for own in later:
        alpha = (alpha @ moves) * own
        scales.append(alpha.detach().sum(dim=1, keepdim=True))
        alpha = alpha / scales[-1]
    return alpha[:, -1].log() + torch.cat(scales, dim=1).log().sum(dim=1)


def log_partition_of_texts(
    emissions: Tensor, lengths: Sequence[int], tables: Sequence[Tensor]
) -> Tensor:
    """The sum over texts that lie end to end in ``emissions``, (positions, tags), by NumPy."""
    return _Swept.apply(emissions.cpu(), lengths, *tables)


class _Swept(torch.autograd.Function):
    """The gradient of a log-partition is the marginals, which the NumPy sweep already has."""

    @staticmethod
    def forward(ctx: Any, emissions: Tensor, lengths: Sequence[int], *tables: Tensor) -> Tensor:
        lattice = Lattice(to_numpy(emissions), lengths, Transitions(*map(to_numpy, tables)))
        moves = lattice.expected_moves()
        ctx.counts = (lattice.marginals, moves.start, moves.between, moves.end)
        return torch.tensor(lattice.log_partition.sum())

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        of_emissions, *of_tables = (torch.from_numpy(count * grad.item()) for count in ctx.counts)
        return of_emissions, None, *of_tables


def to_numpy(scores: Tensor) -> Floats:
    return scores.detach().cpu().double().numpy()
