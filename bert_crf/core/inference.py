"""A PyTorch model as the decoder's source of emissions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from .arrays import Floats, Ints, ranges, starts_of
from .batches import Placement, place_in_few_buckets
from .decoder import Decoder, Emit
from .model import BertCrfModel
from .packing import Windows, fill_rows
from .tokens import TextEncoder


def decoder_of(model: BertCrfModel, text_encoder: TextEncoder, emit: Emit) -> Decoder:
    """A decoder with the model's transitions and settings, and ``emit`` as its back end."""
    config = model.config
    transitions = [crf.tables() for crf, _ in model.by_chain()]
    return Decoder(
        text_encoder,
        model.chains,
        transitions,
        emit,
        config.window,
        config.crf_temperature,
        min_score=config.min_score,
    )


@dataclass(frozen=True)
class RowByRow:
    """A back end that runs the model on a single row at a time, with like lengths together."""

    model: BertCrfModel
    row_tokens: int = 2048
    place: Callable[[Ints], Placement] = place_in_few_buckets  # from a row's lengths

    def __call__(self, windows: Windows) -> Callable[[], Floats]:
        return lambda: self._emissions(windows)

    @torch.inference_mode()
    def _emissions(self, windows: Windows) -> Floats:
        lengths = windows.lengths
        firsts = starts_of(lengths)
        device = self.model.device
        emissions = np.empty((windows.token_count + 1, self.model.chains.tag_count), np.float32)
        shortest_first = np.argsort(lengths, kind="stable").tolist()
        for sequences in fill_rows(shortest_first, lengths.tolist(), self.row_tokens):
            slots = ranges(firsts[sequences], lengths[sequences])
            batch = self.place(lengths[sequences]).batch(windows.ids[slots])
            scores = self.model(batch.to(device))  # (1, slots, tags)
            emissions[windows.tokens[slots]] = scores[0].cpu().numpy()
        return emissions[:-1]  # without the spare token
