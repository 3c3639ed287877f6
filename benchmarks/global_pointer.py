"""A GlobalPointer head, trained by our own engine so that encoder, recipe and steps are ours.

It scores every span of every type: a query at the span's first token times a key at its last,
both rotated by their positions. A span that scores above zero is an entity.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from bert_crf.core.attention import encode
from bert_crf.core.batches import Batch
from bert_crf.core.packing import cut_windows
from bert_crf.core.spans import Example, Span
from bert_crf.corpus.overlaps import Groups, Overlaps
from bert_crf.evaluation.scores import score
from bert_crf.machine.layouts import place_without_padding
from bert_crf.training.config.keys import TrainConfig
from bert_crf.training.engine.run import run
from bert_crf.training.engine.task import Metrics
from bert_crf.training.tasks import preparing, tagging
from bert_crf.training.tasks.preparing import TaggingData

HEAD_SIZE = 64


def train_global_pointer(config: TrainConfig) -> Metrics:
    return run(config, _prepare, GlobalPointer)


def _prepare(config: TrainConfig) -> TaggingData:
    def every_span(overlaps: Overlaps) -> Groups:
        """Here chains only carry the labels. Two for each type hold all that these corpora have."""
        types = sorted(overlaps.entities)
        return [[name] for name in types + types]

    return preparing.encode(config, preparing.splits_for(config, every_span))


class GlobalPointer(tagging.Tagging):
    """The tagging task, with a pointer in place of the linear layer and the CRFs."""

    def __init__(self, config: TrainConfig, data: TaggingData) -> None:
        super().__init__(config, data)
        self.types = data.chains.types
        for unused in (self.model.classifier, self.model.crf, self.model.more_crfs):
            unused.requires_grad_(False)
        hidden_size = self.model.encoder.config.hidden_size
        self.model.pointer = nn.Linear(hidden_size, len(self.types) * 2 * HEAD_SIZE)

    def widest_sample(self, step_tokens: int) -> int | None:
        return None  # so that every batch is a single row

    def loss(self, batch: Batch) -> Tensor:
        is_token = batch["is_token"]
        lengths = batch["text_lengths"].tolist()
        states = self.model.dropout(self.encode(batch))[is_token].float()
        projections_by_text = self.model.pointer(states).split(lengths)
        allowed_by_text = batch["allowed"][is_token].split(lengths)
        total = 0
        for projections, allowed in zip(projections_by_text, allowed_by_text, strict=True):
            total = total + _span_loss(_span_scores(projections), self._gold(allowed))
        return total / batch["step_tokens"]

    def _gold(self, allowed: Tensor) -> Tensor:
        """(types, first, last): one text's labelled spans, from its mask of (tokens, tags)."""
        is_gold = torch.zeros(len(self.types), len(allowed), len(allowed), dtype=torch.bool)
        for crf, columns in self.model.by_chain():
            path = allowed[:, columns].cpu().numpy().argmax(axis=1)
            firsts, lasts, _ = crf.tag_set.decode(path)
            (only_type,) = crf.tag_set.types
            is_gold[self.types.index(only_type), firsts, lasts] = True
        return is_gold.to(allowed.device)

    def evaluate(self, weights: dict[str, Tensor]) -> Metrics:
        trained = {name: self.model.get_parameter(name).clone() for name in weights}
        self.model.load_state_dict(weights, strict=False)
        metrics = self._score(self.data.dev)
        self.model.load_state_dict(trained, strict=False)
        return metrics

    def conclude(self) -> Metrics:
        return {"dev": self._score(self.data.dev), "test": self._score(self.data.test)}

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.data.text_encoder.save(folder)

    @torch.no_grad()
    def _score(self, examples: Sequence[Example]) -> Metrics:
        self.eval()
        predicted = [self._entities(example.text) for example in examples]
        self.train()
        return score(examples, predicted)

    def _entities(self, text: str) -> list[Span]:
        """Long text is read in the same overlapping windows as ours."""
        encoder, window = self.data.text_encoder, self.model.config.window
        tokens, lengths = encoder.encode_together([text])
        windows = cut_windows(tokens.ids, lengths, window, encoder.cls_id, encoder.sep_id)
        batch = place_without_padding(windows.lengths).batch(windows.ids).to(self.model.device)
        kept_slots = np.flatnonzero(windows.tokens < windows.token_count)
        states = encode(self.model.encoder, batch)[0, kept_slots]  # (tokens, hidden)
        is_entity = _span_scores(self.model.pointer(states)) > 0
        spans = []
        for type_number, first, last in is_entity.nonzero().tolist():
            if last - first < self.window:  # it has seen no longer distance, and guesses wildly
                start, end = int(tokens.starts[first]), int(tokens.ends[last])
                spans.append(Span(start, end, self.types[type_number]))
        return spans


def _span_scores(projections: Tensor) -> Tensor:
    """(types, first, last), from one text's (tokens, types * 2 * HEAD_SIZE)."""
    length, device = len(projections), projections.device
    half = HEAD_SIZE // 2
    speeds = 10_000 ** -(torch.arange(half, device=device) / half)
    angles = torch.arange(length, device=device)[:, None, None] * speeds  # (tokens, 1, half)
    cos, sin = angles.cos(), angles.sin()
    x, y = projections.view(length, -1, 2, half).unbind(dim=2)  # each (tokens, 2 * types, half)
    rotated = torch.cat([x * cos - y * sin, x * sin + y * cos], dim=2)
    queries, keys = rotated.transpose(0, 1).chunk(2)  # each (types, tokens, HEAD_SIZE)
    scores = queries @ keys.mT / HEAD_SIZE**0.5
    is_backwards = torch.ones(length, length, dtype=torch.bool, device=device).tril(-1)
    return scores.masked_fill(is_backwards, -1e9)


def _span_loss(scores: Tensor, is_gold: Tensor) -> Tensor:
    """Pushes the scores of one text's labelled spans above zero, and all the others below it."""
    scores, is_gold = scores.flatten(1), is_gold.flatten(1)  # (types, spans)
    zero = scores.new_zeros(len(scores), 1)
    too_high = torch.cat([scores.masked_fill(is_gold, -torch.inf), zero], dim=1)
    too_low = torch.cat([(-scores).masked_fill(~is_gold, -torch.inf), zero], dim=1)
    return (too_high.logsumexp(dim=1) + too_low.logsumexp(dim=1)).sum()
