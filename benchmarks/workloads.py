"""The texts that the benchmarks run on, and an untrained model for each."""

import os
import random
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import torch

from bert_crf import Tagger
from bert_crf.core.chains import Chains
from bert_crf.core.packing import fill_rows
from bert_crf.core.spans import Example
from bert_crf.corpus import read_examples
from bert_crf.machine.hardware import best_device
from bert_crf.machine.inference import make_decoder
from bert_crf.training.config.keys import TaggerModel, TrainConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.data.splits import locate
from bert_crf.training.tasks.start import starting_model, text_encoder_for

SMALL_ENCODER = os.environ.get("BENCHMARK_ENCODER")  # to rehearse with
ENCODER = SMALL_ENCODER or TaggerModel().encoder
# A GPU needs this many times a CPU's work for a steady reading.
SCALE = 1 if SMALL_ENCODER or best_device().type == "cpu" else 40


@dataclass(frozen=True)
class Workload:
    title: str
    corpus: str
    split_types_into: int = 1
    document_characters: int = 0

    @cache  # noqa: B019 (there are only three)
    def examples(self) -> list[Example]:
        """The corpus's training file, shuffled."""
        data = load_config(TrainConfig, f"configs/{self.corpus}.yaml").data
        examples, rng = list(read_examples(locate(data.train[0], data.name))), random.Random(0)
        if self.document_characters:
            lengths = [len(example.text) for example in examples]
            rows = fill_rows(range(len(examples)), lengths, self.document_characters)
            examples = [joined([examples[index] for index in row]) for row in rows]
        rng.shuffle(examples)
        parts = self.split_types_into
        return [
            replace(
                e,
                spans=tuple(replace(s, label=f"{s.label}{rng.randrange(parts)}") for s in e.spans),
            )
            for e in examples
        ]

    def types(self) -> list[str]:
        return sorted({span.label for example in self.examples() for span in example.spans})

    def texts(self, characters: int) -> list[str]:
        texts = [example.text for example in self.examples()]
        return texts[: len(next(fill_rows(range(len(texts)), [*map(len, texts)], characters)))]

    def tagger(self, layers: int | None = None) -> Tagger:
        torch.manual_seed(0)
        settings = TaggerModel(encoder=ENCODER, layers=layers)
        model = starting_model(settings, Chains([self.types()])).to(best_device())
        return Tagger(make_decoder(model, text_encoder_for(settings, True)), Path())


WORKLOADS = {
    "mixed": Workload("MSRA sentences, 13 tags", "msra"),
    "short": Workload("CLUENER lines, 41 tags", "cluener"),
    "long": Workload("documents of 3,000 characters, 201 tags", "cluener", 5, 3000),
}


def joined(examples: list[Example]) -> Example:
    text, spans = "", []
    for example in examples:
        spans += [
            replace(s, start=s.start + len(text), end=s.end + len(text)) for s in example.spans
        ]
        text += example.text
    return Example(text, tuple(spans))
