"""Takes a task through its stages, under one accelerator, checkpoint and progress display."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from accelerate import Accelerator

from bert_crf.training.config.settings import dotted
from bert_crf.training.engine.accelerating import make_accelerator
from bert_crf.training.engine.checkpoint import Checkpoint, Position
from bert_crf.training.engine.inputs import resolved_settings
from bert_crf.training.engine.loop import History, Loop
from bert_crf.training.engine.progress import Progress
from bert_crf.training.engine.recipe import Recipe, defaults_for
from bert_crf.training.engine.stepper import Stepper
from bert_crf.training.engine.stopping import StopRequests
from bert_crf.training.engine.task import Metrics, Task

logger = logging.getLogger(__name__)


def train_stages(
    task: Task[Any],
    recipe: Recipe,
    checkpoint: Checkpoint,
    position: Position,
    finish: Callable[[History], Metrics],
) -> Metrics:
    """Trains from ``position`` to the end, and then calls ``finish`` with the last stage's history.

    If ``finish`` is stopped or fails, the training is still in the checkpoint.
    """
    stages = task.stages(recipe)
    with _accelerator(task, recipe) as accelerator, StopRequests() as stops:
        with Progress(stages) as progress:
            for number in range(position.stage, len(stages)):
                with stops.at_once():  # the checkpoint, if any, is up to date
                    task.begin(number)
                stepper = Stepper(accelerator, task, stages[number])
                _announce(stepper)
                loop = Loop(stepper, checkpoint, position, stops, progress)
                history = loop.train()
                if number < len(stages) - 1:
                    task.end(number)
                    position = loop.save_for_next_stage()
                    del loop, stepper  # their optimiser, recording and DDP hooks must go first
                    accelerator.free_memory()
        with loop.saved_if_stopped():
            return finish(history)


@contextmanager
def _accelerator(task: Task[Any], recipe: Recipe) -> Iterator[Accelerator]:
    """An accelerator whose trackers are open inside the block."""
    config, schedule = task.config, task.config.train
    accelerator = make_accelerator(
        schedule.precision, schedule.trackers, config.output_dir, uses_every_weight=task.is_packed
    )
    settings = dotted(resolved_settings(config, recipe))
    accelerator.init_trackers("logs", {key: str(value) for key, value in settings.items()})
    if recipe.frozen_layers:
        logger.info(
            f"The embeddings and {recipe.frozen_layers} layers are frozen; "
            "model.frozen_layers=0 trains them too."
        )
    try:
        yield accelerator
    finally:
        for tracker in accelerator.trackers:
            tracker.finish()
        accelerator.free_memory()


def _announce(stepper: Stepper) -> None:
    """Logs the stage's recipe, and warns if it is too small for so many processes."""
    accelerator, stage, recipe = stepper.accelerator, stepper.stage, stepper.recipe
    processes = accelerator.num_processes
    dtype = str(stepper.dtype).removeprefix("torch.")
    threads = torch.get_num_threads()
    what = f"Training {stage.name}:" if stage.name else "Training"
    how = "as a CUDA graph" if stepper.passes.is_recorded else f"with {threads} threads"
    logger.info(
        f"{what} {recipe.epochs} epochs, {recipe.steps} steps of {recipe.batch_tokens} tokens, "
        f"at rate {recipe.learning_rate:.2g}, in {dtype}, on "
        f"{processes} x {accelerator.device.type} {how}."
    )
    usual_tokens = defaults_for(int(stepper.task.lengths[stage.items].sum())).batch_tokens
    kept_busy = max(1, recipe.batch_tokens // usual_tokens)
    if kept_busy < processes:
        cause = "train.batch_tokens" if stepper.schedule.batch_tokens else "This corpus"
        logger.warning(
            f"{cause} is too small to gain from {processes} processes: each gets "
            f"{recipe.batch_tokens // processes} tokens a step. {kept_busy} may be as fast."
        )
