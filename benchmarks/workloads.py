"""The texts that the benchmarks run on, and an untrained model for each."""

import os
import random
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import torch

from benchmarks.examples import join_examples, types_in
from bert_crf import Tagger
from bert_crf.core.chains import Chains
from bert_crf.core.packing import fill_rows
from bert_crf.core.spans import Example
from bert_crf.corpus import read_examples
from bert_crf.machine.hardware import best_device
from bert_crf.machine.inference import make_decoder
from bert_crf.training.config.keys import TaggerModel, TrainConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.data.sources import locate
from bert_crf.training.tasks.start import starting_model, text_encoder_for

SMALL_ENCODER = os.environ.get("BENCHMARK_ENCODER")  # to rehearse with
ENCODER = SMALL_ENCODER or TaggerModel().encoder
# A GPU needs this many times a CPU's work for a steady reading.
SCALE = 1 if SMALL_ENCODER or best_device().type == "cpu" else 40


@dataclass(frozen=True)
class Workload:
    """A public corpus, perhaps with more types or longer texts than its own."""

    title: str
    corpus: str  # the name of its file in configs/
    split_types_into: int = 1  # each type becomes this many, at random
    document_characters: int = 0  # if set, neighbouring texts are joined up to this length

    @cache  # noqa: B019 (there are only three)
    def examples(self) -> list[Example]:
        """The corpus's training file, shuffled."""
        data = load_config(TrainConfig, f"configs/{self.corpus}.yaml").data
        examples = list(read_examples(locate(data.train[0], data.name)))
        if self.document_characters:
            examples = join_examples(examples, self.document_characters)
        rng = random.Random(0)
        rng.shuffle(examples)
        return [_with_split_types(example, self.split_types_into, rng) for example in examples]

    def types(self) -> list[str]:
        return types_in(self.examples())

    def texts(self, characters: int) -> list[str]:
        """The first texts, as many as fit in this many characters and at least one."""
        texts = [example.text for example in self.examples()]
        lengths = [len(text) for text in texts]
        fitting = next(fill_rows(range(len(texts)), lengths, characters))
        return texts[: len(fitting)]

    def tagger(self, layers: int | None = None) -> Tagger:
        """An untrained tagger for these types. ``layers`` keeps only so many of the encoder's."""
        torch.manual_seed(0)
        settings = TaggerModel(encoder=ENCODER, layers=layers)
        model = starting_model(settings, Chains([self.types()])).to(best_device())
        return Tagger(make_decoder(model, text_encoder_for(settings, True)), Path())


WORKLOADS = {
    "mixed": Workload("MSRA sentences, 13 tags", "msra"),
    "short": Workload("CLUENER lines, 41 tags", "cluener"),
    "long": Workload(
        "documents of 3,000 characters, 201 tags",
        "cluener",
        split_types_into=5,
        document_characters=3000,
    ),
}


def _with_split_types(example: Example, parts: int, rng: random.Random) -> Example:
    """The example with a random number under ``parts`` after each span's type."""
    spans = []
    for span in example.spans:
        spans.append(replace(span, label=f"{span.label}{rng.randrange(parts)}"))
    return replace(example, spans=tuple(spans))
