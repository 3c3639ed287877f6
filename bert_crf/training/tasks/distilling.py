"""Training a smaller tagger on a larger one's CRF marginals."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
from accelerate import PartialState
from torch import Tensor

from bert_crf.core.batches import Batch
from bert_crf.core.chains import Chains
from bert_crf.core.errors import UserError
from bert_crf.core.model import BertCrfModel
from bert_crf.core.spans import UNKNOWN, Example, Span
from bert_crf.corpus import ReadOptions, read_texts
from bert_crf.corpus.overlaps import Groups, Overlaps
from bert_crf.machine.inference import freeze_for_tagging
from bert_crf.store.folders import model_folder, read_tagger_config
from bert_crf.store.loading import load_model
from bert_crf.training.config.keys import DistillConfig, TaggerModel, TrainConfig
from bert_crf.training.config.settings import ConfigLike, load_config
from bert_crf.training.data.splits import Splits, digest, locate_file, read_splits
from bert_crf.training.engine.task import Metrics
from bert_crf.training.tasks.preparing import TaggingData, encode
from bert_crf.training.tasks.tagging import Tagging, run_and_push

TEACHER_FILES = ("config.json", "model.safetensors")
EMISSION_WEIGHT = 0.3


def distill(config: ConfigLike = None, *overrides: str) -> Metrics:
    return run_and_push(load_config(DistillConfig, config, overrides), prepare, Distilling)


def prepare(config: DistillConfig) -> TaggingData:
    chains = Chains.of_config(read_tagger_config(model_folder(config.teacher, TEACHER_FILES)))

    def as_the_teacher(overlaps: Overlaps) -> Groups:
        if extra := overlaps.entities.keys() - chains.types:
            raise UserError(f"data.train has the type {min(extra)}, which the teacher lacks")
        return chains.groups

    splits = read_splits(config.data, config.seed, as_the_teacher)
    content = digest(example.text for example in _unlabelled(config, splits))
    splits = replace(splits, digests=splits.digests | {"data.unlabelled": content})
    data = encode(_as_tagging(config), splits, _unlabelled(config, splits))
    data.digests["teacher"] = data.digests.pop("model.encoder")
    return data


class Distilling(Tagging):
    """Adds the teacher's emissions and distribution over paths to whatever labels a text has."""

    def __init__(self, config: DistillConfig, data: TaggingData) -> None:
        super().__init__(_as_tagging(config), data)
        teacher = load_model(model_folder(config.teacher, TEACHER_FILES)).to(PartialState().device)
        freeze_for_tagging(teacher, config.train.precision)
        self.teacher = _Teacher(teacher)

    def summed_loss(self, emissions: Tensor, batch: Batch) -> Tensor:
        teacher = self.teacher.model
        with torch.autocast(teacher.device.type, enabled=False):
            taught = teacher(batch)
        loss = super().summed_loss(emissions, batch)
        pairs = zip(self.model.by_chain(), teacher.by_chain(), strict=True)
        for (crf, columns), (teachers_crf, _) in pairs:
            temperature = teacher.config.crf_temperature
            counts = teachers_crf.expected_counts(taught[..., columns], batch, temperature)
            loss = loss + crf.cross_entropy(emissions[..., columns], counts, batch)
        # On text that it has learnt, the teacher's marginals say little more than the labels.
        gaps = (emissions - taught).square().mean(dim=2)
        return loss + EMISSION_WEIGHT * (gaps * batch["is_token"]).sum()


@dataclass(frozen=True)
class _Teacher:
    """Not a module, so that it is neither trained, saved nor exchanged with the student."""

    model: BertCrfModel


def _as_tagging(config: DistillConfig) -> TrainConfig:
    """The student starts as the teacher's first layers, with its tokenizer and its head."""
    bilstm = read_tagger_config(model_folder(config.teacher, TEACHER_FILES))["bilstm"]
    model = TaggerModel(
        encoder=config.teacher, bilstm=bilstm, frozen_layers=0, **config.model.model_dump()
    )
    return config.model_copy(update={"model": model})


def _unlabelled(config: DistillConfig, splits: Splits) -> Iterator[Example]:
    scored = {example.text for example in splits.dev + splits.test}
    options = ReadOptions(encoding=config.data.encoding)
    for source in config.data.unlabelled:
        for record in read_texts(locate_file(source, config.data.name), options):
            if record.text not in scored:
                yield Example(record.text, (Span(0, len(record.text), UNKNOWN),))
