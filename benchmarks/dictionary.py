"""What a dictionary of a million entries costs, to load and in tagging.

python -m benchmarks.dictionary MODEL FILE
"""

import random
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.race import seconds
from bert_crf import Tagger
from bert_crf.core.spans import Example
from bert_crf.corpus import read_examples

ENTRIES = 1_000_000
ROUNDS = 3


def write_dictionary(path: Path, examples: Sequence[Example], types: Sequence[str]) -> None:
    """Writes every entity of the examples, so that most texts have matches, and random phrases."""
    type_of = {}
    for example in examples:
        for span in example.spans:
            type_of[example.text[span.start : span.end]] = span.label

    rng = random.Random(0)
    all_text = "".join(example.text for example in examples)
    characters = sorted(character for character in set(all_text) if character.isalnum())
    while len(type_of) < ENTRIES:
        phrase = "".join(rng.choices(characters, k=rng.randint(3, 8)))
        type_of.setdefault(phrase, rng.choice(types))

    lines = [f"{phrase}\t{label}\n" for phrase, label in type_of.items()]
    path.write_text("".join(lines), "utf-8")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("file", help="a labelled corpus")
    options = parser.parse_args()

    examples = list(read_examples(options.file))
    plain = Tagger.from_pretrained(options.model)
    with_dictionary = Tagger(plain.decoder, plain.folder)
    with TemporaryDirectory() as folder:
        path = Path(folder, "entries.tsv")
        write_dictionary(path, examples, plain.types)
        print(f"Loading: {seconds(with_dictionary.use_dictionary, path):.1f} s")

    texts = [example.text for example in examples]
    plain.predict(texts)  # to warm up
    ratios = []
    for _ in range(ROUNDS):
        ratios.append(seconds(with_dictionary.predict, texts) / seconds(plain.predict, texts))
    print(f"Tagging: {median(ratios) - 1:+.1%} time")


if __name__ == "__main__":
    main()
