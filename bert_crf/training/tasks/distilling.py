"""Training a smaller tagger on a larger one's CRF marginals."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from accelerate import PartialState
from torch import Tensor

from bert_crf.core.chain import Chains
from bert_crf.core.errors import UserError
from bert_crf.core.packing import Windows
from bert_crf.core.spans import UNKNOWN, Example, Span
from bert_crf.corpus import ReadOptions, read_texts
from bert_crf.store.folders import model_folder, read_tagger_config
from bert_crf.tagger import Tagger
from bert_crf.training.config.keys import DistillConfig, TaggerModel, TrainConfig
from bert_crf.training.config.settings import ConfigLike, load_config
from bert_crf.training.data.splits import Splits, digest, locate_file, read_splits
from bert_crf.training.engine.objective import Metrics
from bert_crf.training.tasks.tagging import Labelled, Tagging, TaggingData, encode, run_and_push

TEACHER_FILES = ("config.json", "model.safetensors")
EMISSION_WEIGHT = 0.3


def distill(config: ConfigLike = None, *overrides: str) -> Metrics:
    return run_and_push(load_config(DistillConfig, config, overrides), prepare, Distilling)


def prepare(config: DistillConfig) -> TaggingData:
    splits = read_splits(config.data, config.seed)
    folder = model_folder(config.teacher, TEACHER_FILES)
    types = read_tagger_config(folder)["types"]
    if extra := set(splits.types) - set(types):
        raise UserError(f"data.train has the type {min(extra)}, which the teacher lacks")
    content = digest(example.text for example in _unlabelled(config, splits))
    splits = replace(splits, types=types, digests=splits.digests | {"data.unlabelled": content})
    data = encode(_as_tagging(config), splits, _unlabelled(config, splits))
    data.digests["teacher"] = data.digests.pop("model.encoder")
    return data


class Distilling(Tagging):
    """Adds the teacher's emissions and distribution over paths to whatever labels a text has."""

    def __init__(self, config: DistillConfig, data: TaggingData) -> None:
        super().__init__(_as_tagging(config), data)
        self.teacher = Tagger.from_pretrained(
            config.teacher, device=str(PartialState().device), precision=config.train.precision
        ).decoder

    def loss(self, emissions: Tensor, share: Sequence[Labelled], windows: Windows) -> Tensor:
        teacher, factor = self.teacher, 1 / self.teacher.temperature
        scores = np.concatenate(teacher.emit(windows.sequences))[windows.keep]
        lengths = [len(sample) for sample in share]
        target = Chains(scores * factor, lengths, teacher.transitions.scaled(factor))
        taught = self.model.crf.cross_entropy(emissions, target)
        # On text that it has learnt, the teacher's marginals say little more than the labels.
        gap = (emissions - self.row([scores])).square().mean(dim=1).sum()
        return super().loss(emissions, share, windows) + taught + EMISSION_WEIGHT * gap


def _as_tagging(config: DistillConfig) -> TrainConfig:
    """The student starts as the teacher's first layers, with its tokenizer and its head."""
    bilstm = read_tagger_config(model_folder(config.teacher, TEACHER_FILES))["bilstm"]
    model = TaggerModel(encoder=config.teacher, bilstm=bilstm, **config.model.model_dump())
    return config.model_copy(update={"model": model})


def _unlabelled(config: DistillConfig, splits: Splits) -> Iterator[Example]:
    scored = {example.text for example in splits.dev + splits.test}
    options = ReadOptions(encoding=config.data.encoding)
    for source in config.data.unlabelled:
        for record in read_texts(locate_file(source, config.data.name), options):
            if record.text not in scored:
                yield Example(record.text, (Span(0, len(record.text), UNKNOWN),))
