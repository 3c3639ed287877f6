"""Chains against one chain and against GlobalPointer, on a corpus with nested entities.

python -m benchmarks.nested FILE FOLDER [KEY=VALUE ...]

The first 3,000 texts train, the next 100 choose the epoch, and the last 1,000 are scored.
"""

import sys
import time
from pathlib import Path

from benchmarks.global_pointer import train_global_pointer
from bert_crf import train
from bert_crf.corpus import OutputFormat, Record, open_output, read_examples, write
from bert_crf.training.config.keys import TrainConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.engine.stepper import Stepper
from bert_crf.training.tasks import scoring, tagging

SPLITS = {"train": slice(3000), "dev": slice(3000, 3100), "test": slice(-1000, None)}
CONTENDERS = {
    "chains": (train, []),
    "flat": (train, ["model.nested=false"]),
    "global-pointer": (train_global_pointer, []),
}


class SharedCache(tagging.StateCache):
    """The frozen layers give every contender the same states, so they are computed once."""

    filled = None

    def fill(self, *arguments) -> None:
        earlier = SharedCache.filled
        if earlier and earlier.lengths.tolist() == self.lengths.tolist():
            self._states = earlier._states
        else:
            super().fill(*arguments)
            SharedCache.filled = self


def timed(step, laps: list[float]):
    def timed_step(*arguments):
        started = time.process_time()
        loss = step(*arguments)
        laps.append(time.process_time() - started)
        return loss

    return timed_step


def main(file: str, folder: Path, settings: list[str]) -> None:
    examples = list(read_examples(file))
    for name, part in SPLITS.items():
        with open_output(folder / f"{name}.jsonl") as stream:
            records = (Record(example.text, example.spans) for example in examples[part])
            write(records, OutputFormat.JSONL, stream, annotated=True)
        settings = [f"data.{name}={folder / name}.jsonl", *settings]
    scoring.best_min_score = lambda _: 0  # as GlobalPointer has no threshold from the dev data
    laps: list[float] = []
    tagging.StateCache, Stepper.step = SharedCache, timed(Stepper.step, laps)
    print("| Model | Precision | Recall | F1 | Steps | Their CPU seconds |")
    for name, (trainer, own) in CONTENDERS.items():
        laps.clear()
        config = load_config(TrainConfig, {"output_dir": folder / name}, [*settings, *own])
        test = trainer(config)["test"]
        rates = " | ".join(f"{100 * test[rate]:.2f}" for rate in ("precision", "recall", "f1"))
        print(f"| {name} | {rates} | {len(laps)} | {sum(laps):.0f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
