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
MODEL_PARTS = ("*config.json", "tokenizer.json", "vocab.txt", "*.safetensors*", "*.onnx", "*.bin")
OUR_PARTS = ("crf.json", "metrics.json", "inputs.json", "training.yaml", "README.md", ".training/*")
DATASET_PARTS = ("state.json", "dataset_*.json", "*.arrow", "*.parquet")
SPLIT_PARTS = tuple(f"*/{pattern}" for pattern in DATASET_PARTS)  # each split has a folder
FOLDER_PARTS = MODEL_PARTS + OUR_PARTS + DATASET_PARTS + SPLIT_PARTS

Identity = tuple[int, int]  # device and inode, which a file keeps under all of its names

_outputs: dict[Identity, str] = {}  # the running command's, each with its name for messages


class OverwriteError(UserError):
    """An output is also an input. Unlike an unreadable file, this must stop the whole command."""


@contextmanager
def guarding(output: str | Path | None) -> Iterator[None]:
    """Inside, it is an error to read ``output``, or a file that standard output goes to."""
    _note_output(STANDARD_OUTPUT, "standard output")
    if output:
        _note_output(output, str(output))
    try:
        yield
    finally:
        _outputs.clear()


def note_read(source: Path | int) -> None:
    """Refuses to go on if this file, folder or file descriptor is about to be overwritten."""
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


def _note_output(file: str | Path | int, name: str) -> None:
    identity = _identity(file)
    if identity:
        _outputs[identity] = name


def _identity(file: str | Path | int) -> Identity | None:
    """The file's identity; None for a missing file, pipe or terminal, which nothing overwrites."""
    try:
        status = os.stat(file)  # noqa: PTH116 (it may be a descriptor)
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    # Some of Windows' network drives give every file the inode 0.
    inode = status.st_ino or hash((status.st_size, status.st_mtime_ns))
    return status.st_dev, inode
