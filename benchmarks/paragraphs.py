"""F1 on single sentences, on the same joined into 400-character lines, and in float32.

python -m benchmarks.paragraphs MODEL FILE
"""

import sys

from benchmarks.workloads import joined
from bert_crf import Tagger
from bert_crf.core.packing import fill_rows
from bert_crf.corpus import read_examples
from bert_crf.evaluation.scores import score


def main(model: str, file: str) -> None:
    sentences = list(read_examples(file))
    rows = fill_rows(range(len(sentences)), [len(example.text) for example in sentences], 400)
    paragraphs = [joined([sentences[index] for index in row]) for row in rows]
    cases = [("sentences", sentences, "auto"), ("paragraphs", paragraphs, "auto")]
    for name, gold, precision in [*cases, ("sentences", sentences, "float32")]:
        found = Tagger.from_pretrained(model, precision=precision).predict(
            [e.text for e in gold], min_score=0
        )
        print(f"{name:11}{precision:8} F1 {100 * score(gold, found)['f1']:.2f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
