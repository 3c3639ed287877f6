"""Encoded corpora on disk, keyed on their content."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from itertools import batched, chain
from pathlib import Path

import datasets
import pyarrow as pa
from filelock import FileLock

from bert_crf.core.errors import UserError
from bert_crf.store.writing import replacing
from bert_crf.training.data.digests import digest

ITEMS_AT_ONCE = 1000
PACKAGE = Path(__file__).parents[2]


def cached(key: Iterable[object], items: Iterable[Mapping[str, object]]) -> Path:
    """A file of ``items``, which are consumed only if no whole file is stored for ``key``."""
    # The code is part of the key, so that an upgrade never trains on a stale encoding.
    code = (file.read_bytes() for file in sorted(PACKAGE.rglob("*.py")))
    folder = Path(os.environ.get("HF_DATASETS_CACHE", datasets.config.HF_DATASETS_CACHE))
    path = folder / "bert_crf" / f"{digest([*key, *code])}.arrow"
    checksum = path.with_suffix(".sha256")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        is_stored = path.exists() and checksum.exists()
        if not is_stored or checksum.read_bytes() != _file_digest(path):
            _write(items, path)
            checksum.write_bytes(_file_digest(path))
    return path


def _write(items: Iterable[Mapping[str, object]], path: Path) -> None:
    tables = map(pa.RecordBatch.from_pylist, batched(items, ITEMS_AT_ONCE))
    first = next(tables, None)
    if first is None:
        raise UserError("data.train has no text to train on")
    # The file is opened here, because a writer that opened it would not close it.
    with (
        replacing(path) as draft,
        draft.open("wb") as file,
        pa.ipc.new_stream(file, first.schema) as writer,
    ):
        for table in chain([first], tables):
            writer.write(table)


def _file_digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()
