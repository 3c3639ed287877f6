"""The alternative to our export: the stock encoder, in NNCF's static int8, on OpenVINO."""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from bert_crf.core.arrays import Floats, Ints
from bert_crf.machine.runtime import usable_cores
from bert_crf.store.loading import load_model

sys.modules["openvino_telemetry"] = None  # neither library can import it, so neither sends any

import nncf  # noqa: E402
import openvino  # noqa: E402

COLD_START = """
import sys
sys.modules["openvino_telemetry"] = None
import numpy, openvino, tokenizers
ids = numpy.array([tokenizers.Tokenizer.from_file(sys.argv[2]).encode(input()).ids])
model = openvino.compile_model(sys.argv[1], "CPU", {"CACHE_DIR": sys.argv[1] + ".cache"})
model([ids, numpy.ones_like(ids)])
"""


class PaddedNetwork(torch.nn.Module):
    """The stock encoder and the linear layer, as a plain export would trace them."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = load_model(folder)
        if self.model.lstm:
            sys.exit("The OpenVINO row needs a model without a BiLSTM.")
        self.model.encoder.set_attn_implementation("sdpa")

    def forward(self, input_ids, attention_mask):
        hidden = (1.0 - attention_mask[:, None, None].float()) * -1e4
        return self.model.classifier(self.model.encoder(input_ids, hidden).last_hidden_state)


def save_int8(folder: Path, samples: Sequence[Ints], path: Path) -> None:
    """Convert the model in ``folder``, and calibrate it on the token ids of ``samples``."""
    example = tuple(map(torch.from_numpy, padded(samples[:2])))
    model = openvino.convert_model(PaddedNetwork(folder).eval(), example_input=example)
    calibration = nncf.Dataset([padded([ids]) for ids in samples])
    kind = nncf.ModelType.TRANSFORMER
    model = nncf.quantize(model, calibration, model_type=kind, subset_size=len(samples))
    openvino.save_model(model, path)


class Runner:
    """Runs ``streams`` batches at a time, which share the cores between them."""

    def __init__(self, path: Path, streams: int) -> None:
        settings = {
            "INFERENCE_NUM_THREADS": usable_cores(),
            "ENABLE_HYPER_THREADING": True,
            "NUM_STREAMS": str(streams),
        }
        self._model = openvino.compile_model(path, "CPU", settings)
        self._queue = openvino.AsyncInferQueue(self._model, streams)

    def emit(self, batch_size: int, sequences: Sequence[Ints]) -> list[Floats]:
        """Each sequence's emissions, from batches sorted by length."""
        emissions = {}

        def keep(request, batch: list[int]) -> None:
            emissions.update(zip(batch, request.get_output_tensor().data.copy(), strict=True))

        if len(sequences) == 1:  # the queue would only delay it
            return list(self._model(padded(sequences))[0])
        self._queue.set_callback(keep)
        longest_first = np.argsort([-len(ids) for ids in sequences]).tolist()
        for first in range(0, len(sequences), batch_size):
            batch = longest_first[first : first + batch_size]
            self._queue.start_async(padded([sequences[index] for index in batch]), batch)
        self._queue.wait_all()
        return [emissions[index][: len(ids)] for index, ids in enumerate(sequences)]


def padded(sequences: Sequence[Ints]) -> list[np.ndarray]:
    """The ``input_ids`` and ``attention_mask`` of one batch."""
    lengths = np.array([len(ids) for ids in sequences])
    is_token = np.arange(lengths.max()) < lengths[:, None]
    input_ids = np.zeros(is_token.shape, np.int64)
    input_ids[is_token] = np.concatenate(sequences)
    return [input_ids, is_token.astype(np.int64)]
