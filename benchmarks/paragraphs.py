"""F1 on single sentences, on the same joined into 400-character lines, and in float32.

python -m benchmarks.paragraphs MODEL FILE
"""

from argparse import ArgumentParser

from benchmarks.examples import join_examples
from bert_crf import Tagger
from bert_crf.corpus import read_examples
from bert_crf.evaluation.scores import score

PARAGRAPH_CHARACTERS = 400


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("file", help="a labelled corpus of sentences")
    options = parser.parse_args()

    sentences = list(read_examples(options.file))
    cases = [
        ("sentences", sentences, "auto"),
        ("paragraphs", join_examples(sentences, PARAGRAPH_CHARACTERS), "auto"),
        ("sentences", sentences, "float32"),
    ]
    for name, gold, precision in cases:
        tagger = Tagger.from_pretrained(options.model, precision=precision)
        found = tagger.predict([example.text for example in gold], min_score=0)
        f1 = score(gold, found)["f1"]
        print(f"{name:11}{precision:8} F1 {100 * f1:.2f}", flush=True)


if __name__ == "__main__":
    main()
