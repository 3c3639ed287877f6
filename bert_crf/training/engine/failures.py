"""Turns a run's foreseeable failures into short messages that say what to do."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from safetensors import SafetensorError

from bert_crf.core.errors import UserError
from bert_crf.training.config.keys import RunConfig


@contextmanager
def plain_failures(config: RunConfig) -> Iterator[None]:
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
        if not _is_out_of_memory(error):
            raise
        passes = 2 * config.train.accumulation_steps
        raise UserError(
            f"Out of memory. {kept} Rerun with train.accumulation_steps={passes}, which resumes "
            "with the same recipe in less memory."
        ) from error


def _is_out_of_memory(error: Exception) -> bool:
    has_its_own_kind = isinstance(error, MemoryError | torch.OutOfMemoryError)
    return has_its_own_kind or "can't allocate memory" in str(error)
