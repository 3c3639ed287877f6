"""A run from start to finish, whatever its task: prepare, plan, train, score and save."""

import json
import logging
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

import torch
import yaml
from accelerate import PartialState

from bert_crf.core.errors import UserError
from bert_crf.logs import show_logs
from bert_crf.machine.allocator import keeping_freed_memory
from bert_crf.machine.processes import on_main
from bert_crf.training.config.keys import RunConfig
from bert_crf.training.engine.accelerating import check_trackers, own_process_state
from bert_crf.training.engine.checkpoint import Checkpoint, Position
from bert_crf.training.engine.failures import plain_failures
from bert_crf.training.engine.folder import RunFolder
from bert_crf.training.engine.inputs import inputs_of, resolved_settings
from bert_crf.training.engine.loop import History
from bert_crf.training.engine.recipe import Recipe, plan
from bert_crf.training.engine.stages import train_stages
from bert_crf.training.engine.task import Metrics, Task

logger = logging.getLogger(__name__)


class Prepared(Protocol):
    """What a run needs of the result of a task's ``prepare``."""

    @property
    def items_file(self) -> Path:
        """The encoded corpus."""

    @property
    def digests(self) -> dict[str, Any]:
        """A hash of the content behind each config key that names data."""


def run[C: RunConfig, P: Prepared](
    config: C, prepare: Callable[[C], P], build: Callable[[C, P], Task[Any]]
) -> Metrics:
    """``prepare`` reads and encodes the data, in the main process; ``build`` loads the model."""
    show_logs()
    check_trackers(config.train.trackers)
    folder = RunFolder(config.output_dir)
    with own_process_state(), plain_failures(config), ExitStack() as stack:
        state = PartialState()
        data = on_main(lambda: prepare(config))
        if state.is_main_process:
            stack.enter_context(folder.locked())
        inputs = inputs_of(config, data.digests)
        action = on_main(lambda: folder.decide(inputs, overwrite=config.overwrite))
        checkpoint = folder.checkpoint(inputs)
        if not checkpoint.scratch.is_dir() or not data.items_file.exists():
            raise UserError("output_dir and HF_HOME must be on a disk that all machines share")
        if action == "finished":
            logger.info("%s is already finished; overwrite=true trains it again.", folder.path)
            return on_main(lambda: json.loads((folder.path / "metrics.json").read_bytes()))

        stack.enter_context(keeping_freed_memory())
        torch.manual_seed(config.seed)
        with state.main_process_first():  # the others then find downloads in the cache
            task = build(config, data)
        position = _starting_position(task, checkpoint if action == "resume" else None)
        recipe = Recipe(**position.recipe)
        task.set_up(recipe, checkpoint.scratch)
        if action == "resume":
            task.restore(checkpoint.task_state())

        def score_and_save(history: History) -> Metrics:
            metrics = task.conclude() | {"history": history}
            if state.is_main_process:
                with folder.publishing(inputs) as draft:
                    _write_records(draft, metrics, resolved_settings(config, recipe))
                    task.save(draft)
            return metrics

        metrics = train_stages(task, recipe, checkpoint, position, score_and_save)
        state.wait_for_everyone()
    logger.info("Saved the model in %s", folder.path)
    return metrics


def _starting_position(task: Task[Any], resumed: Checkpoint | None) -> Position:
    """Where training starts, with the recipe that it follows from there."""
    if resumed is None:
        return Position(recipe=asdict(task.plan(PartialState().num_processes)))
    position = resumed.position()
    if not position.recipe:  # 0.1.0 saved none, and planned every task as for one process
        position.recipe = asdict(plan(task.config.train, task.lengths, task.config.seed))
    return position


def _write_records(folder: Path, metrics: Metrics, settings: dict[str, Any]) -> None:
    (folder / "metrics.json").write_text(json.dumps(metrics, ensure_ascii=False, indent=1), "utf-8")
    as_yaml = yaml.safe_dump(settings, allow_unicode=True, sort_keys=False)
    (folder / "training.yaml").write_text(as_yaml, "utf-8")
