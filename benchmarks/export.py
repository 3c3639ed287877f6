"""Exports beside PyTorch and OpenVINO, taking turns so that a busy moment falls on all alike.

    pip install --no-deps --target build/openvino openvino nncf
    PYTHONPATH=build/openvino python -m benchmarks.export MODEL FILE [--student MODEL ...]

FILE is labelled data. OpenVINO gets the same tokenizer and decoder as our own back ends.
Each alternative is timed in the fastest of its settings.
"""

import argparse
import math
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

from benchmarks import on_openvino
from benchmarks.alternatives import tuned_predictor
from benchmarks.race import seconds
from bert_crf import Tagger
from bert_crf.core.decoder import by_sequence
from bert_crf.corpus import read_examples
from bert_crf.machine.allocator import keeping_freed_memory
from bert_crf.machine.runtime import usable_cores
from bert_crf.onnx.export import export

Predict = Callable[[list[str]], object]

SENTENCE = "李明，男，1975年生，北京大学法学硕士，现任浙江银行董事长。"  # 33 tokens in all
LIKE_TEXTS = 8  # this many of the timed texts have like lengths
BATCH_SIZES = (LIKE_TEXTS, 32)
CALIBRATION_TEXTS = 8  # few, since they do not change the speed


@dataclass
class Contender:
    name: str
    predict: Predict
    weights: Path | None = None
    command: list[str | Path] | None = None  # tags a line of standard input in a new process
    predict_one: Predict | None = None  # if another setting is faster for one sentence
    rates: list[float] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)

    def take_turn(self, texts: list[str]) -> None:
        self.rates.append(sum(map(len, texts)) / seconds(self.predict, texts))
        for _ in range(7):
            self.latencies.append(seconds(self.predict_one or self.predict, [SENTENCE]))

    def row(self) -> str:
        start = size = ""
        if self.command and self.weights:
            run = partial(subprocess.run, input=SENTENCE.encode(), capture_output=True, check=True)
            start = f"{min(seconds(run, self.command) for _ in range(2)):.2f} s"
            size = f"{self.weights.stat().st_size / 1e6:.0f} MB"
        speeds = f"{median(self.rates):,.0f} | {1000 * median(self.latencies):.1f} ms"
        return f"| {self.name} | {speeds} | {start} | {size} |"


def sample_texts(file: str, characters: int) -> list[str]:
    """Groups of like length, from short to long: as in a large file, sorting leaves no padding."""
    corpus = [example.text for example in read_examples(file) if example.text.strip()]
    corpus.sort(key=len)
    groups = math.ceil(characters / (LIKE_TEXTS * mean(map(len, corpus))))
    texts = []
    for group in range(groups):
        first = int(len(corpus) * (group + 0.5) / groups)
        texts += corpus[first : first + LIKE_TEXTS]
    return texts


def fastest(settings: dict[str, Predict], texts: list[str]) -> tuple[str, Predict]:
    """The name and function of the setting that wins one trial."""
    times = {}
    for name, predict in settings.items():
        predict([SENTENCE, SENTENCE])
        times[name] = seconds(predict, texts)
    best = min(times, key=times.get)
    return best, settings[best]


def ours(name: str, folder: Path, texts: list[str]) -> Contender:
    predict = Tagger.from_pretrained(folder).predict
    predict(texts)  # opens what is opened late
    command = [sys.executable, "-m", "bert_crf", "predict", "--model", folder]
    (weights,) = folder.glob("model.*")
    return Contender(name, predict, weights, command)


def tuned(encoder: str, types: int, texts: list[str]) -> Contender:
    settings = {f"batches of {size}": tuned_predictor(encoder, types, size) for size in BATCH_SIZES}
    setting, predict = fastest(settings, texts)
    return Contender(f"Tuned, {setting}", predict)


def openvino_int8(tagger: Tagger, texts: list[str], path: Path) -> Contender:
    tokenizer = tagger.decoder.text_encoder.tokenizer
    samples = [tokenizer.encode(text[:100]).ids for text in texts[:CALIBRATION_TEXTS]]
    on_openvino.save_int8(tagger.folder, samples, path)

    def predictor(runner: on_openvino.Runner, batch_size: int) -> Predict:
        return replace(tagger.decoder, emit=by_sequence(partial(runner.emit, batch_size))).predict

    on_all_cores = on_openvino.Runner(path, streams=1)
    on_each_core = on_openvino.Runner(path, streams=usable_cores())
    settings = {}
    for size in BATCH_SIZES:
        settings[f"batches of {size} on all cores"] = predictor(on_all_cores, size)
        settings[f"a batch of {size // 2} on each core"] = predictor(on_each_core, size // 2)
    setting, predict = fastest(settings, texts)
    command = [sys.executable, "-c", on_openvino.COLD_START, path, tagger.folder / "tokenizer.json"]
    name, weights = f"OpenVINO int8, {setting}", path.with_suffix(".bin")
    return Contender(name, predict, weights, command, predictor(on_all_cores, 1))


@keeping_freed_memory()  # or Tuned would fault in its half-precision weights anew at every call
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("file")
    parser.add_argument("--student", type=Path, nargs="+", default=[], help="timed in int8")
    parser.add_argument("--encoder", default="google-bert/bert-base-chinese", help="for Tuned")
    parser.add_argument("--characters", type=int, default=2400, help="in each turn")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    texts = sample_texts(options.file, options.characters)
    exports = [("Export, float32", options.model, False), ("Export, int8", options.model, True)]
    for student in options.student:
        exports.append((f"{student.name}, int8", student, True))
    with TemporaryDirectory() as scratch:
        contenders = [ours("PyTorch", options.model, texts)]
        for name, model, int8 in exports:
            export(model, Path(scratch, name), int8=int8)
            contenders.append(ours(name, Path(scratch, name), texts))
        tagger = Tagger.from_pretrained(options.model)
        contenders.append(tuned(options.encoder, len(tagger.types), texts))
        contenders.append(openvino_int8(tagger, texts, Path(scratch, "openvino.xml")))

        for _ in range(options.rounds):
            for contender in contenders:
                contender.take_turn(texts)
        print(f"| Cores: {usable_cores()} | Characters/s | One sentence | Cold start | Size |")
        print("| --- " * 5 + "|")
        for contender in contenders:
            print(contender.row(), flush=True)


if __name__ == "__main__":
    main()
