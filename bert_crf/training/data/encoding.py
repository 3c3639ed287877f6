"""Labelled sentences as items of token ids and tags."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import Any

import numpy as np

from bert_crf.core.arrays import Bools, Ints
from bert_crf.core.chains import Chains
from bert_crf.core.spans import UNKNOWN, Example, Span, assign_to_chains
from bert_crf.core.tags import ANY_TAG
from bert_crf.core.tokens import TextEncoder, Tokens
from bert_crf.training.data.cache import ITEMS_AT_ONCE

logger = logging.getLogger(__name__)

CLAUSE_ENDS = "。！？；!?;\n"


def encode_examples(
    examples: Iterable[Example], text_encoder: TextEncoder, chains: Chains, window: int
) -> Iterator[dict[str, Any]]:
    """Items of ``ids``, each token's ``tags`` in turn, and whether each type was ``labelled``."""
    widened = 0
    for batch in batched(examples, ITEMS_AT_ONCE):
        encoded = text_encoder.encode([example.text for example in batch])
        for example, tokens in zip(batch, encoded, strict=True):
            covered = [tokens.covering(span) for span in example.spans]
            widened += _count_widened(example.spans, covered, tokens)
            tags = chains.encode(assign_to_chains(covered, chains.groups), len(tokens))
            labelled = chains.labelled_among(example.types).tolist()
            for piece in _pieces(example.text, tokens, _may_cut_after(tags, chains), window):
                ids = tokens.ids[piece].astype(np.int32)
                own_tags = tags[piece].astype(np.int16)
                yield {"ids": ids, "tags": own_tags.ravel(), "labelled": labelled}
    if widened:
        logger.warning("%d entities start or end inside a token, and are learnt whole.", widened)


def _count_widened(spans: Sequence[Span], covered: Sequence[Span], tokens: Tokens) -> int:
    """How many entities grew, to start and end with whole tokens."""
    count = 0
    for span, wide in zip(spans, covered, strict=True):
        if wide.end > wide.start and span.label != UNKNOWN:
            starts_earlier = tokens.starts[wide.start] < span.start
            ends_later = tokens.ends[wide.end - 1] > span.end
            count += bool(starts_earlier or ends_later)
    return count


def _may_cut_after(tags: Ints, chains: Chains) -> Bools:
    """Whether each token is outside, or at the end of, an entity on every chain."""
    may_cut = np.ones(len(tags), bool)
    for tag_set, own in zip(chains.tag_sets, tags.T, strict=True):
        may_cut &= tag_set.may_end[own] | (own == ANY_TAG)
    return may_cut


def _pieces(text: str, tokens: Tokens, may_cut: Bools, window: int) -> Iterator[slice]:
    """Cuts a long text to fit in batches: after a clause if possible, never in an entity."""
    start = 0
    while len(tokens) - start > window:
        cuts = start + np.flatnonzero(may_cut[start : start + window])
        ends = [cut for cut in cuts if text[tokens.ends[cut] - 1] in CLAUSE_ENDS]
        if ends:
            last = ends[-1]
        elif len(cuts):
            last = cuts[-1]
        else:  # an entity longer than the window stays whole, and is read in overlapping windows
            last = start + may_cut[start:].argmax()
        stop = int(last) + 1
        yield slice(start, stop)
        start = stop
    if start < len(tokens):
        yield slice(start, len(tokens))
