"""Tagging on a CUDA device, which works through a queue of batches while the host decodes."""

import logging
import threading
from collections.abc import Callable
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from bert_crf.core.arrays import Floats, Ints, ranges, starts_of
from bert_crf.core.batches import Batch, Placement
from bert_crf.core.model import BertCrfModel
from bert_crf.core.packing import SPECIAL_TOKENS, Windows, pack_rows
from bert_crf.machine.graphs import Recording, RecordingError, record
from bert_crf.machine.kernels import attention_for_any_shape
from bert_crf.machine.layouts import WIDTH_STEP, round_up

logger = logging.getLogger(__name__)

# A recording has one set of inputs, the choice of attention kernels holds for the whole process,
# and Apple's GPUs abort when two threads use them.
one_thread_at_a_time = threading.Lock()


class QueuedRows:
    """A back end that queues all the windows as fixed rows, and returns without waiting.

    A single row, such as one sentence, takes less time to compute than to launch. That shape is
    replayed from a CUDA graph.
    """

    def __init__(self, model: BertCrfModel, call_tokens: int, *, records: bool) -> None:
        self.model = model
        self.device = model.device
        self.width = round_up(model.config.window + SPECIAL_TOKENS, WIDTH_STEP)
        self.rows_at_once = max(1, call_tokens // self.width)
        self._one_row_graph = self._record_one_row() if records else None

    def __call__(self, windows: Windows) -> Callable[[], Floats]:
        with one_thread_at_a_time, torch.inference_mode(), attention_for_any_shape():
            emissions = self._queue(windows)
            on_host = emissions.to("cpu", non_blocking=True)  # into pinned memory
            wait_for_copy = _waiter_for_queued_work(self.device)

        def wait() -> Floats:
            wait_for_copy()
            return on_host.numpy()

        return wait

    def _queue(self, windows: Windows) -> Tensor:
        """(tokens, tags): the emissions on the device, which may still be computing them."""
        firsts = starts_of(windows.lengths)
        rows = pack_rows(windows.lengths, self.width)
        spare_token = windows.token_count
        emissions = torch.empty(spare_token + 1, self.model.chains.tag_count, device=self.device)
        for first in range(0, len(rows), self.rows_at_once):
            some_rows = rows[first : first + self.rows_at_once]
            sequences = list(chain.from_iterable(some_rows))
            lengths = windows.lengths[sequences]
            slots = ranges(firsts[sequences], lengths)
            placement = Placement.in_fixed_rows(lengths, len(some_rows), self.width)
            tokens = placement.spread(windows.tokens[slots], padding=spare_token)
            batch = placement.batch(windows.ids[slots], tokens=tokens).to(self.device)
            if self._one_row_graph and len(some_rows) == 1:
                scores = self._one_row_graph(batch)
            else:
                scores = self.model(batch)  # (rows, width, tags)
            emissions.index_copy_(0, batch["tokens"].flatten(), scores.flatten(0, 1))
        return emissions[:spare_token]

    def _record_one_row(self) -> Recording | None:
        example = self._made_up_row(lengths=np.array([3]))
        check = self._made_up_row(lengths=np.array([5, 4]))
        try:
            with one_thread_at_a_time, torch.no_grad(), attention_for_any_shape():
                return record(self.model, example, check)
        except RecordingError as error:
            logger.warning("Single sentences are tagged without a CUDA graph (%s).", error)
            return None

    def _made_up_row(self, lengths: Ints) -> Batch:
        placement = Placement.in_fixed_rows(lengths, 1, self.width)
        ids = np.arange(lengths.sum())
        return placement.batch(ids, tokens=placement.spread(ids)).to(self.device)


def _waiter_for_queued_work(device: torch.device) -> Callable[[], None]:
    """A function that waits for the work queued on ``device`` so far, and for nothing later."""
    if device.type != "cuda" or not torch.cuda.is_initialized():
        return lambda: None
    return torch.cuda.current_stream(device).record_event().synchronize
