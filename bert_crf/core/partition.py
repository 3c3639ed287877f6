"""A CRF's log-partition as a differentiable tensor, for each of the two layouts of a batch.

Both compute in float64. Their ``tables`` are the start, inner and end transitions, constrained:
minus infinity forbids a move.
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
BOUNDARY = -1  # the extra tag of the slots between texts, which comes after all the others


def log_partition_of_rows(emissions: Tensor, is_token: Tensor, tables: Sequence[Tensor]) -> Tensor:
    """(rows,), from emissions of (rows, width, tags), by tensor operations of a fixed shape.

    Each run of tokens is a text, and a row starts and ends with a slot that is no token. Those
    slots hold one extra tag, the boundary, whose moves are the start and end scores. That makes a
    whole row one path, from boundary to boundary.
    """
    start, between, end = tables
    from_tags = torch.cat([between, end[:, None]], dim=1)  # (tags, tags + 1)
    from_boundary = torch.cat([start, start.new_zeros(1)])  # (tags + 1,)
    moves = torch.cat([from_tags, from_boundary[None]]).exp()  # (tags + 1, tags + 1)

    # A token may have any tag but the boundary, and another slot only the boundary.
    is_token = is_token[..., None]
    tag_scores = emissions.double().masked_fill(~is_token, -torch.inf)
    boundary_scores = torch.zeros_like(tag_scores[..., :1]).masked_fill(is_token, -torch.inf)
    scores = torch.cat([tag_scores, boundary_scores], dim=2)  # (rows, width, tags + 1)

    shifts = scores.detach().amax(dim=2, keepdim=True)  # keep the exponentials in range
    weights = (scores - shifts).exp()
    multiply = _multiply_as_tree if len(start) <= MAX_TREE_TAGS else _multiply_in_turn
    return multiply(weights, moves) + shifts.sum(dim=(1, 2))


def _multiply_as_tree(weights: Tensor, moves: Tensor) -> Tensor:
    """(rows,): the log of the summed weight of all paths, in log2(width) steps.

    Each slot is a matrix, and each step multiplies neighbouring matrices in pairs.
    """
    factors = moves * weights[:, :, None]  # (rows, width, from, to)
    scales = []
    while factors.shape[1] > 1:
        if factors.shape[1] % 2:
            identity = torch.eye(len(moves), dtype=moves.dtype, device=moves.device)
            factors = torch.cat([factors, identity.expand_as(factors[:, :1])], dim=1)
        left, right = factors.unflatten(1, (-1, 2)).unbind(dim=2)
        products = left @ right  # (rows, pairs, from, to)
        scale = products.detach().amax(dim=(2, 3), keepdim=True)
        factors = products / scale
        scales.append(scale)
    log_weight = factors[:, 0, BOUNDARY, BOUNDARY].log()
    return log_weight + torch.cat(scales, dim=1).log().sum(dim=(1, 2, 3))


def _multiply_in_turn(weights: Tensor, moves: Tensor) -> Tensor:
    """(rows,): the log of the summed weight of all paths, by the forward algorithm."""
    alpha, *later_slots = weights.unbind(dim=1)  # each (rows, tags + 1)
    scales = []
    for slot_weights in later_slots:
        alpha = (alpha @ moves) * slot_weights
        scale = alpha.detach().sum(dim=1, keepdim=True)
        alpha = alpha / scale
        scales.append(scale)
    log_weight = alpha[:, BOUNDARY].log()
    return log_weight + torch.cat(scales, dim=1).log().sum(dim=1)


def log_partition_of_texts(
    emissions: Tensor, lengths: Sequence[int], tables: Sequence[Tensor]
) -> Tensor:
    """The sum over texts that lie end to end in ``emissions``, (positions, tags), by NumPy."""
    return _LatticeLogPartition.apply(emissions.cpu(), lengths, *tables)


class _LatticeLogPartition(torch.autograd.Function):
    """A log-partition's gradient is how often each score is used, which a lattice already knows."""

    @staticmethod
    def forward(ctx: Any, emissions: Tensor, lengths: Sequence[int], *tables: Tensor) -> Tensor:
        transitions = Transitions(*map(to_numpy, tables))
        lattice = Lattice(to_numpy(emissions), lengths, transitions)
        moves = lattice.expected_moves()
        ctx.counts = (lattice.marginals, moves.start, moves.between, moves.end)
        return torch.tensor(lattice.log_partition.sum())

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        gradients = [torch.from_numpy(count * grad.item()) for count in ctx.counts]
        of_emissions, *of_tables = gradients
        return of_emissions, None, *of_tables  # the lengths have none


def to_numpy(scores: Tensor) -> Floats:
    """The scores in float64, on the host and without gradients."""
    return scores.detach().cpu().double().numpy()
