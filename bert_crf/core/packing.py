"""Token sequences cut into windows that the encoder can take, and grouped into rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .chain import Ints

# The least context that a token has on each side, where its text has that much.
MARGIN = 16


@dataclass(frozen=True, slots=True)
class Windows:
    sequences: list[Ints]  # each with its special tokens
    keep: Ints  # where each original token lies in the sequences, laid end to end


def cut_windows(texts: Iterable[Ints], size: int, cls_id: int, sep_id: int) -> Windows:
    """Overlapping windows of at most ``size`` tokens; each token is kept from exactly one."""
    margin = min(MARGIN, size // 4)
    sequences, keep, offset = [], [np.empty(0, np.int64)], 0
    for ids in texts:
        inner = len(ids) - 2 * margin
        count = max(1, -(-inner // (size - 2 * margin)))
        cuts = [0, *(margin + inner * index // count for index in range(1, count)), len(ids)]
        for first, stop in pairwise(cuts):
            left = max(0, first - margin)
            sequences.append(np.concatenate([[cls_id], ids[left : stop + margin], [sep_id]]))
            keep.append(np.arange(first, stop) + (offset + 1 - left))
            offset += len(sequences[-1])
    return Windows(sequences, np.concatenate(keep))


def fill_rows(
    order: Iterable[int], lengths: Sequence[int] | Ints, budget: int
) -> Iterator[list[int]]:
    """Consecutive indices from ``order``, as many a row as fit in ``budget`` and at least one."""
    row: list[int] = []
    used = 0
    for index in order:
        if row and used + lengths[index] > budget:
            yield row
            row, used = [], 0
        row.append(index)
        used += int(lengths[index])
    if row:
        yield row
