"""Cuts texts into windows that the encoder can take, and gathers sequences into rows."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Ints, counting_up, ranges, starts_of

# The least context that a token has on each side, where its text has that much.
MARGIN = 16
SPECIAL_TOKENS = 2  # one before each window, and one after it


@dataclass(frozen=True, slots=True)
class Windows:
    """Sequences for the encoder, end to end: each is a window between its two special tokens.

    ``tokens`` says which token of the texts takes its emissions from each slot. Special tokens and
    margins all name a spare one, number ``token_count``, which the caller then drops.
    """

    ids: Ints  # (slots,)
    lengths: Ints  # (sequences,)
    tokens: Ints  # (slots,)
    token_count: int


def cut_windows(ids: Ints, lengths: Ints, size: int, cls_id: int, sep_id: int) -> Windows:
    """Overlapping windows of at most ``size`` tokens; each token is kept from exactly one.

    ``ids`` holds texts of these ``lengths``, end to end. An empty text gets no window.

    A text's middle, which is all but a margin at each end, is cut into equal parts. A window reads
    one part and a margin on each side. It keeps the part, and a margin only at the text's ends::

        text       a b c d e f g h      with size 4, and so a margin of 1
        window 0   A B C d              capitals are kept
        window 1       c D E f
        window 2           e F G H
    """
    margin = min(MARGIN, size // 4)
    middles = lengths - 2 * margin  # (texts,)
    longest_part = size - 2 * margin
    window_counts = np.ceil(middles / longest_part).astype(np.int64).clip(min=1)
    window_counts[lengths == 0] = 0

    # Each of these is (windows,).
    text = np.repeat(np.arange(len(lengths)), window_counts)
    number = counting_up(window_counts)  # among the windows of its text
    count = window_counts[text]
    text_start = starts_of(lengths)[text]
    read_start = text_start + middles[text] * number // count
    read_stop = text_start + middles[text] * (number + 1) // count + 2 * margin
    read_length = read_stop - read_start
    dropped_left = np.where(number > 0, margin, 0)
    dropped_right = np.where(number < count - 1, margin, 0)
    kept_length = read_length - dropped_left - dropped_right

    sequence_lengths = read_length + SPECIAL_TOKENS
    cls_slots = starts_of(sequence_lengths)
    read_slots = ranges(cls_slots + 1, read_length)
    kept_slots = ranges(cls_slots + 1 + dropped_left, kept_length)

    slot_count, token_count = sequence_lengths.sum(), len(ids)
    sequence_ids = np.full(slot_count, sep_id)  # which stays only in each sequence's last slot
    sequence_ids[cls_slots] = cls_id
    sequence_ids[read_slots] = ids[ranges(read_start, read_length)]
    tokens = np.full(slot_count, token_count)
    tokens[kept_slots] = np.arange(token_count)
    return Windows(sequence_ids, sequence_lengths, tokens, token_count)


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
    waiting = np.argsort(lengths, kind="stable").tolist()  # shortest first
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
