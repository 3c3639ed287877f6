"""Chains against one chain and against GlobalPointer, on a corpus with nested entities.

python -m benchmarks.nested FILE FOLDER [KEY=VALUE ...]

The first 3,000 texts train, the next 100 are the dev data, and the last 1,000 are scored.
"""

import time
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.examples import save_examples
from benchmarks.global_pointer import train_global_pointer
from bert_crf import train
from bert_crf.corpus import read_examples
from bert_crf.training.config.keys import TrainConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.engine.stepper import Stepper
from bert_crf.training.tasks import scoring, tagging

SPLITS = {"train": slice(3000), "dev": slice(3000, 3100), "test": slice(-1000, None)}
# The function that trains each one, and its own settings.
CONTENDERS = {
    "chains": (train, []),
    "flat": (train, ["model.nested=false"]),
    "global-pointer": (train_global_pointer, []),
}


class SharedCache(tagging.StateCache):
    """The frozen layers give every contender the same states, so they are computed once."""

    filled = None  # the last cache that computed its states

    def fill(self, *arguments) -> None:
        earlier = SharedCache.filled
        if earlier and earlier.lengths.tolist() == self.lengths.tolist():
            self._states = earlier._states
        else:
            super().fill(*arguments)
            SharedCache.filled = self


def time_every_step() -> list[float]:
    """A list that from now on receives the CPU seconds of each training step."""
    step_times = []
    plain_step = Stepper.step

    def timed_step(*arguments):
        started = time.process_time()
        loss = plain_step(*arguments)
        step_times.append(time.process_time() - started)
        return loss

    Stepper.step = timed_step
    return step_times


def save_splits(file: str, folder: Path) -> list[str]:
    """Writes each split into the folder, and returns the settings that name them."""
    examples = list(read_examples(file))
    settings = []
    for name, part in SPLITS.items():
        path = folder / f"{name}.jsonl"
        save_examples(examples[part], path)
        settings.append(f"data.{name}={path}")
    return settings


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("file", help="a labelled corpus")
    parser.add_argument("folder", type=Path, help="for the splits and the models")
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE")
    options = parser.parse_args()
    settings = [*save_splits(options.file, options.folder), *options.settings]

    scoring.best_min_score = lambda _: 0  # as GlobalPointer has no threshold from the dev data
    tagging.StateCache = SharedCache
    tagging.Skipper = lambda _: None  # it reads a CRF's gradients, which GlobalPointer lacks
    step_times = time_every_step()
    print("| Model | Precision | Recall | F1 | Steps | Their CPU seconds |")
    for name, (trainer, own_settings) in CONTENDERS.items():
        step_times.clear()
        output = {"output_dir": options.folder / name}
        config = load_config(TrainConfig, output, [*settings, *own_settings])
        test = trainer(config)["test"]
        rates = " | ".join(f"{100 * test[rate]:.2f}" for rate in ("precision", "recall", "f1"))
        print(f"| {name} | {rates} | {len(step_times)} | {sum(step_times):.0f} |", flush=True)


if __name__ == "__main__":
    main()
