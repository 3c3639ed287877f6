"""Exports beside PyTorch and OpenVINO, taking turns so that a busy moment falls on all alike.

    pip install --target build/openvino openvino nncf
    PYTHONPATH=build/openvino python -m benchmarks.export MODEL FILE [--student MODEL]

FILE is labelled data. OpenVINO gets the same tokenizer and decoder as our own back ends.
"""

import argparse
import os
import random
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

os.environ |= {"OPENVINO_TELEMETRY_OPTOUT": "1", "NNCF_CI": "1"}  # no telemetry

import nncf
import numpy as np
import openvino
import torch

from benchmarks.alternatives import tuned_predictor
from benchmarks.race import seconds
from bert_crf import Tagger
from bert_crf.core.decoder import by_sequence
from bert_crf.corpus import read_examples
from bert_crf.machine.allocator import keeping_freed_memory
from bert_crf.machine.runtime import usable_cores
from bert_crf.onnx.export import export
from bert_crf.store.loading import load_model

SENTENCE = "李明，男，1975年生，北京大学法学硕士，现任浙江银行董事长。"  # 33 tokens in all
BATCH_SIZES = (8, 32)
CALIBRATION_TEXTS = 32
OPENVINO_START = """
import sys, numpy, openvino, tokenizers
ids = numpy.array([tokenizers.Tokenizer.from_file(sys.argv[2]).encode(input()).ids])
openvino.compile_model(sys.argv[1], "CPU")([ids, numpy.ones_like(ids)])
"""


@dataclass
class Contender:
    name: str
    predict: Callable[[list[str]], object]
    weights: Path | None = None
    command: list[str | Path] | None = None  # tags a line of standard input in a new process
    rates: list[float] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)

    def take_turn(self, texts: list[str]) -> None:
        self.rates.append(sum(map(len, texts)) / seconds(self.predict, texts))
        self.latencies += [seconds(self.predict, [SENTENCE]) for _ in range(10)]

    def row(self) -> str:
        start = size = ""
        if self.command and self.weights:
            run = partial(subprocess.run, input=SENTENCE.encode(), capture_output=True, check=True)
            start = f"{min(seconds(run, self.command) for _ in range(2)):.2f} s"
            size = f"{self.weights.stat().st_size / 1e6:.0f} MB"
        speeds = f"{median(self.rates):,.0f} | {1000 * median(self.latencies):.1f} ms"
        return f"| {self.name} | {speeds} | {start} | {size} |"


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


def ours(name: str, folder: Path) -> Contender:
    command = [sys.executable, "-m", "bert_crf", "predict", "--model", folder]
    return Contender(name, Tagger.from_pretrained(folder).predict, *folder.glob("model.*"), command)


def exported(name: str, model: Path, scratch: Path, *, int8: bool) -> Contender:
    export(model, scratch / name, int8=int8)
    return ours(name, scratch / name)


def padded(sequences) -> list[np.ndarray]:
    is_token = np.arange(max(map(len, sequences))) < np.array([[len(s)] for s in sequences])
    input_ids = np.zeros(is_token.shape, np.int64)
    input_ids[is_token] = np.concatenate(sequences)
    return [input_ids, is_token.astype(np.int64)]


def on_openvino(tagger: Tagger, texts: list[str], scratch: Path) -> list[Contender]:
    """NNCF's static int8, on batches sorted by length."""
    tokenizer, path = tagger.decoder.text_encoder.tokenizer, scratch / "openvino.xml"
    samples = [tokenizer.encode(text[:100]).ids for text in texts[:CALIBRATION_TEXTS]]
    example = tuple(map(torch.from_numpy, padded(samples[:2])))
    model = openvino.convert_model(PaddedNetwork(tagger.folder).eval(), example_input=example)
    calibration = nncf.Dataset([padded([ids]) for ids in samples])
    kind = nncf.ModelType.TRANSFORMER
    model = nncf.quantize(model, calibration, model_type=kind, subset_size=len(samples))
    openvino.save_model(model, path)
    compiled = openvino.compile_model(path, "CPU", {"INFERENCE_NUM_THREADS": usable_cores()})

    def emit(batch_size, sequences):
        order = sorted(range(len(sequences)), key=lambda index: len(sequences[index]))
        emissions = {}
        for first in range(0, len(order), batch_size):
            batch = order[first : first + batch_size]
            scores = compiled(padded([sequences[index] for index in batch]))[0]
            emissions.update(zip(batch, scores, strict=True))
        return [emissions[index][: len(ids)] for index, ids in enumerate(sequences)]

    command = [sys.executable, "-c", OPENVINO_START, path, tagger.folder / "tokenizer.json"]
    return [
        Contender(
            f"OpenVINO int8, batches of {size}",
            replace(tagger.decoder, emit=by_sequence(partial(emit, size))).predict,
            path.with_suffix(".bin"),
            command if size == BATCH_SIZES[0] else None,
        )
        for size in BATCH_SIZES
    ]


@keeping_freed_memory()  # or Tuned would fault in its half-precision weights anew at every call
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("file")
    parser.add_argument("--student", type=Path, help="a distilled model, timed in int8")
    parser.add_argument(
        "--encoder", default="google-bert/bert-base-chinese", help="for the Tuned rows"
    )
    parser.add_argument("--characters", type=int, default=12_000, help="in each turn")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    corpus = [example.text for example in read_examples(options.file) if example.text.strip()]
    random.Random(0).shuffle(corpus)
    texts = corpus[: np.cumsum([len(text) for text in corpus]).searchsorted(options.characters) + 1]
    with TemporaryDirectory() as name:
        scratch, tagger = Path(name), Tagger.from_pretrained(options.model)
        contenders = [
            ours("PyTorch", options.model),
            exported("Export, float32", options.model, scratch, int8=False),
            exported("Export, int8", options.model, scratch, int8=True),
        ]
        if options.student:
            contenders.append(exported("Student, int8", options.student, scratch, int8=True))
        for size in BATCH_SIZES:
            predict = tuned_predictor(options.encoder, len(tagger.types), size)
            contenders.append(Contender(f"Tuned, batches of {size}", predict))
        contenders += on_openvino(tagger, corpus, scratch)

        for contender in contenders:
            contender.predict(texts)  # compiles each shape, and opens what is opened late
        for _ in range(options.rounds):
            for contender in contenders:
                contender.take_turn(texts)
        print(f"| Cores: {usable_cores()} | Characters/s | One sentence | Cold start | Size |")
        print("| --- " * 5 + "|")
        for contender in contenders:
            print(contender.row(), flush=True)


if __name__ == "__main__":
    main()
