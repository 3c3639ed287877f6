"""An encoder's lower layers kept as they are, with their output computed once.

On a CPU that halves a step. A small corpus has too few labels to improve those layers anyway.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from bert_crf.core.arrays import Floats, Ints, ranges, starts_of
from bert_crf.core.attention import attention_for, is_packed, position_ids
from bert_crf.core.batches import Batch
from bert_crf.core.errors import UserError
from bert_crf.core.packing import SPECIAL_TOKENS, cut_windows, fill_rows
from bert_crf.core.tokens import TextEncoder
from bert_crf.machine.layouts import place_without_padding
from bert_crf.training.data.items import Items
from bert_crf.training.data.paragraphs import Paragraph
from bert_crf.training.engine.progress import ReadingProgress

FEWEST_LAYERS = 12  # a shallower encoder has not been measured
SMALL_CORPUS_TOKENS = 150_000  # on a larger corpus, freezing costs F1: see docs/accuracy.md
MOST_CACHE_BYTES, MOST_OF_FREE_DISK = 4 * 2**30, 0.25
CALL_TOKENS = 2048


def layers_to_freeze(
    setting: int | Literal["auto"], encoder: Any, corpus_tokens: int, device: torch.device
) -> int:
    """How many layers ``model.frozen_layers`` freezes: by default half, in a small CPU job."""
    layers = encoder.config.num_hidden_layers
    if setting == "auto":
        is_small_job = device.type == "cpu" and corpus_tokens <= SMALL_CORPUS_TOKENS
        can_halve = is_packed(encoder) and layers >= FEWEST_LAYERS
        return layers // 2 if is_small_job and can_halve else 0
    if setting > layers:
        raise UserError(f"model.frozen_layers: the encoder has only {layers}")
    if setting and not is_packed(encoder):
        raise UserError(f"model.frozen_layers: a {encoder.config.model_type} encoder needs 0")
    return setting


class SplitEncoder:
    """An encoder whose embeddings and first ``count`` layers neither learn nor drop out."""

    def __init__(self, encoder: Any, count: int) -> None:
        self.encoder = encoder
        self.frozen_layers = list(encoder.encoder.layer[:count])
        self.trained_layers = list(encoder.encoder.layer[count:])
        self.projection = getattr(encoder, "embeddings_project", nn.Identity())  # ELECTRA's
        self.frozen = nn.ModuleList([encoder.embeddings, self.projection, *self.frozen_layers])
        self.frozen.requires_grad_(False).eval()

    def lower(self, batch: Batch) -> Tensor:
        """The frozen part's output, (rows, width, hidden)."""
        positions = position_ids(self.encoder, batch)
        embedded = self.encoder.embeddings(input_ids=batch["input_ids"], position_ids=positions)
        return _through(self.frozen_layers, self.projection(embedded), batch)

    def upper(self, states: Tensor, batch: Batch) -> Tensor:
        """The encoder's output, from the frozen part's."""
        return _through(self.trained_layers, states, batch)


def _through(layers: list[nn.Module], states: Tensor, batch: Batch) -> Tensor:
    attend = attention_for(batch)
    for layer in layers:
        states = layer(states, attend=attend)
    return states


class StateCache:
    """The frozen part's output for each training item, in float16, in a memory-mapped file.

    It is filled in one fixed order, so a resumed run gets the very same values.
    """

    def __init__(self, lengths: Ints, hidden_size: int, folder: Path) -> None:
        self.lengths, self.firsts = lengths, starts_of(lengths)  # with the special tokens
        shape = int(lengths.sum()), hidden_size
        with TemporaryFile(dir=folder) as file:  # the mapping keeps it until the run ends
            self._states = np.memmap(file, np.float16, "w+", shape=shape)

    @staticmethod
    def fits(lengths: Ints, hidden_size: int, folder: Path) -> bool:
        """Whether such a cache is small enough, and leaves most of the folder's disk free."""
        room = min(MOST_CACHE_BYTES, MOST_OF_FREE_DISK * shutil.disk_usage(folder).free)
        size = np.float16().itemsize * hidden_size * lengths.sum()
        return bool(size <= room)

    def of_paragraphs(self, paragraphs: Sequence[Paragraph]) -> Floats:
        """Their states end to end. Only the trained layers see a paragraph's items together."""
        slots: list[Any] = []
        for paragraph in paragraphs:
            firsts, lengths = self.firsts[paragraph.items], self.lengths[paragraph.items]
            tokens = ranges(firsts + 1, lengths - SPECIAL_TOKENS)
            first_cls, last_sep = firsts[0], firsts[-1] + lengths[-1] - 1
            slots += [[first_cls], tokens, [last_sep]]
        return self._states[np.concatenate(slots)]

    def fill(self, encoder: SplitEncoder, corpus: Items, text_encoder: TextEncoder) -> None:
        """Runs the frozen part on every item."""
        specials = text_encoder.cls_id, text_encoder.sep_id
        shortest_first = np.argsort(self.lengths, kind="stable").tolist()
        progress = ReadingProgress("The frozen layers read the text, once", len(self._states))
        for items in fill_rows(shortest_first, self.lengths, CALL_TOKENS):
            lengths, ids = self.lengths[items], corpus.end_to_end("ids", items)
            sequences = cut_windows(ids, lengths - SPECIAL_TOKENS, int(lengths.max()), *specials)
            states = encoder.lower(place_without_padding(lengths).batch(sequences.ids))
            self._states[ranges(self.firsts[items], lengths)] = states[0].half().numpy()
            progress.advance(int(lengths.sum()))
