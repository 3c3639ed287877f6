"""Encoded corpora on disk, memory-mapped by ``datasets`` and keyed on their content."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import TypeVar

import datasets
import numpy as np
import pyarrow as pa
from filelock import FileLock

from bert_crf.core.chain import Ints
from bert_crf.core.errors import UserError
from bert_crf.training.data.splits import digest

T = TypeVar("T")

ROWS_AT_ONCE = 1000
PACKAGE = Path(__file__).parents[2]


def cached(key: Iterable[object], rows: Iterable[Mapping[str, object]]) -> Path:
    """A file of ``rows``, which are consumed only if nothing is stored for ``key`` yet."""
    # The code is part of the key, so that an upgrade never trains on a stale encoding.
    code = (file.read_bytes() for file in sorted(PACKAGE.rglob("*.py")))
    folder = Path(os.environ.get("HF_DATASETS_CACHE", datasets.config.HF_DATASETS_CACHE))
    path = folder / "bert_crf" / f"{digest([*key, *code])}.arrow"
    draft = path.with_suffix(".draft")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            tables = map(pa.RecordBatch.from_pylist, batched(rows))
            if (first := next(tables, None)) is None:
                raise UserError("data.train has no text to train on; it must be a file, not a pipe")
            with pa.ipc.new_stream(str(draft), first.schema) as writer:
                writer.write(first)
                for table in tables:
                    writer.write(table)
            draft.replace(path)
    return path


def batched(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, ROWS_AT_ONCE)), [])


def open_rows(path: Path) -> tuple[datasets.Dataset, Ints]:
    """The rows, and the length of each one's ``ids``."""
    rows = datasets.Dataset.from_file(str(path))
    lengths = [chunk.value_lengths().to_numpy() for chunk in rows.data["ids"].chunks]
    return rows.with_format("numpy"), np.concatenate(lengths, dtype=np.int64)
