"""Tagging's samples, and the arrays of the batch that a share of them makes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bert_crf.core.arrays import Bools
from bert_crf.core.chains import Chains
from bert_crf.core.packing import SPECIAL_TOKENS, fill_rows
from bert_crf.training.data.items import Items


@dataclass(frozen=True, slots=True)
class Paragraph:
    """One item, or several that are read as one text."""

    items: list[int]
    tokens: int

    def __len__(self) -> int:
        return self.tokens + SPECIAL_TOKENS


def paragraphs_of(
    items: list[int], lengths: list[int], joined: int, window: int
) -> list[Paragraph]:
    """The first ``joined`` items are run together, a window at a time. The rest stay alone."""
    paragraphs = []
    for indices in fill_rows(range(joined), lengths, window):
        members = [items[index] for index in indices]
        paragraphs.append(Paragraph(members, sum(lengths[index] for index in indices)))
    for item, length in zip(items[joined:], lengths[joined:], strict=True):
        paragraphs.append(Paragraph([item], length))
    return paragraphs


def each_alone(corpus: Items, items: list[int]) -> list[Paragraph]:
    return [Paragraph([item], int(corpus.lengths[item])) for item in items]


def allowed_tags(corpus: Items, items: Sequence[int], chains: Chains) -> Bools:
    """The (tokens, tags) mask of these items' labels, and a last row that allows every tag."""
    tags = corpus.end_to_end("tags", items).reshape(-1, len(chains.groups))
    is_labelled = corpus.end_to_end("labelled", items).reshape(-1, len(chains.types)).astype(bool)
    for_each_token = np.repeat(is_labelled, corpus.lengths[list(items)], axis=0)
    allowed = chains.allowed(tags, None if is_labelled.all() else for_each_token)
    return np.concatenate([allowed, np.ones((1, chains.tag_count), bool)])
