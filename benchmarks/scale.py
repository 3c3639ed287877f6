"""Time and peak memory of training one step, and of tagging, at one and ten times the size.

python -m benchmarks.scale MODEL LABELLED_FILE

The model may be tiny: what could grow with the input lies outside the encoder.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.race import run_command
from bert_crf.corpus import OutputFormat, Record, open_output, read_examples, write


def measure(title: str, *words: object) -> None:
    taken, megabytes = run_command(*words)
    print(f"{title:14}{taken:7.1f} s{megabytes:7.0f} MB")


def main(model: str, file: str) -> None:
    for times in (1, 10):
        with TemporaryDirectory() as folder:
            os.environ["HF_DATASETS_CACHE"] = folder
            data = Path(folder, "data.jsonl")
            # A different last character makes each copy a new text.
            copies = (
                Record(f"{e.text}{n}", e.spans) for n in range(times) for e in read_examples(file)
            )
            with open_output(data) as stream:
                write(copies, OutputFormat.JSONL, stream, annotated=True)
            settings = [f"data.train={data}", f"model.encoder={model}", f"output_dir={folder}/run"]
            measure(f"train x{times}", "train", *settings, "train.max_steps=1")
            tagging = ["--model", f"{folder}/run", data, "--output", os.devnull]
            measure(f"predict x{times}", "predict", *tagging)


if __name__ == "__main__":
    main(*sys.argv[1:])
