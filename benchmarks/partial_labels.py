"""Splits a training file in two halves, each keeping the labels of half of the types.

python -m benchmarks.partial_labels FILE FOLDER

Prints two values for data.train: one that declares each half's types, and one that does not.
"""

import json
import random
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path

from benchmarks.examples import save_examples, types_in
from bert_crf.core.spans import Example
from bert_crf.corpus import read_examples


def with_only(types: list[str], example: Example) -> Example:
    spans = tuple(span for span in example.spans if span.label in types)
    return replace(example, spans=spans)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a labelled corpus")
    parser.add_argument("folder", type=Path, help="for the two halves")
    options = parser.parse_args()

    examples = list(read_examples(options.file))
    random.Random(0).shuffle(examples)
    all_types = types_in(examples)
    sources = []
    for half in (0, 1):
        path = options.folder / f"half{half}.jsonl"
        types = all_types[half::2]
        save_examples([with_only(types, example) for example in examples[half::2]], path)
        sources.append({"path": str(path), "types": types})
    print(json.dumps(sources))
    print(json.dumps([source["path"] for source in sources]))


if __name__ == "__main__":
    main()
