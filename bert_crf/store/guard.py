"""Keeps a command from writing its results over anything that it reads.

The command names its output once, with ``guarding``. Whatever opens an input calls ``note_read``.
An output takes its name only when it is whole, so even a late refusal loses nothing.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bert_crf.core.errors import UserError

STANDARD_INPUT, STANDARD_OUTPUT = 0, 1
# What libraries read of a model's or a dataset's folder. Results may lie beside these.
FOLDER_PARTS = (
    *("*config.json", "tokenizer.json", "vocab.txt", "*.safetensors*", "*.onnx", "*.bin"),
    *("crf.json", "metrics.json", "inputs.json", "training.yaml", "README.md", ".training/*"),
    *("state.json", "dataset_*.json", "*.arrow", "*.parquet"),
    *("*/state.json", "*/dataset_*.json", "*/*.arrow", "*/*.parquet"),
)

# The running command's outputs by device and inode, which a file keeps under all of its names.
_outputs: dict[tuple[int, int], str] = {}


class OverwriteError(UserError):
    """Unlike an unreadable file, this must stop the whole command."""


@contextmanager
def guarding(output: str | Path | None) -> Iterator[None]:
    """Inside, it is an error to read ``output``, or a file that standard output goes to."""
    for file, name in ((STANDARD_OUTPUT, "standard output"), (output, str(output))):
        identity = _identity(file) if file else None
        if identity:
            _outputs[identity] = name
    try:
        yield
    finally:
        _outputs.clear()


def note_read(source: Path | int) -> None:
    """Refuse to go on if this file, folder or file descriptor is about to be overwritten."""
    if not _outputs:
        return
    files: list[Path | int] = [source]
    if isinstance(source, Path) and source.is_dir():
        for pattern in FOLDER_PARTS:
            files += source.glob(pattern)
    for file in files:
        identity = _identity(file)
        if identity and identity in _outputs:
            name = _outputs[identity]
            raise OverwriteError(
                f"{name}: the results would replace an input. Choose another name."
            )


def _identity(file: str | Path | int) -> tuple[int, int] | None:
    """None for what cannot be overwritten: a missing file, a pipe or a terminal."""
    try:
        status = os.stat(file)  # noqa: PTH116 (it may be a descriptor)
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    # Some of Windows' network drives give every file the inode 0.
    return status.st_dev, status.st_ino or hash((status.st_size, status.st_mtime_ns))
