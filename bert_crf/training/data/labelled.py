"""Tagging's samples, and the batch that a share of them makes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bert_crf.core.arrays import Bools, Floats, Ints
from bert_crf.core.batches import Batch
from bert_crf.core.packing import cut_windows
from bert_crf.core.tokens import TextEncoder
from bert_crf.machine.layouts import Layout

SPECIAL_TOKENS = 2


@dataclass(frozen=True)
class Labelled:
    ids: Ints
    allowed: Bools  # (tokens, tags)
    states: Floats | None = None  # the frozen layers' output, with the special tokens, if cached

    def __len__(self) -> int:
        return len(self.ids) + SPECIAL_TOKENS


def run_together(samples: Sequence[Labelled]) -> Labelled:
    """One paragraph. Cached states stay as they are, so only the trained layers see it whole."""
    ids = np.concatenate([sample.ids for sample in samples])
    allowed = np.concatenate([sample.allowed for sample in samples])
    cached = [sample.states for sample in samples if sample.states is not None]
    if not cached:
        return Labelled(ids, allowed)
    inner = [states[1:-1] for states in cached]
    return Labelled(ids, allowed, np.concatenate([cached[0][:1], *inner, cached[-1][-1:]]))


def collate_labelled(
    share: Sequence[Labelled],
    step: Sequence[Labelled],
    layout: Layout,
    text_encoder: TextEncoder,
    window: int,
) -> Batch:
    lengths = np.array([len(sample.ids) for sample in share], np.int64)
    ids = np.concatenate([np.empty(0, np.int64), *(sample.ids for sample in share)])
    windows = cut_windows(ids, lengths, window, text_encoder.cls_id, text_encoder.sep_id)
    placement = layout.place(windows.lengths)
    tokens = placement.spread(windows.tokens, padding=windows.token_count)
    for_no_token = np.ones_like(step[0].allowed[:1])
    allowed = np.concatenate([*(sample.allowed for sample in share), for_no_token])
    arrays = {
        "is_token": tokens < windows.token_count,
        "allowed": allowed[tokens],
        "step_tokens": np.array(sum(len(sample.ids) for sample in step), np.float32),
    }
    if placement.groups:
        arrays["text_lengths"] = lengths
    cached = [sample.states for sample in share if sample.states is not None]
    if cached:
        arrays["frozen_states"] = placement.spread(np.concatenate(cached))
    return placement.batch(windows.ids, **arrays)
