"""An encoded corpus, memory-mapped by ``datasets``. An item is a few lists and numbers."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import datasets
import numpy as np
from numpy.typing import NDArray

from bert_crf.core.arrays import Ints
from bert_crf.training.data.cache import ITEMS_AT_ONCE

# Where each list starts, and all their values end to end.
Lists = tuple[NDArray[Any], NDArray[Any]]


class Items:
    """The items in a cache file, by number.

    It reads Arrow's arrays directly: a dataset's own indexing takes longer than a GPU's step.
    """

    def __init__(self, path: Path) -> None:
        self._table = datasets.Dataset.from_file(str(path)).data
        self._lists: dict[str, list[Lists]] = {}  # each column's chunks
        lengths = [chunk.value_lengths().to_numpy() for chunk in self._table["ids"].chunks]
        self.lengths: Ints = np.concatenate(lengths, dtype=np.int64)  # of each item's ids

    def numbers(self, column: str) -> NDArray[Any]:
        """A column that holds one number for each item."""
        return self._table[column].to_numpy()

    def get(self, column: str, item: int) -> NDArray[Any]:
        """One item's list in a column of lists."""
        if column not in self._lists:
            self._lists[column] = [_unpack(chunk) for chunk in self._table[column].chunks]
        chunk, place = divmod(item, ITEMS_AT_ONCE)
        offsets, values = self._lists[column][chunk]
        return values[offsets[place] : offsets[place + 1]]

    def end_to_end(self, column: str, items: Iterable[int]) -> Ints:
        """These items' lists in a column, as one array."""
        lists = [self.get(column, item) for item in items]
        return np.concatenate([np.empty(0, np.int64), *lists])


def _unpack(chunk: Any) -> Lists:
    return chunk.offsets.to_numpy(), chunk.values.to_numpy(zero_copy_only=False)
