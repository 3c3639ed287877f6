"""Time and peak memory of training one step, and of tagging, at one and ten times the size.

python -m benchmarks.scale MODEL LABELLED_FILE

The model may be tiny: what could grow with the input lies outside the encoder.
"""

import os
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.examples import save_examples
from benchmarks.race import run_command
from bert_crf.core.spans import Example
from bert_crf.corpus import read_examples


def measure(title: str, *words: object) -> None:
    taken, megabytes = run_command(*words)
    print(f"{title:14}{taken:7.1f} s{megabytes:7.0f} MB")


def copies_of(file: str, times: int) -> Iterator[Example]:
    """The file's examples, several times over. A different last character makes each a new text."""
    for copy in range(times):
        for example in read_examples(file):
            yield replace(example, text=f"{example.text}{copy}")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("labelled_file")
    options = parser.parse_args()
    for times in (1, 10):
        with TemporaryDirectory() as folder:
            os.environ["HF_DATASETS_CACHE"] = folder
            data = Path(folder, "data.jsonl")
            run = Path(folder, "run")
            save_examples(copies_of(options.labelled_file, times), data)
            settings = [f"data.train={data}", f"model.encoder={options.model}", f"output_dir={run}"]
            measure(f"train x{times}", "train", *settings, "train.max_steps=1")
            measure(f"predict x{times}", "predict", "--model", run, data, "--output", os.devnull)


if __name__ == "__main__":
    main()
