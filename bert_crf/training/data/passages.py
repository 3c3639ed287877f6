"""Plain text as passages for pre-training: neighbouring sentences of one document."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched, groupby
from pathlib import Path
from typing import Any

import numpy as np

from bert_crf.core.arrays import Bools
from bert_crf.core.packing import fill_rows
from bert_crf.core.tokens import TextEncoder, Tokens
from bert_crf.corpus import ReadOptions
from bert_crf.corpus.texts import open_input
from bert_crf.packages import needing_packages
from bert_crf.training.data.cache import ITEMS_AT_ONCE
from bert_crf.training.data.sources import read_raw_texts

# A text to the (word, start, end) of each of its words.
Segment = Callable[[str], list[tuple[str, int, int]]]


def read_documents(
    path: Path, encoding: str, text_column: str | None = None
) -> Iterator[Iterable[str]]:
    """Lines between blank ones or, if every line is two tab-separated sentences, those pairs."""
    options = ReadOptions(encoding=encoding, text_column=text_column)

    def lines() -> Iterator[str]:
        if path.suffix.lower() == ".tsv":  # these are pairs, with no header
            return (line.strip() for _, line in open_input(path, options).plain_lines())
        return (text.strip() for text in read_raw_texts(path, options))

    if all(line.count("\t") == 1 for line in lines() if line):
        return (line.split("\t") for line in lines() if line)
    return (document for has_text, document in groupby(lines(), bool) if has_text)


def word_segmenter() -> Segment:
    with needing_packages():
        import rjieba
    return rjieba.tokenize


def encode_passages(
    documents: Iterable[Iterable[str]], encoder: TextEncoder, size: int, segment: Segment | None
) -> Iterator[dict[str, Any]]:
    """Items of at most ``size`` ``ids``, with ``word_starts``, and ``cuts`` between sentences."""
    for number, document in enumerate(documents):
        for sentences in batched(document, ITEMS_AT_ONCE):
            # No piece is over half a passage, so a full passage can always be cut in two.
            ids, word_starts = _pieces(sentences, encoder, size // 2, segment)
            lengths = [len(piece) for piece in ids]
            for pieces in fill_rows(range(len(ids)), lengths, size):
                *cuts, length = np.cumsum([lengths[index] for index in pieces]).tolist()
                if length > 1:
                    yield {
                        "ids": np.concatenate([ids[index] for index in pieces]),
                        "word_starts": np.concatenate([word_starts[index] for index in pieces]),
                        "cuts": cuts or [length // 2],
                        "document": number,
                    }


def _pieces(
    sentences: Sequence[str], encoder: TextEncoder, longest: int, segment: Segment | None
) -> tuple[list[Any], list[Bools]]:
    """The ids and the word starts of each sentence, or of equal pieces of one that is too long."""
    ids, word_starts = [], []
    for sentence, tokens in zip(sentences, encoder.encode(sentences), strict=True):
        if len(tokens):
            count = math.ceil(len(tokens) / longest)
            ids += np.array_split(tokens.ids.astype(np.int32), count)
            word_starts += np.array_split(_word_starts(sentence, tokens, segment), count)
    return ids, word_starts


def _word_starts(text: str, tokens: Tokens, segment: Segment | None) -> Bools:
    """Whether each token starts a word. Without ``segment``, every one does."""
    if segment is None:
        return np.ones(len(tokens), bool)
    offsets_of_words = [start for _, start, _ in segment(text)]
    word_of_token = np.searchsorted(offsets_of_words, tokens.starts, side="right")
    return np.diff(word_of_token, prepend=-1) != 0
