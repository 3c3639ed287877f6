"""Array types, and index arithmetic for sequences that lie end to end in one array."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Floats = NDArray[np.floating]
Ints = NDArray[np.int64]


def starts_of(lengths: Ints) -> Ints:
    """Where each sequence begins: lengths [2, 3] give [0, 2]."""
    return lengths.cumsum() - lengths


def slices_of(lengths: Iterable[int]) -> Iterator[slice]:
    """Where each sequence lies: lengths [2, 3] give 0:2 and 2:5."""
    start = 0
    for length in lengths:
        yield slice(start, start + length)
        start += length


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Several ranges in one array: starts [10, 20] and lengths [2, 3] give [10, 11, 20, 21, 22]."""
    shifts = starts - starts_of(lengths)
    return np.arange(lengths.sum()) + np.repeat(shifts, lengths)


def counting_up(lengths: Ints) -> Ints:
    """Each element's place in its sequence: lengths [2, 3] give [0, 1, 0, 1, 2]."""
    return ranges(np.zeros_like(lengths), lengths)
