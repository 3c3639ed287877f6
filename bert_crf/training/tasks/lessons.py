"""What a teacher thinks of every training item, computed once, and the loss that imitates it."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from itertools import batched
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from accelerate import PartialState
from torch import Tensor

from bert_crf.core.arrays import Floats, Ints, ranges, starts_of
from bert_crf.core.batches import Batch
from bert_crf.core.decoder import Decoder
from bert_crf.core.model import BertCrfModel
from bert_crf.core.packing import cut_windows, fill_rows
from bert_crf.machine.processes import map_shared
from bert_crf.training.data.items import Items
from bert_crf.training.engine.progress import ReadingProgress

CHUNK_TOKENS = 4096

Teach = Callable[[list[int]], Floats]  # items, to their emissions end to end: (tokens, tags)


class Lessons:
    """A teacher's CRFs, and its emissions in float16 in a memory-mapped file.

    This is no module, so it is neither trained, saved nor exchanged with the student.
    """

    def __init__(
        self,
        teacher: BertCrfModel,
        teach: Teach,
        lengths: Ints,
        scratch: Path,
        *,
        emission_weight: float,
    ) -> None:
        self._emission_weight = emission_weight
        self._crfs = [deepcopy(crf).requires_grad_(False) for crf, _ in teacher.by_chain()]
        self._temperature = teacher.config.crf_temperature
        self._lengths, self._firsts = lengths, starts_of(lengths)
        self._emissions = _all_emissions(teach, lengths, scratch).reshape(lengths.sum(), -1)

    def emissions(self, items: Sequence[int]) -> Floats:
        """(tokens, tags), of these items end to end."""
        chosen = list(items)
        tokens = ranges(self._firsts[chosen], self._lengths[chosen])
        return self._emissions[tokens].astype(np.float32)

    def summed_loss(self, student: BertCrfModel, emissions: Tensor, batch: Batch) -> Tensor:
        """How far the student is from the teacher's distribution over paths, and its emissions."""
        taught = batch["taught"]  # (rows, width, tags)
        loss = emissions.new_zeros(())
        if self._emission_weight:
            gaps = (emissions - taught).square().mean(dim=2)
            loss = self._emission_weight * (gaps * batch["is_token"]).sum()
        for (crf, columns), teachers_crf in zip(student.by_chain(), self._crfs, strict=True):
            counts = teachers_crf.expected_counts(taught[..., columns], batch, self._temperature)
            loss = loss + crf.cross_entropy(emissions[..., columns], counts, batch)
        return loss


def taught_by(decoder: Decoder, corpus: Items, window: int) -> Teach:
    """A ``Teach`` that runs the decoder's back end, as for users' text."""
    specials = decoder.text_encoder.cls_id, decoder.text_encoder.sep_id

    def teach(items: list[int]) -> Floats:
        ids = corpus.end_to_end("ids", items)
        windows = cut_windows(ids, corpus.lengths[items], window, *specials)
        wait_for_emissions = decoder.emit(windows)
        return wait_for_emissions()

    return teach


def _all_emissions(teach: Teach, lengths: Ints, scratch: Path) -> Floats:
    """Every item's emissions, flat, in a memory-mapped file.

    The processes take a chunk each in turn, and every one keeps all the results.
    """

    def teach_chunks(chunks: Sequence[list[int]]) -> list[Floats]:
        return [teach(items).astype(np.float16) for items in chunks]

    progress = ReadingProgress("The teacher reads the text, once", int(lengths.sum()))
    all_chunks = fill_rows(range(len(lengths)), lengths, CHUNK_TOKENS)
    with TemporaryFile(dir=scratch) as file:  # the mapping keeps it until the run ends
        for chunks in batched(all_chunks, PartialState().num_processes):
            for emissions in map_shared(teach_chunks, chunks):
                file.write(emissions.tobytes())
                progress.advance(len(emissions))
        file.flush()
        return np.memmap(file, np.float16, "r")
