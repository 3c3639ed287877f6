"""A ``torchcrf.CRF`` that allows only well-formed BIOES paths, on packed rows."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import torch
import torchcrf
from torch import Tensor

from .chain import SAFE_SPREAD, Chains, Transitions
from .tags import TagSet

# The tree of matrix products is cubic in the number of tags.
MAX_TREE_TAGS = 64


class ConstrainedCRF(torchcrf.CRF):
    """Keeps the stock parameters and calls, batch first. It computes in float64."""

    def __init__(self, tag_set: TagSet) -> None:
        super().__init__(len(tag_set), batch_first=True)
        self.tag_set = tag_set

    def forward(
        self, emissions: Tensor, tags: Tensor, mask: Tensor | None = None, reduction: str = "sum"
    ) -> Tensor:
        """The log-likelihood of ``tags``; minus infinity if they are not well formed."""
        mask = self._checked_mask(emissions, tags, mask)
        if reduction == "none":
            rows = zip(emissions[:, None], tags[:, None], mask[:, None], strict=True)
            return torch.stack([self(*row) for row in rows])
        divisors = {"sum": 1, "mean": len(mask), "token_mean": int(mask.sum())}
        if reduction not in divisors:
            raise ValueError(f"invalid reduction: {reduction}")

        given, device = emissions, _float64_device(emissions)
        emissions, tags, mask = emissions.to(device), tags.to(device), mask.to(device)
        lengths = mask.sum(dim=1)  # (chains,)
        packed, path = emissions[mask].double(), tags[mask]  # (positions, tags), (positions,)
        start, between, end = self._constrained(device)
        moves = mask[:, 1:]
        score = packed.gather(1, path[:, None]).sum() + start[tags[:, 0]].sum()
        score = score + between[tags[:, :-1][moves], tags[:, 1:][moves]].sum()
        score = score + end[path[lengths.cumsum(0) - 1]].sum()
        likelihood = (score - self.log_partition(packed, lengths.tolist())) / divisors[reduction]
        return _like(given, likelihood)

    def decode(self, emissions: Tensor, mask: Tensor | None = None) -> list[list[int]]:
        mask = self._checked_mask(emissions, None, mask)
        chains = Chains(_to_numpy(emissions[mask]), mask.sum(dim=1).tolist(), self.tables())
        return [path.tolist() for path in np.split(chains.best_path, chains.firsts[1:])]

    def loss(self, emissions: Tensor, lengths: Sequence[int], allowed: Tensor) -> Tensor:
        """Minus the log-probability of all the paths that keep to ``allowed``, over a row."""
        agreeing = emissions.masked_fill(~allowed, -torch.inf)
        everything, agreed = (self.log_partition(e, lengths) for e in (emissions, agreeing))
        return _like(emissions, everything - agreed)

    def cross_entropy(self, emissions: Tensor, target: Chains) -> Tensor:
        """Minus the log-probability of a path, on average over the paths of ``target``."""
        moves = target.expected_moves()
        counts = (target.marginals, moves.start, moves.between, moves.end)
        scores = (emissions, self.start_transitions, self.transitions, self.end_transitions)
        expected = sum((s * s.new_tensor(c)).sum() for s, c in zip(scores, counts, strict=True))
        return _like(emissions, self.log_partition(emissions, target.lengths.tolist())) - expected

    def log_partition(self, emissions: Tensor, lengths: Sequence[int]) -> Tensor:
        """The sum over chains that lie end to end in ``emissions``, (positions, tags)."""
        if emissions.is_cuda and self.num_tags <= MAX_TREE_TAGS:
            start, between, end = self._constrained(emissions.device)
            if _spread(emissions) + _spread(between) < SAFE_SPREAD:
                return tree_log_partition(emissions.double(), lengths, start, between, end)
        return _SweptLogPartition.apply(emissions.cpu(), lengths, *self._constrained("cpu"))

    def tables(self) -> Transitions:
        """The constrained transitions, for the decoder."""
        learnt = (self.start_transitions, self.transitions, self.end_transitions)
        return self.tag_set.constrain(*map(_to_numpy, learnt))

    def _constrained(self, device: torch.device | str) -> list[Tensor]:
        learnt = (self.start_transitions, self.transitions, self.end_transitions)
        legal = (self.tag_set.may_start, self.tag_set.may_follow, self.tag_set.may_end)
        moved = [scores.to(device).double() for scores in learnt]
        return [
            scores.where(torch.as_tensor(mask, device=scores.device), -torch.inf)
            for scores, mask in zip(moved, legal, strict=True)
        ]

    def _checked_mask(self, emissions: Tensor, tags: Tensor | None, mask: Tensor | None) -> Tensor:
        mask = emissions.new_ones(emissions.shape[:2]).bool() if mask is None else mask.bool()
        self._validate(emissions, tags, mask)
        if (mask[:, 1:] & ~mask[:, :-1]).any():
            raise ValueError("the mask has holes; padding must come last")
        return mask


def tree_log_partition(
    emissions: Tensor, lengths: Sequence[int], start: Tensor, between: Tensor, end: Tensor
) -> Tensor:
    """A row's log-partition in log2(positions) batched products, with no loop over time."""
    is_first = torch.zeros(len(emissions), 1, 1, dtype=torch.bool)
    is_first[list(accumulate(lengths[:-1]))] = True
    # One chain ends and the next starts in a single move, which makes the row one chain.
    moves = torch.where(is_first.to(between.device), end[:, None] + start, between)
    scores = torch.cat([start.expand_as(between)[None], moves[1:]]) + emissions[:, None]
    shifts = scores.detach().amax(dim=(1, 2), keepdim=True)
    factors, log_scale = (scores - shifts).exp(), shifts.sum()  # (positions, tags, tags)
    while len(factors) > 1:
        paired = len(factors) // 2 * 2
        products = factors[0:paired:2] @ factors[1:paired:2]
        scales = products.detach().amax(dim=(1, 2), keepdim=True)
        factors = torch.cat([products / scales, factors[paired:]])
        log_scale = log_scale + scales.log().sum()
    return log_scale + (factors[0, 0] * end.exp()).sum().log()


class _SweptLogPartition(torch.autograd.Function):
    """The gradient of a log-partition is the marginals, which the NumPy sweep already has."""

    @staticmethod
    def forward(ctx: Any, emissions: Tensor, lengths: Sequence[int], *tables: Tensor) -> Tensor:
        ctx.chains = Chains(_to_numpy(emissions), lengths, Transitions(*map(_to_numpy, tables)))
        return torch.tensor(ctx.chains.log_partition.sum())

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        moves = ctx.chains.expected_moves()
        counts = (ctx.chains.marginals, moves.start, moves.between, moves.end)
        of_emissions, *of_tables = (torch.from_numpy(count * grad.item()) for count in counts)
        return of_emissions, None, *of_tables


def _float64_device(emissions: Tensor) -> torch.device | str:
    return emissions.device if emissions.is_cuda else "cpu"  # Apple's GPUs have no float64


def _like(emissions: Tensor, result: Tensor) -> Tensor:
    return result.to(torch.promote_types(emissions.dtype, torch.float32)).to(emissions.device)


def _spread(scores: Tensor) -> Tensor:
    return scores.max() - scores.nan_to_num(neginf=torch.inf).min()


def _to_numpy(scores: Tensor) -> Any:
    return scores.detach().cpu().double().numpy()
