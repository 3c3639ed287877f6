"""The most probable BIOES path of many texts at once, by Viterbi's algorithm.

It scores only the legal moves, which are of two kinds:

- An opening tag (``O``, ``S`` or ``B``) follows any closing tag (``E``, ``O`` or ``S``).
- A continuing tag (``I`` or ``E``) follows its own type's ``B`` or ``I``.
"""

import numpy as np

from .arrays import Bools, Floats, Ints, slices_of
from .tags import BEGIN, END, INSIDE, OUTSIDE, ROLES, SINGLE, Transitions, tag_of
from .timeline import Timeline

MOST_CANDIDATES = 2**17  # moves scored at once
RESCALE_STEPS = 8  # scores are brought back to zero this often, which keeps float32 precise


def best_path(emissions: Floats, timeline: Timeline, transitions: Transitions) -> Ints:
    """(positions,): the tags of the best path through ``emissions``, (positions, tags)."""
    search = _Search(transitions, emissions.dtype)
    closing_scores, came_from_inside = search.forward(emissions, timeline)
    path = np.empty(len(emissions), np.int64)
    path[timeline.forward] = search.trace_back(closing_scores, came_from_inside, timeline)
    return path


class _Search:
    """Keeps scores as (tags, texts), with the tags sorted by role: all E, then O, S, B and I.

    In that order the closing tags are one slice, and so are the opening ones.
    """

    def __init__(self, transitions: Transitions, dtype: np.dtype[np.floating]) -> None:
        self.tag_count = len(transitions.start)
        self.type_count = self.tag_count // ROLES
        types = np.arange(self.type_count)
        self.b_tags = tag_of(types, BEGIN)
        self.i_tags = tag_of(types, INSIDE)
        self.e_tags = tag_of(types, END)

        # The sorted tags, and each role's part of them.
        by_role = [
            self.e_tags,
            np.array([OUTSIDE]),
            tag_of(types, SINGLE),
            self.b_tags,
            self.i_tags,
        ]
        self.tags = np.concatenate(by_role)
        self.ends, outside, singles, self.begins, self.insides = slices_of(map(len, by_role))
        self.closing = slice(self.ends.start, singles.stop)
        self.opening = slice(outside.start, self.begins.stop)
        self.closing_tags = self.tags[self.closing]

        # For the forward pass. The last axis of each is for the texts, and 2 is into I and into E.
        between = transitions.between.astype(dtype)
        close_then_open = np.ix_(self.closing_tags, self.tags[self.opening])
        continuing_tags = [self.i_tags, self.e_tags]
        self.start = transitions.start[self.tags, None].astype(dtype)  # (tags, 1)
        self.close_to_open = between[close_then_open][:, :, None]  # (closing, opening, 1)
        self.from_begin = between[self.b_tags, continuing_tags][:, :, None]  # (2, types, 1)
        self.from_inside = between[self.i_tags, continuing_tags][:, :, None]  # (2, types, 1)

        # For tracing back, where the end of a text acts as one more opening tag.
        into_each = np.vstack([between.T, transitions.end])  # (next + 1, previous)
        self.from_closing = into_each[:, self.closing_tags].astype(dtype)  # (next + 1, closing)

    def forward(self, emissions: Floats, timeline: Timeline) -> tuple[Floats, Bools]:
        """What ``trace_back`` needs of each position, in time order.

        The first is (positions, closing): the score of the best path up to each closing tag.
        The second is (positions, 2, types): whether the best way into the next position's ``I``,
        and into its ``E``, is from ``I`` rather than from ``B``.
        """
        closing_scores = np.empty((len(emissions), len(self.closing_tags)), emissions.dtype)
        came_from_inside = np.empty((len(emissions), 2, self.type_count), bool)
        incoming = np.repeat(self.start, len(timeline.lengths), axis=1)  # (tags, texts)
        for time, (step, running) in enumerate(timeline.steps()):
            emitted = emissions.take(timeline.forward[step], axis=0)  # (running, tags)
            scores = incoming[:, :running] + emitted.T[self.tags]  # (tags, running)
            if time % RESCALE_STEPS == 0:
                scores -= scores.max(axis=0)
            closing_scores[step] = scores[self.closing].T

            via_begin = scores[self.begins] + self.from_begin  # (2, types, running)
            via_inside = scores[self.insides] + self.from_inside  # (2, types, running)
            came_from_inside[step] = (via_inside > via_begin).transpose(2, 0, 1)

            incoming = np.empty_like(scores)
            incoming[self.insides], incoming[self.ends] = np.maximum(via_begin, via_inside)
            self._best_ways_to_open(scores[self.closing], out=incoming[self.opening])
        return closing_scores, came_from_inside

    def _best_ways_to_open(self, closing_scores: Floats, out: Floats) -> None:
        """Fills ``out``, (opening, texts), from ``closing_scores``, (closing, texts)."""
        texts_at_once = max(1, MOST_CANDIDATES // self.close_to_open.size)
        for first in range(0, closing_scores.shape[1], texts_at_once):
            texts = slice(first, first + texts_at_once)
            candidates = closing_scores[:, None, texts] + self.close_to_open
            candidates.max(axis=0, out=out[:, texts])  # of (closing, opening, texts)

    def trace_back(
        self, closing_scores: Floats, came_from_inside: Bools, timeline: Timeline
    ) -> Ints:
        """(positions,): the best tags in time order, each chosen from the tag that follows it."""
        end_of_text = self.tag_count
        choices = came_from_inside.reshape(len(came_from_inside), -1)  # (positions, 2 * types)

        # Three tables by the following tag. The last two matter only if it is a continuing one.
        continuing_tags = np.concatenate([self.i_tags, self.e_tags])
        is_continuing = np.zeros(end_of_text + 1, bool)
        is_continuing[continuing_tags] = True
        column_of = np.zeros(end_of_text + 1, np.int64)  # in choices
        column_of[continuing_tags] = np.arange(len(continuing_tags))
        b_tag_of = np.zeros(end_of_text + 1, np.int64)
        b_tag_of[self.i_tags] = b_tag_of[self.e_tags] = self.b_tags

        tags = np.empty(len(closing_scores), np.int64)
        following_of_text = np.full(len(timeline.lengths), end_of_text)
        for step, running in timeline.steps_in_reverse():
            following = following_of_text[:running]

            candidates = closing_scores[step] + self.from_closing.take(following, axis=0)
            if_opening = self.closing_tags[candidates.argmax(axis=1)]  # of (running, closing)

            is_inside = choices[np.arange(step.start, step.stop), column_of[following]]
            if_continuing = b_tag_of[following] + is_inside  # a type's I comes right after its B

            chosen = np.where(is_continuing[following], if_continuing, if_opening)
            tags[step] = chosen
            following_of_text[:running] = chosen
        return tags
