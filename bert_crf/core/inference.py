"""A PyTorch model as the decoder's source of emissions."""

from collections.abc import Sequence

import numpy as np
import torch

from .chain import Floats, Ints
from .decoder import Decoder
from .model import BertCrfModel
from .packing import fill_rows
from .tokens import TextEncoder


def plain_decoder(model: BertCrfModel, text_encoder: TextEncoder, budget: int = 2048) -> Decoder:
    """Runs ``model`` as it is, on ``budget`` tokens at a time."""
    device = model.device

    @torch.inference_mode()
    def emit(sequences: Sequence[Ints]) -> list[Floats]:
        lengths = [len(sequence) for sequence in sequences]
        # One block for all results: small ones kept between the rows would fragment the heap.
        block = np.empty((sum(lengths), model.crf.num_tags), np.float32)
        emissions: list[Floats] = np.split(block, np.cumsum(lengths)[:-1])
        for row in fill_rows(np.argsort(lengths, kind="stable").tolist(), lengths, budget):
            input_ids = torch.from_numpy(np.concatenate([sequences[index] for index in row]))
            sizes = [lengths[index] for index in row]
            scores = model(input_ids.to(device), sizes).cpu()
            for index, own in zip(row, scores.split(sizes), strict=True):
                emissions[index][:] = own.numpy()
        return emissions

    config = model.config
    return Decoder(
        text_encoder,
        model.crf.tag_set,
        model.crf.tables(),
        emit,
        config.window,
        config.crf_temperature,
    )
