"""A run from start to finish, whatever its task."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeVar

import torch
import yaml
from accelerate import PartialState
from safetensors import SafetensorError

from bert_crf.core.errors import UserError
from bert_crf.logs import show_logs
from bert_crf.machine.allocator import keeping_freed_memory
from bert_crf.machine.processes import on_main
from bert_crf.training.config.keys import RunConfig
from bert_crf.training.config.settings import dotted, plain_values
from bert_crf.training.engine.accelerating import (
    check_trackers,
    make_accelerator,
    own_process_state,
)
from bert_crf.training.engine.checkpoint import Checkpoint
from bert_crf.training.engine.folder import RunFolder
from bert_crf.training.engine.loop import Loop
from bert_crf.training.engine.recipe import Recipe, defaults_for, plan
from bert_crf.training.engine.stepper import Stepper
from bert_crf.training.engine.stopping import StopRequests
from bert_crf.training.engine.task import Metrics, Task

logger = logging.getLogger(__name__)

# These do not change what is learnt, so they may differ when a run resumes.
INCIDENTAL = (
    "output_dir",
    "overwrite",
    "data.name",
    "hub.",
    "model.nested",  # the chains that it leads to are compared instead
    "train.accumulation_steps",
    "train.checkpoint_steps",
    "train.cuda_graphs",
    "train.trackers",
)


class Prepared(Protocol):
    @property
    def rows(self) -> Path:
        """The encoded corpus."""

    @property
    def digests(self) -> dict[str, str]:
        """A hash of the content behind each config key that names data."""


C = TypeVar("C", bound=RunConfig)
P = TypeVar("P", bound=Prepared)


def run(config: C, prepare: Callable[[C], P], build: Callable[[C, P], Task[Any]]) -> Metrics:
    """``prepare`` reads and encodes the data, in the main process; ``build`` loads the model."""
    show_logs()
    check_trackers(config.train.trackers)
    folder = RunFolder(config.output_dir)
    with own_process_state(), _plain_failures(config), ExitStack() as stack:
        state = PartialState()
        data = on_main(lambda: prepare(config))
        if state.is_main_process:
            stack.enter_context(folder.locked())
        inputs = _inputs(config, data)
        action = on_main(lambda: folder.decide(inputs, overwrite=config.overwrite))
        checkpoint = folder.checkpoint(inputs)
        if not checkpoint.scratch.is_dir() or not data.rows.exists():
            raise UserError("output_dir and HF_HOME must be on a disk that all machines share")
        if action == "finished":
            logger.info("%s is already finished; overwrite=true trains it again.", folder.path)
            return on_main(lambda: json.loads((folder.path / "metrics.json").read_bytes()))

        stack.enter_context(keeping_freed_memory())
        torch.manual_seed(config.seed)
        with state.main_process_first():  # the others then find downloads in the cache
            task = build(config, data)
        recipe = _recipe(config, task, checkpoint if action == "resume" else None)
        if recipe.frozen_layers:
            task.freeze(recipe.frozen_layers, checkpoint.scratch)
        stepper = stack.enter_context(_stepper(config, task, recipe))
        loop = Loop(stepper, checkpoint, stack.enter_context(StopRequests()))
        if action == "resume":
            loop.resume()
        history = loop.train()
        with loop.saved_if_stopped():
            metrics = task.conclude() | {"history": history}
            if state.is_main_process:
                with folder.publishing(inputs) as draft:
                    _write_records(draft, metrics, _resolved(config, recipe))
                    task.save(draft)
        state.wait_for_everyone()
    logger.info("Saved the model in %s", folder.path)
    return metrics


def _recipe(config: RunConfig, task: Task[Any], resumed: Checkpoint | None) -> Recipe:
    if resumed is None:
        processes, frozen_layers = PartialState().num_processes, task.layers_to_freeze()
        return plan(config.train, task.lengths, config.seed, processes, frozen_layers)
    saved = resumed.saved_recipe()
    # A checkpoint without a recipe was planned as for one process, with nothing frozen.
    return Recipe(**saved) if saved else plan(config.train, task.lengths, config.seed)


@contextmanager
def _stepper(config: RunConfig, task: Task[Any], recipe: Recipe) -> Iterator[Stepper]:
    schedule = config.train
    accelerator = make_accelerator(
        schedule.precision, schedule.trackers, config.output_dir, uses_every_weight=task.is_packed
    )
    settings = dotted(_resolved(config, recipe))
    accelerator.init_trackers("logs", {key: str(value) for key, value in settings.items()})
    try:
        stepper = Stepper(accelerator, task, schedule, recipe, config.seed)
        _announce(stepper)
        yield stepper
    finally:
        for tracker in accelerator.trackers:
            tracker.finish()
        accelerator.free_memory()


def _announce(stepper: Stepper) -> None:
    accelerator, recipe = stepper.accelerator, stepper.recipe
    processes, dtype = accelerator.num_processes, str(stepper.dtype).removeprefix("torch.")
    threads = torch.get_num_threads()
    how = "as a CUDA graph" if stepper.passes.is_recorded else f"with {threads} threads"
    logger.info(
        f"Training {recipe.epochs} epochs, {recipe.steps} steps of {recipe.batch_tokens} tokens, "
        f"at rate {recipe.learning_rate:.2g}, in {dtype}, on "
        f"{processes} x {accelerator.device.type} {how}."
    )
    if recipe.frozen_layers:
        logger.info(
            f"The embeddings and {recipe.frozen_layers} layers are frozen; "
            "model.frozen_layers=0 trains them too."
        )
    usual_tokens = defaults_for(int(stepper.task.lengths.sum())).batch_tokens
    kept_busy = max(1, recipe.batch_tokens // usual_tokens)
    if kept_busy < processes:
        cause = "train.batch_tokens" if stepper.schedule.batch_tokens else "This corpus"
        logger.warning(
            f"{cause} is too small to gain from {processes} processes: each gets "
            f"{recipe.batch_tokens // processes} tokens a step. {kept_busy} may be as fast."
        )


def _inputs(config: RunConfig, data: Prepared) -> dict[str, Any]:
    settings = dotted(plain_values(config))
    if settings.get("model.frozen_layers") == "auto":  # as in the runs from before that key
        del settings["model.frozen_layers"]
    return {k: v for k, v in settings.items() if not k.startswith(INCIDENTAL)} | data.digests


def _resolved(config: RunConfig, recipe: Recipe) -> dict[str, Any]:
    values = plain_values(config)
    del values["overwrite"]
    chosen = ("epochs", "batch_tokens", "learning_rate")
    values["train"] |= {name: getattr(recipe, name) for name in chosen}
    if "frozen_layers" in values["model"]:
        values["model"]["frozen_layers"] = recipe.frozen_layers
    return values


def _write_records(folder: Path, metrics: Metrics, resolved: dict[str, Any]) -> None:
    (folder / "metrics.json").write_text(json.dumps(metrics, ensure_ascii=False, indent=1), "utf-8")
    settings = yaml.safe_dump(resolved, allow_unicode=True, sort_keys=False)
    (folder / "training.yaml").write_text(settings, "utf-8")


@contextmanager
def _plain_failures(config: RunConfig) -> Iterator[None]:
    kept = f"Any earlier checkpoint or model in {config.output_dir} is whole."
    try:
        yield
    except UserError as error:
        # The readers' advice names the other commands' options, which are keys here.
        raise error.in_config_terms() from None
    except (OSError, SafetensorError) as error:
        advice = f"\n{kept} Free some space, and rerun." if "No space" in str(error) else ""
        raise UserError(f"{error}{advice}") from error
    except (MemoryError, RuntimeError) as error:
        is_out = isinstance(error, MemoryError | torch.OutOfMemoryError)
        if not is_out and "can't allocate memory" not in str(error):
            raise
        passes = 2 * config.train.accumulation_steps
        raise UserError(
            f"Out of memory. {kept} Rerun with train.accumulation_steps={passes}, which resumes "
            "with the same recipe in less memory."
        ) from error
