"""Training a smaller tagger to imitate a larger one."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from accelerate import PartialState

from bert_crf.core.chains import Chains
from bert_crf.core.errors import UserError
from bert_crf.core.packing import fill_rows
from bert_crf.corpus.overlaps import Groups, Overlaps
from bert_crf.machine.layouts import SingleRow
from bert_crf.store.folders import model_folder, read_tagger_config
from bert_crf.store.loading import load_model
from bert_crf.training.config.keys import DistillConfig, TaggerModel, TrainConfig
from bert_crf.training.data.digests import digest
from bert_crf.training.data.paragraphs import each_alone
from bert_crf.training.data.unlabelled import all_unlabelled
from bert_crf.training.engine.recipe import Recipe, defaults_for, plan
from bert_crf.training.tasks.lessons import Lessons, taught_by
from bert_crf.training.tasks.preparing import TaggingData, encode, in_the_runs_edition, splits_for
from bert_crf.training.tasks.pruning import prune_feed_forward
from bert_crf.training.tasks.tagging import Tagging

TEACHER_FILES = ("config.json", "model.safetensors")
STUDENT_RATE = 2e-4
# On text that it has learnt, the teacher's marginals say little more than the labels.
EMISSION_WEIGHT = 0.3
PRUNING_TOKENS, PRUNING_CALL_TOKENS = 8192, 1024


def prepare(config: DistillConfig) -> TaggingData:
    """Reads, checks and encodes a student's data, with all of any raw text."""
    chains = Chains.of_config(read_tagger_config(_teacher_folder(config)))
    as_tagging = _as_tagging(config)

    def as_the_teacher(overlaps: Overlaps) -> Groups:
        extra = overlaps.entities.keys() - chains.types
        if extra:
            raise UserError(
                f"data.train has the type {min(extra)}, which the teacher lacks. "
                "If the teacher was trained with data.rename, give the same here."
            )
        return chains.groups

    def prepare_in(edition: int) -> TaggingData:
        splits = splits_for(as_tagging, as_the_teacher, edition)
        raw_content = digest(all_unlabelled(config.data, splits, edition))
        splits = splits.with_digests({"data.unlabelled": raw_content})
        data = encode(as_tagging, splits, all_unlabelled(config.data, splits, edition))
        data.digests["teacher"] = data.digests.pop("model.encoder")
        return data

    return in_the_runs_edition(config, prepare_in)


class Distilling(Tagging):
    """Learns whatever labels a text has, and the teacher's lessons on all text."""

    def __init__(self, config: DistillConfig, data: TaggingData) -> None:
        super().__init__(_as_tagging(config), data)
        self.config = config
        self.teacher_folder = _teacher_folder(config)
        if config.model.feed_forward:
            self._prune(config.model.feed_forward)

    def plan(self, processes: int) -> Recipe:
        """A student has far to go, so it takes smaller steps at a higher rate than a tagger."""
        schedule, taggers = self.config.train, defaults_for(int(self.lengths.sum()))
        usual = replace(taggers, batch_tokens=taggers.batch_tokens // 2)
        recipe = plan(schedule, self.lengths, self.config.seed, processes, usual=usual)
        return replace(recipe, learning_rate=schedule.learning_rate or STUDENT_RATE)

    def set_up(self, recipe: Recipe, scratch: Path) -> None:
        teacher = load_model(self.teacher_folder).to(PartialState().device)
        teach = taught_by(self.teaching_decoder(teacher), self.items, self.window)
        self.lessons = Lessons(
            teacher, teach, self.items.lengths, scratch, emission_weight=EMISSION_WEIGHT
        )

    def _prune(self, units: int) -> None:
        """Narrows the feed-forward blocks to ``units``, judged on some random items."""
        encoder = self.model.encoder.config
        if not self.is_packed:
            raise UserError(f"model.feed_forward: a {encoder.model_type} encoder cannot be pruned")
        if units > encoder.intermediate_size:
            raise UserError(f"model.feed_forward: the teacher has only {encoder.intermediate_size}")
        shuffled = np.random.default_rng(self.config.seed).permutation(len(self.lengths))
        some_items = next(fill_rows(shuffled.tolist(), self.lengths, PRUNING_TOKENS))
        layout = SingleRow(1, is_packed_on_cpu=True)
        batches = []
        for items in fill_rows(some_items, self.lengths, PRUNING_CALL_TOKENS):
            samples = each_alone(self.items, items)
            batches.append(self.collate(samples, samples, layout))
        prune_feed_forward(self.model, units, batches)


def _teacher_folder(config: DistillConfig) -> Path:
    return model_folder(config.teacher, TEACHER_FILES)


def _as_tagging(config: DistillConfig) -> TrainConfig:
    """The config of a tagger that starts as the teacher's first layers, tokenizer and head."""
    model = TaggerModel(
        encoder=config.teacher,
        layers=config.model.layers,
        dropout=config.model.dropout,
        bilstm=read_tagger_config(_teacher_folder(config))["bilstm"],
    )
    return config.model_copy(update={"model": model})
