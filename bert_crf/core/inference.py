"""A PyTorch model as the decoder's source of emissions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from .arrays import Floats, Ints, ranges, starts_of
from .batches import Placement, place_in_few_groups
from .decoder import Decoder, Emit
from .model import BertCrfModel
from .packing import Windows, fill_rows
from .tokens import TextEncoder


def decoder_of(model: BertCrfModel, text_encoder: TextEncoder, emit: Emit) -> Decoder:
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
    """Runs the model on a single row at a time, with sequences of like length together."""

    model: BertCrfModel
    row_tokens: int = 2048
    place: Callable[[Ints], Placement] = place_in_few_groups

    def __call__(self, windows: Windows) -> Callable[[], Floats]:
        return lambda: self._emissions(windows)

    @torch.inference_mode()
    def _emissions(self, windows: Windows) -> Floats:
        lengths, firsts = windows.lengths, starts_of(windows.lengths)
        device, tags = self.model.device, self.model.classifier.out_features
        emissions = np.empty((windows.token_count + 1, tags), np.float32)
        shortest_first = np.argsort(lengths, kind="stable").tolist()
        for row in fill_rows(shortest_first, lengths.tolist(), self.row_tokens):
            slots = ranges(firsts[row], lengths[row])
            batch = self.place(lengths[row]).batch(windows.ids[slots])
            scores = self.model(batch.to(device))
            emissions[windows.tokens[slots]] = scores[0].cpu().numpy()
        return emissions[:-1]
