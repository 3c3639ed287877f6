"""A run from start to finish, whatever its objective."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeVar

import torch
import yaml
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from accelerate.tracking import get_available_trackers
from safetensors import SafetensorError

from bert_crf.core.errors import UserError
from bert_crf.logs import show_logs
from bert_crf.machine.hardware import choose_dtype, keep_freed_memory
from bert_crf.machine.processes import join_processes, on_main
from bert_crf.training.config.keys import RunConfig
from bert_crf.training.config.settings import dotted, plain_values
from bert_crf.training.engine.folder import RunFolder
from bert_crf.training.engine.loop import Loop
from bert_crf.training.engine.objective import Metrics, Objective
from bert_crf.training.engine.recipe import Recipe, plan
from bert_crf.training.engine.stepper import Stepper

logger = logging.getLogger(__name__)

# These do not change what is learnt, so they may differ when a run resumes.
INCIDENTAL = (
    *("output_dir", "overwrite", "data.name", "hub."),
    *("train.accumulation_steps", "train.checkpoint_steps", "train.trackers"),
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


def run(config: C, prepare: Callable[[C], P], build: Callable[[C, P], Objective[Any]]) -> Metrics:
    """``prepare`` reads the data, in the main process only; then ``build`` loads the model."""
    show_logs()
    accelerator = _make_accelerator(config)
    folder = RunFolder(config.output_dir)
    with ExitStack() as stack:
        stack.enter_context(_plain_failures(config))
        data = on_main(lambda: prepare(config))
        if accelerator.is_main_process:
            stack.enter_context(folder.locked())
        inputs = _inputs(config, data)
        action = on_main(lambda: folder.decide(inputs, overwrite=config.overwrite))
        if not folder.checkpoint(inputs).scratch.is_dir() or not data.rows.exists():
            raise UserError("output_dir and HF_HOME must be on a disk that all machines share")
        if action == "finished":
            logger.info("%s is already finished; overwrite=true trains it again.", folder.path)
            return on_main(lambda: json.loads((folder.path / "metrics.json").read_bytes()))

        keep_freed_memory()
        torch.manual_seed(config.seed)
        with accelerator.main_process_first():  # the others then find downloads in the cache
            objective = build(config, data)
        recipe = plan(config.train, objective.lengths, config.seed)
        resolved = _resolved(config, recipe)
        accelerator.init_trackers("logs", {k: str(v) for k, v in dotted(resolved).items()})
        stack.callback(lambda: [tracker.finish() for tracker in accelerator.trackers])
        stack.callback(accelerator.free_memory)
        stepper = Stepper(accelerator, objective, config.train, recipe)
        _announce(stepper)
        with Loop(stepper, folder.checkpoint(inputs)).run(resume=action == "resume") as history:
            metrics = objective.conclude() | {"history": history}
            if accelerator.is_main_process:
                with folder.publishing(inputs) as draft:
                    _write_records(draft, metrics, resolved)
                    objective.save(draft)
        accelerator.wait_for_everyone()
    logger.info("Saved the model in %s", folder.path)
    return metrics


def _announce(stepper: Stepper) -> None:
    accelerator, recipe = stepper.accelerator, stepper.recipe
    logger.info(
        f"Training {recipe.epochs} epochs, {recipe.steps} steps of {recipe.batch_tokens} tokens, "
        f"at rate {recipe.learning_rate:.2g}, in {str(stepper.dtype).removeprefix('torch.')}, on "
        f"{accelerator.num_processes} x {accelerator.device.type} "
        f"with {torch.get_num_threads()} threads."
    )


def _make_accelerator(config: RunConfig) -> Accelerator:
    installed = [str(tracker) for tracker in get_available_trackers()]
    if missing := [name for name in config.train.trackers if name not in installed]:
        raise UserError(
            f"train.trackers: {missing[0]} is not installed. Install it with pip, or choose from "
            f"{installed}."
        )
    device = join_processes().device
    is_float16 = choose_dtype(config.train.precision, device) == torch.float16
    AcceleratorState._reset_state()  # or a notebook's first precision would hold for ever
    return Accelerator(
        cpu=device.type == "cpu",
        mixed_precision="fp16" if is_float16 and device.type != "cpu" else "no",  # for its scaler
        log_with=config.train.trackers or None,
        project_dir=str(config.output_dir),
    )


def _inputs(config: RunConfig, data: Prepared) -> dict[str, Any]:
    settings = dotted(plain_values(config))
    return {k: v for k, v in settings.items() if not k.startswith(INCIDENTAL)} | data.digests


def _resolved(config: RunConfig, recipe: Recipe) -> dict[str, Any]:
    values = plain_values(config)
    del values["overwrite"]
    chosen = ("epochs", "batch_tokens", "learning_rate")
    values["train"] |= {name: getattr(recipe, name) for name in chosen}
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
