"""Splits a training file in two halves, each keeping the labels of half of the types.

python -m benchmarks.partial_labels FILE FOLDER

Prints two values for data.train: one that declares each half's types, and one that does not.
"""

import json
import random
import sys
from pathlib import Path

from bert_crf.corpus import OutputFormat, Record, open_output, read_examples, write


def main(file: Path, folder: Path) -> None:
    examples = list(read_examples(file))
    random.Random(0).shuffle(examples)
    types = sorted({span.label for example in examples for span in example.spans})
    sources = [{"path": str(folder / f"half{i}.jsonl"), "types": types[i::2]} for i in (0, 1)]
    for index, source in enumerate(sources):
        records = (
            Record(example.text, [span for span in example.spans if span.label in source["types"]])
            for example in examples[index::2]
        )
        with open_output(Path(str(source["path"]))) as stream:
            write(records, OutputFormat.JSONL, stream, annotated=True)
    print(json.dumps(sources))
    print(json.dumps([source["path"] for source in sources]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
