"""Labelled sentences as rows of token ids and tags."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from bert_crf.core.arrays import Bools
from bert_crf.core.spans import UNKNOWN, Example, Span, without_overlaps
from bert_crf.core.tags import TagSet
from bert_crf.core.tokens import TextEncoder, Tokens
from bert_crf.training.data.cache import batched

logger = logging.getLogger(__name__)

SENTENCE_ENDS = "。！？；!?;\n"


def encode_examples(
    examples: Iterable[Example], text_encoder: TextEncoder, tag_set: TagSet, window: int
) -> Iterator[dict[str, Any]]:
    """Rows of ``ids``, ``tags``, and for each type whether it was ``labelled``."""
    widened = 0
    for batch in batched(examples):
        encoded = text_encoder.encode([example.text for example in batch])
        for example, tokens in zip(batch, encoded, strict=True):
            covered = [tokens.covering(span) for span in example.spans]
            widened += _count_widened(example.spans, covered, tokens)
            tags = tag_set.encode(without_overlaps(covered), len(tokens))
            labelled = [example.types is None or name in example.types for name in tag_set.types]
            may_cut = np.append(tag_set.may_end, True)[tags]  # the last entry is ANY_TAG's
            for piece in _pieces(example.text, tokens, may_cut, window):
                ids = tokens.ids[piece].astype(np.int32)
                yield {"ids": ids, "tags": tags[piece].astype(np.int16), "labelled": labelled}
    if widened:
        logger.warning("%d entities start or end inside a token, and are learnt whole.", widened)


def _count_widened(spans: Sequence[Span], covered: Sequence[Span], tokens: Tokens) -> int:
    return sum(
        bool(tokens.starts[wide.start] < span.start or tokens.ends[wide.end - 1] > span.end)
        for span, wide in zip(spans, covered, strict=True)
        if wide.end > wide.start and span.label != UNKNOWN
    )


def _pieces(text: str, tokens: Tokens, may_cut: Bools, window: int) -> Iterator[slice]:
    """Cut a long text to fit in batches: after a sentence if possible, never in an entity."""
    start = 0
    while len(tokens) - start > window:
        cuts = start + np.flatnonzero(may_cut[start : start + window])
        ends = [cut for cut in cuts if text[tokens.ends[cut] - 1] in SENTENCE_ENDS]
        # An entity longer than the window stays whole, and is encoded in overlapping windows.
        choices = ends or list(cuts) or [start + may_cut[start:].argmax()]
        yield slice(start, start := int(choices[-1]) + 1)
    if start < len(tokens):
        yield slice(start, len(tokens))
