"""A ``torchcrf.CRF`` that allows only well-formed BIOES paths, and its losses on a batch.

A batch marks the slots that are tokens in ``is_token``. A single row also gives the number of
tokens in each text, as ``text_lengths``, because a long text there may span several windows.
"""

from collections.abc import Sequence

import numpy as np
import torch
import torchcrf
from torch import Tensor

from .batches import Batch
from .lattice import Lattice
from .partition import log_partition_of_rows, log_partition_of_texts, to_numpy
from .tags import TagSet, Transitions, legal_moves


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

        tags, mask = tags.cpu(), mask.cpu()
        lengths = mask.sum(dim=1)  # (texts,)
        packed, path = emissions.cpu()[mask].double(), tags[mask]  # (positions, tags), (positions,)
        start, between, end = tables = self._constrained(self._learnt(), "cpu")
        moves = mask[:, 1:]
        score = packed.gather(1, path[:, None]).sum() + start[tags[:, 0]].sum()
        score = score + between[tags[:, :-1][moves], tags[:, 1:][moves]].sum()
        score = score + end[path[lengths.cumsum(0) - 1]].sum()
        likelihood = score - log_partition_of_texts(packed, lengths.tolist(), tables)
        return _like(emissions, likelihood / divisors[reduction])

    def decode(self, emissions: Tensor, mask: Tensor | None = None) -> list[list[int]]:
        mask = self._checked_mask(emissions, None, mask)
        lattice = Lattice(to_numpy(emissions[mask]), mask.sum(dim=1).tolist(), self.tables())
        return [path.tolist() for path in np.split(lattice.best_path, lattice.firsts[1:])]

    def loss(self, emissions: Tensor, allowed: Tensor, batch: Batch) -> Tensor:
        """Minus the log-probability of all the paths that keep to ``allowed``, over a batch."""
        agreeing = emissions.masked_fill(~allowed, -torch.inf)
        everything, agreed = self._log_partitions([emissions, agreeing], self._learnt(), batch)
        return _like(emissions, everything - agreed)

    def expected_counts(self, emissions: Tensor, batch: Batch, temperature: float) -> list[Tensor]:
        """How often each emission, and each start, inner and end transition, is used on average."""
        scores = [score.detach() / temperature for score in (emissions, *self._learnt())]
        with torch.enable_grad():
            own, *tables = (score.requires_grad_() for score in scores)
            (log_partition,) = self._log_partitions([own], tables, batch)
            return list(torch.autograd.grad(log_partition, scores))

    def cross_entropy(self, emissions: Tensor, counts: Sequence[Tensor], batch: Batch) -> Tensor:
        """Minus the log-probability of a path, on average over another CRF's paths.

        ``counts`` are that CRF's ``expected_counts``.
        """
        (log_partition,) = self._log_partitions([emissions], self._learnt(), batch)
        loss = _like(emissions, log_partition)
        for scores, count in zip((emissions, *self._learnt()), counts, strict=True):
            loss = loss - (scores * count).sum()
        return loss

    def tables(self) -> Transitions:
        """The constrained transitions, for the decoder."""
        return self.tag_set.constrain(*map(to_numpy, self._learnt()))

    def _log_partitions(
        self, variants: Sequence[Tensor], learnt: Sequence[Tensor], batch: Batch
    ) -> list[Tensor]:
        """The log-partition of the batch under each of several sets of emissions."""
        is_token = batch["is_token"]
        if "text_lengths" in batch.tensors and len(batch["text_lengths"]):
            lengths, tables = batch["text_lengths"].tolist(), self._constrained(learnt, "cpu")
            return [log_partition_of_texts(own[is_token], lengths, tables) for own in variants]
        # As more rows of one call, the variants cost no more launches than one.
        tables = self._constrained(learnt, is_token.device)
        all_rows = torch.cat(list(variants))
        by_row = log_partition_of_rows(all_rows, is_token.repeat(len(variants), 1), tables)
        return list(by_row.view(len(variants), -1).sum(dim=1).unbind())

    def _learnt(self) -> list[Tensor]:
        return [self.start_transitions, self.transitions, self.end_transitions]

    def _constrained(self, learnt: Sequence[Tensor], device: torch.device | str) -> list[Tensor]:
        # Computed on the device: a copy from the host could not be recorded in a CUDA graph.
        legal = legal_moves(torch.arange(self.num_tags, device=device))
        tables = []
        for scores, is_legal in zip(learnt, legal, strict=True):
            tables.append(scores.to(device).double().masked_fill(~is_legal, -torch.inf))
        return tables

    def _checked_mask(self, emissions: Tensor, tags: Tensor | None, mask: Tensor | None) -> Tensor:
        mask = emissions.new_ones(emissions.shape[:2]).bool() if mask is None else mask.bool()
        self._validate(emissions, tags, mask)
        if (mask[:, 1:] & ~mask[:, :-1]).any():
            raise ValueError("the mask has holes; padding must come last")
        return mask


def _like(emissions: Tensor, result: Tensor) -> Tensor:
    return result.to(torch.promote_types(emissions.dtype, torch.float32)).to(emissions.device)
