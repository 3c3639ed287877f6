"""The most probable BIOES path of many texts at once.

Few moves are legal. ``O``, ``B`` and ``S`` open something new, and follow a tag that closed
something: ``O``, ``E`` or ``S``. ``I`` and ``E`` follow only their own type's ``B`` or ``I``.
"""

import numpy as np

from .arrays import Bools, Floats, Ints
from .tags import BEGIN, END, INSIDE, OUTSIDE, SINGLE, Transitions
from .timeline import Timeline

MOST_SUMS = 2**17  # candidate moves scored at once
RESCALE_STEPS = 8  # scores are brought back to zero this often, which keeps float32 precise


def best_path(emissions: Floats, timeline: Timeline, transitions: Transitions) -> Ints:
    """(positions,): the tags of the best path through ``emissions``, (positions, tags)."""
    search = _Search(transitions, emissions.dtype)
    closed, stayed = search.forward(emissions, timeline)
    path = np.empty(len(emissions), np.int64)
    path[timeline.forward] = search.trace_back(closed, stayed, timeline)
    return path


class _Search:
    """Keeps scores as (tags, texts), with the tags in the order E, O, S, B, I.

    In that order the closing tags are one slice, and so are the opening ones.
    """

    def __init__(self, transitions: Transitions, dtype: np.dtype[np.floating]) -> None:
        self.types = types = len(transitions.start) // 4
        first_tags = 1 + 4 * np.arange(types)
        begins, insides, ends = first_tags + BEGIN, first_tags + INSIDE, first_tags + END
        self.tags = np.concatenate([ends, [OUTSIDE], first_tags + SINGLE, begins, insides])
        self.closing, self.opening = slice(0, 2 * types + 1), slice(types, 3 * types + 1)
        self.ends, self.begins = slice(0, types), slice(2 * types + 1, 3 * types + 1)
        self.insides = slice(3 * types + 1, None)

        between = transitions.between.astype(dtype)
        closers, openers = self.tags[self.closing], self.tags[self.opening]
        self.start = transitions.start[self.tags, None].astype(dtype)
        self.close_to_open = between[np.ix_(closers, openers)][:, :, None]
        self.from_begin = between[begins, [insides, ends]][:, :, None]  # (2, types, 1)
        self.from_inside = between[insides, [insides, ends]][:, :, None]
        # The last row is for the end of the text, which acts as one more opening tag.
        self.from_closing = np.vstack([between.T, transitions.end])[:, closers].astype(dtype)

    def forward(self, emissions: Floats, timeline: Timeline) -> tuple[Floats, Bools]:
        """What ``trace_back`` needs of each position, in time order.

        These are the best scores of the closing tags, and whether the best way into the next
        position's ``I`` and ``E`` is from ``I`` rather than ``B``.
        """
        closed = np.empty((len(emissions), 2 * self.types + 1), emissions.dtype)
        stayed = np.empty((len(emissions), 2, self.types), bool)
        incoming = np.repeat(self.start, timeline.widths[0], axis=1)
        stop = 0
        for time, width in enumerate(timeline.widths):
            step = slice(stop, stop + width)
            stop += width
            own = emissions.take(timeline.forward[step], axis=0)
            scores = incoming[:, :width] + own.T[self.tags]  # (tags, texts)
            if time % RESCALE_STEPS == 0:
                scores -= scores.max(axis=0)
            closed[step] = scores[self.closing].T

            via_begin = scores[self.begins] + self.from_begin  # (2, types, texts)
            via_inside = scores[self.insides] + self.from_inside
            stayed[step] = (via_inside > via_begin).transpose(2, 0, 1)
            incoming = np.empty_like(scores)
            incoming[self.insides], incoming[self.ends] = np.maximum(via_begin, via_inside)
            self._best_opening(scores[self.closing], out=incoming[self.opening])
        return closed, stayed

    def _best_opening(self, closed: Floats, out: Floats) -> None:
        texts_at_once = max(1, MOST_SUMS // self.close_to_open.size)
        for first in range(0, closed.shape[1], texts_at_once):
            some = slice(first, first + texts_at_once)
            candidates = closed[:, None, some] + self.close_to_open  # (closing, opening, texts)
            candidates.max(axis=0, out=out[:, some])

    def trace_back(self, closed: Floats, stayed: Bools, timeline: Timeline) -> Ints:
        """The best tags, in time order."""
        text_end = len(self.tags)
        type_of, role = np.divmod(np.arange(text_end + 1) - 1, 4)
        is_inner = (role == INSIDE) | (role == END)
        begin_of = 1 + 4 * type_of + BEGIN
        choice_of = np.where(is_inner, type_of + self.types * (role == END), 0)
        stayed = stayed.reshape(len(stayed), -1)

        tags = np.empty(len(closed), np.int64)
        following = np.full(timeline.widths[0], text_end)
        stop = len(closed)
        for width in reversed(timeline.widths):
            start = stop - width
            next_tags = following[:width]
            candidates = closed[start:stop] + self.from_closing.take(next_tags, axis=0)
            best_closing = self.tags[candidates.argmax(axis=1)]
            has_stayed = stayed[np.arange(start, stop), choice_of[next_tags]]
            best_inner = begin_of[next_tags] + has_stayed  # I comes right after B
            chosen = np.where(is_inner[next_tags], best_inner, best_closing)
            tags[start:stop] = following[:width] = chosen
            stop = start
        return tags
