"""What a dictionary of a million entries costs: python -m benchmarks.dictionary MODEL FILE"""

import random
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.race import seconds
from bert_crf import Tagger
from bert_crf.corpus import read_examples


def main(model: str, file: str) -> None:
    examples, rng = list(read_examples(file)), random.Random(0)
    plain = Tagger.from_pretrained(model)
    tagger = Tagger(plain.decoder, plain.folder)
    # Every entity of the file, so that most texts have matches, among random phrases.
    entries = {e.text[s.start : s.end]: s.label for e in examples for s in e.spans}
    characters = sorted({c for example in examples for c in example.text if c.isalnum()})
    while len(entries) < 1_000_000:
        phrase = "".join(rng.choices(characters, k=rng.randint(3, 8)))
        entries.setdefault(phrase, rng.choice(tagger.types))
    with TemporaryDirectory() as folder:
        path = Path(folder, "entries.tsv")
        path.write_text(
            "".join(f"{phrase}\t{label}\n" for phrase, label in entries.items()), "utf-8"
        )
        print(f"Loading: {seconds(tagger.use_dictionary, path):.1f} s")

    texts = [example.text for example in examples]
    plain.predict(texts)
    ratios = [seconds(tagger.predict, texts) / seconds(plain.predict, texts) for _ in range(3)]
    print(f"Tagging: {median(ratios) - 1:+.1%} time")


if __name__ == "__main__":
    main(*sys.argv[1:])
