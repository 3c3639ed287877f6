"""Learning from raw text too.

A few teachers learn the labels. The mean of their weights labels all the text with its
marginals, and a final model learns from those and the labels.
"""

from pathlib import Path

import numpy as np
import torch
from accelerate import PartialState
from safetensors.torch import load_file, save_file
from torch import Tensor

from bert_crf.core.arrays import Floats, Ints
from bert_crf.machine.dropout import use_fast_dropout
from bert_crf.machine.layouts import SingleRow
from bert_crf.training.config.keys import Schedule, TrainConfig
from bert_crf.training.data.paragraphs import each_alone
from bert_crf.training.engine.recipe import Recipe, Stage, plan
from bert_crf.training.tasks.lessons import Lessons, Teach, taught_by
from bert_crf.training.tasks.preparing import TaggingData
from bert_crf.training.tasks.scoring import copy_with
from bert_crf.training.tasks.tagging import Tagging

TEACHERS = 3
SUM_PREFIX = "teachers/"  # of the summed weights' names, in a checkpoint
START_FILE = "start.safetensors"


class SelfTraining(Tagging):
    """Trains the teachers and then the final model, as stages.

    Every stage trains this one module from the same start, so the weights can be averaged.
    """

    def __init__(self, config: TrainConfig, data: TaggingData) -> None:
        super().__init__(config, data)
        self.teachers_sum: dict[str, Tensor] = {}  # of the finished teachers' weights

    def stages(self, recipe: Recipe) -> list[Stage]:
        # No stage of this seed shuffles as any stage of another seed does.
        first_seed = self.config.seed * (TEACHERS + 1)
        stages = []
        for number in range(1, TEACHERS + 1):
            name, seed = f"teacher {number} of {TEACHERS}", first_seed + number
            stages.append(self._stage(name, recipe, self.labelled_items, recipe.epochs, seed))
        # In its one epoch it meets each raw text once, and the labels as often as a teacher did.
        raw_items = np.flatnonzero(self.items.numbers("is_raw"))
        items = np.concatenate([np.tile(self.labelled_items, recipe.epochs), raw_items])
        stages.append(self._stage("the final model", recipe, items, 1, first_seed))
        return stages

    def set_up(self, recipe: Recipe, scratch: Path) -> None:
        super().set_up(recipe, scratch)
        self.scratch = scratch
        # Each process writes its own copy, which waits on disk where it costs no memory.
        self.start_file = scratch / f"{PartialState().process_index}-{START_FILE}"
        save_file(self.learning_weights(), self.start_file)

    def begin(self, stage: int) -> None:
        if stage == TEACHERS:
            self.lessons = self._lessons_of_the_mean_teacher()
        self.model.load_state_dict(load_file(self.start_file), strict=False)

    def end(self, stage: int) -> None:
        for name, weight in self.learning_weights().items():
            self.teachers_sum[name] = weight.detach().cpu() + self.teachers_sum.get(name, 0)
        if self.skipper:
            self.skipper.is_learnt[:] = False

    def state(self) -> dict[str, Tensor]:
        summed = {SUM_PREFIX + name: weight for name, weight in self.teachers_sum.items()}
        return super().state() | summed

    def restore(self, state: dict[str, Tensor]) -> None:
        super().restore(state)
        for name, weight in state.items():
            if name.startswith(SUM_PREFIX):
                self.teachers_sum[name.removeprefix(SUM_PREFIX)] = weight

    def _stage(self, name: str, recipe: Recipe, items: Ints, epochs: int, seed: int) -> Stage:
        """A stage with the run's step size and rate."""
        schedule = Schedule(
            epochs=epochs,
            max_steps=self.config.train.max_steps,
            batch_tokens=recipe.batch_tokens,
            learning_rate=recipe.learning_rate,
        )
        own_recipe = plan(schedule, self.lengths[items], seed, frozen_layers=recipe.frozen_layers)
        return Stage(own_recipe, items, seed, name)

    def _lessons_of_the_mean_teacher(self) -> Lessons:
        mean = {name: weight / TEACHERS for name, weight in self.teachers_sum.items()}
        self.model.load_state_dict(mean, strict=False)
        self.to(PartialState().device)
        teach: Teach
        if self.cache:
            # It also casts the states. A run that resumes in this stage does not have it yet.
            use_fast_dropout(self)
            teach = self._teach_from_the_cache
        else:
            decoder = self.teaching_decoder(copy_with(self.model, {}))
            teach = taught_by(decoder, self.items, self.window)
        # The final model is meant to pass its teachers, so it need not match their emissions.
        return Lessons(self.model, teach, self.items.lengths, self.scratch, emission_weight=0)

    @torch.no_grad()
    def _teach_from_the_cache(self, items: list[int]) -> Floats:
        """The items' emissions, without running the frozen layers again."""
        self.eval()
        samples = each_alone(self.items, items)
        batch = self.collate(samples, samples, SingleRow(1, is_packed_on_cpu=True))
        with self.cpu_precision():
            emissions = self.model.head(self.encode(batch), batch)
        return emissions[batch["is_token"]].numpy()
