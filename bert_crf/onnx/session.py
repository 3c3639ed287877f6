"""ONNX Runtime on the cores that this process may use."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from bert_crf.core.arrays import Floats, Ints
from bert_crf.core.errors import UserError
from bert_crf.core.packing import fill_rows
from bert_crf.machine.runtime import usable_cores
from bert_crf.machine.threads import is_forked
from bert_crf.packages import needing_packages
from bert_crf.store.stamps import stamp_of

# Enough to pay for reading the weights, and few enough for activations to stay in cache.
CALL_TOKENS = 256


class Sessions:
    """Runs a graph in one of two sessions.

    A little text is read by all cores together. Much text is faster with a call on each core.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._cores = path.absolute(), usable_cores()
        self._stamp = stamp_of(path)
        self._on_all_cores = _open_session(path, 1 if is_forked() else self._cores)

    def emit(self, sequences: Sequence[Ints]) -> list[Floats]:
        """Each sequence's (slots, tags) emissions."""
        lengths = [len(ids) for ids in sequences]
        calls = []
        for indices in fill_rows(range(len(sequences)), lengths, CALL_TOKENS):
            calls.append([sequences[index] for index in indices])

        is_much = self._cores > 1 and len(calls) >= 2 * self._cores
        if is_much and not is_forked() and self._on_one_core:
            with ThreadPoolExecutor(self._cores) as pool:
                results = list(pool.map(partial(_run, self._on_one_core), calls))
        else:
            results = [_run(self._on_all_cores, call) for call in calls]
        return list(chain.from_iterable(results))

    @cached_property
    def _on_one_core(self) -> Any:
        """Opened late, to keep the start quick; ``None`` if the file is no longer that model."""
        with suppress(UserError):
            session = _open_session(self._path, 1)
            if stamp_of(self._path) == self._stamp:  # afterwards, as it may change meanwhile
                return session
        return None


def _open_session(path: Path, threads: int) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when the runtime starts
    with needing_packages():
        import onnxruntime
    onnxruntime.disable_telemetry_events()  # in case the caller started it earlier
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # it would keep a plan for every shape ever seen
    # Between calls, spinning threads would take the cores from the tokenizer and the server.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share nothing narrower
        raise UserError(f"{path}: cannot be loaded ({error}); copy or export it again") from error


def _run(session: Any, sequences: Sequence[Ints]) -> list[Floats]:
    """One call, padded on the way in and unpadded on the way out."""
    lengths = np.array([len(ids) for ids in sequences])
    is_token = np.arange(lengths.max()) < lengths[:, None]
    input_ids = np.zeros(is_token.shape, np.int64)
    input_ids[is_token] = np.concatenate(sequences)
    inputs = {"input_ids": input_ids, "attention_mask": is_token.astype(np.int64)}
    (padded,) = session.run(None, inputs)
    return [scores[mask] for scores, mask in zip(padded, is_token, strict=True)]
