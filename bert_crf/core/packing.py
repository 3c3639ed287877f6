"""Token sequences cut into windows that the encoder can take, and grouped into rows."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Ints, counting_up, ranges, starts_of

# The least context that a token has on each side, where its text has that much.
MARGIN = 16


@dataclass(frozen=True, slots=True)
class Windows:
    """Sequences for the encoder, end to end, each between its two special tokens."""

    ids: Ints  # (slots,)
    lengths: Ints  # (sequences,)
    # (slots,): the token of the texts that each slot speaks for. Special tokens and margins
    # speak for none, and point one past the last.
    tokens: Ints
    token_count: int


def cut_windows(ids: Ints, lengths: Ints, size: int, cls_id: int, sep_id: int) -> Windows:
    """Overlapping windows of at most ``size`` tokens; each token is kept from exactly one.

    ``ids`` holds texts of these ``lengths``, end to end. An empty text gets no window.
    """
    margin = min(MARGIN, size // 4)
    inner = lengths - 2 * margin
    counts = np.ceil(inner / (size - 2 * margin)).astype(np.int64).clip(min=1)
    counts[lengths == 0] = 0

    # From here on, an array has one element for each window.
    text = np.repeat(np.arange(len(lengths)), counts)
    number, count = counting_up(counts), counts[text]
    text_start = starts_of(lengths)[text]
    read_start = text_start + inner[text] * number // count
    read_stop = text_start + inner[text] * (number + 1) // count + 2 * margin
    left_margin = np.where(number > 0, margin, 0)
    right_margin = np.where(number < count - 1, margin, 0)
    read = read_stop - read_start
    kept = read - left_margin - right_margin

    window_lengths = read + 2
    first_slots = starts_of(window_lengths)
    window_ids = np.full(window_lengths.sum(), sep_id)
    window_ids[first_slots] = cls_id
    window_ids[ranges(first_slots + 1, read)] = ids[ranges(read_start, read)]
    tokens = np.full(len(window_ids), len(ids))
    tokens[ranges(first_slots + 1 + left_margin, kept)] = np.arange(len(ids))
    return Windows(window_ids, window_lengths, tokens, len(ids))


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


def pack_rows(lengths: Ints, width: int) -> list[list[int]]:
    """Indices in rows of at most ``width``. Each row takes the longest that still fits, in turn.

    The sequences of any of these rows, packed again by themselves, take no more rows.
    """
    if lengths.max(initial=0) > width:
        raise ValueError(f"a sequence of {lengths.max()} tokens is wider than a row of {width}")
    waiting = np.argsort(lengths, kind="stable").tolist()
    waiting_lengths = lengths[waiting].tolist()
    rows = []
    while waiting:
        row, room = [], width
        while waiting and waiting_lengths[0] <= room:
            longest_fitting = bisect_right(waiting_lengths, room) - 1
            room -= waiting_lengths.pop(longest_fitting)
            row.append(waiting.pop(longest_fitting))
        rows.append(row)
    return rows
