"""A ``torchcrf.CRF`` that allows only well-formed BIOES paths, and its losses on a batch.

A batch marks the slots that are tokens in ``is_token``. A single row also gives the number of
tokens in each text, as ``text_lengths``, because a long text there may span several windows.
"""

from collections.abc import Sequence

import torch
import torchcrf
from torch import Tensor

from .arrays import slices_of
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
        """The log-likelihood of ``tags``; minus infinity if they are not well formed.

        ``emissions`` is (texts, width, tags), and ``tags`` and ``mask`` are (texts, width).
        """
        mask = self._checked_mask(emissions, tags, mask)
        if reduction == "none":
            texts = zip(emissions.split(1), tags.split(1), mask.split(1), strict=True)
            return torch.stack([self(*text) for text in texts])
        divisors = {"sum": 1, "mean": len(mask), "token_mean": int(mask.sum())}
        if reduction not in divisors:
            raise ValueError(f"invalid reduction: {reduction}")

        # From here on the texts lie end to end, without padding.
        mask = mask.cpu()
        lengths = mask.sum(dim=1)  # (texts,)
        scores = emissions.cpu()[mask].double()  # (positions, tags)
        path = tags.cpu()[mask]  # (positions,)
        tables = self._constrained(self._learnt(), "cpu")
        path_score = _score_of_path(path, scores, lengths, tables)
        log_partition = log_partition_of_texts(scores, lengths.tolist(), tables)
        return _beside(emissions, (path_score - log_partition) / divisors[reduction])

    def decode(self, emissions: Tensor, mask: Tensor | None = None) -> list[list[int]]:
        """The most probable well-formed tags of each text."""
        mask = self._checked_mask(emissions, None, mask)
        lengths = mask.sum(dim=1).tolist()
        lattice = Lattice(to_numpy(emissions[mask]), lengths, self.tables())
        return [lattice.best_path[text].tolist() for text in slices_of(lengths)]

    def loss(self, emissions: Tensor, allowed: Tensor, batch: Batch) -> Tensor:
        """Minus the log-probability of all the paths that keep to ``allowed``, over a batch.

        ``emissions`` and ``allowed`` are (rows, width, tags).
        """
        only_allowed = emissions.masked_fill(~allowed, -torch.inf)
        of_all, of_allowed = self._log_partitions([emissions, only_allowed], self._learnt(), batch)
        return _beside(emissions, of_all - of_allowed)

    def expected_counts(self, emissions: Tensor, batch: Batch, temperature: float) -> list[Tensor]:
        """How often each emission, and each start, inner and end transition, is used on average.

        That is the gradient of the log-partition, with every score divided by ``temperature``.
        """
        scores = []
        for untempered in (emissions, *self._learnt()):
            scores.append((untempered.detach() / temperature).requires_grad_())
        tempered_emissions, *tempered_tables = scores
        with torch.enable_grad():
            (log_partition,) = self._log_partitions([tempered_emissions], tempered_tables, batch)
            return list(torch.autograd.grad(log_partition, scores))

    def cross_entropy(self, emissions: Tensor, counts: Sequence[Tensor], batch: Batch) -> Tensor:
        """Minus the log-probability of a path, on average over another CRF's paths.

        ``counts`` are that CRF's ``expected_counts``.
        """
        (log_partition,) = self._log_partitions([emissions], self._learnt(), batch)
        loss = _beside(emissions, log_partition)
        for scores, count in zip((emissions, *self._learnt()), counts, strict=True):
            loss = loss - (scores * count).sum()
        return loss

    def tables(self) -> Transitions:
        """The constrained transitions in NumPy, for the decoder."""
        return self.tag_set.constrain(*map(to_numpy, self._learnt()))

    def _log_partitions(
        self, variants: Sequence[Tensor], learnt: Sequence[Tensor], batch: Batch
    ) -> list[Tensor]:
        """The log-partition of the batch under each of several variants of its emissions."""
        is_token = batch["is_token"]
        text_lengths = batch.tensors.get("text_lengths")
        if text_lengths is not None and len(text_lengths) > 0:  # a single row, not only padding
            lengths = text_lengths.tolist()
            tables = self._constrained(learnt, "cpu")
            return [log_partition_of_texts(one[is_token], lengths, tables) for one in variants]

        # As more rows of one call, the variants cost no more launches than one.
        tables = self._constrained(learnt, is_token.device)
        all_rows = torch.cat(list(variants))  # (variants * rows, width, tags)
        by_row = log_partition_of_rows(all_rows, is_token.repeat(len(variants), 1), tables)
        by_variant = by_row.view(len(variants), -1).sum(dim=1)
        return list(by_variant.unbind())

    def _learnt(self) -> list[Tensor]:
        return [self.start_transitions, self.transitions, self.end_transitions]

    def _constrained(self, learnt: Sequence[Tensor], device: torch.device | str) -> list[Tensor]:
        """The three tables in float64 on ``device``, with minus infinity for impossible moves."""
        # Computed on the device: a copy from the host could not be recorded in a CUDA graph.
        legal = legal_moves(torch.arange(self.num_tags, device=device))
        tables = []
        for scores, is_legal in zip(learnt, legal, strict=True):
            tables.append(scores.to(device).double().masked_fill(~is_legal, -torch.inf))
        return tables

    def _checked_mask(self, emissions: Tensor, tags: Tensor | None, mask: Tensor | None) -> Tensor:
        if mask is None:
            mask = emissions.new_ones(emissions.shape[:2])
        mask = mask.bool()
        self._validate(emissions, tags, mask)
        is_token_after_padding = mask[:, 1:] & ~mask[:, :-1]
        if is_token_after_padding.any():
            raise ValueError("the mask has holes; padding must come last")
        return mask


def _score_of_path(
    path: Tensor, emissions: Tensor, lengths: Tensor, tables: Sequence[Tensor]
) -> Tensor:
    """The sum of the emissions and transitions on ``path``, through texts that lie end to end."""
    start, between, end = tables
    lasts = lengths.cumsum(0) - 1  # (texts,)
    firsts = lasts - lengths + 1
    has_next = torch.ones_like(path, dtype=torch.bool)  # (positions,)
    has_next[lasts] = False
    following = path.roll(-1)

    score = emissions.gather(1, path[:, None]).sum()
    score = score + start[path[firsts]].sum()
    score = score + between[path[has_next], following[has_next]].sum()
    return score + end[path[lasts]].sum()


def _beside(emissions: Tensor, result: Tensor) -> Tensor:
    """``result`` on the device of ``emissions``, and in their dtype but at least float32."""
    dtype = torch.promote_types(emissions.dtype, torch.float32)
    return result.to(dtype).to(emissions.device)
