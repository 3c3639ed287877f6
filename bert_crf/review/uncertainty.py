"""Ranking unlabelled texts by how much the model would learn from their labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from bert_crf.core.arrays import Ints, starts_of
from bert_crf.core.decoder import Decoder
from bert_crf.corpus import Record
from bert_crf.review.fields import with_findings

# Any text takes an annotator about as long as this many tokens; without it, scraps rank first.
MIN_TOKENS = 10
# Texts are near-duplicates when this share of their token triples is common to both.
SIMILAR = 0.5
SKETCH_SIZE = 8

Triples = NDArray[np.uint64]


@dataclass(frozen=True, slots=True)
class Doubt:
    record: Record  # with the model's entities
    uncertainty: float  # the share of its tags that the model expects to be wrong
    triples: Triples


def measure_doubt(decoder: Decoder, records: Sequence[Record]) -> Iterator[Doubt]:
    """The model's doubt about each text of one chunk. Blank texts are left out."""
    everything = zip(records, decoder.score([record.text for record in records]), strict=True)
    filled = [(record, s) for record, s in everything if (s.tokens.starts < s.tokens.ends).any()]
    if not filled:
        return
    scored = [s for _, s in filled]
    lengths = np.array([len(s.tokens) for s in scored])
    positions = np.arange(lengths.sum())
    is_right = np.ones(len(positions))  # the probability that a token's tags all are
    for lattice in decoder.lattices(scored):
        is_right *= lattice.stretch_probabilities(lattice.best_path, positions, positions)
    shares = np.add.reduceat(1 - is_right, starts_of(lengths)) / np.maximum(lengths, MIN_TOKENS)
    for (record, s), found, share in zip(filled, decoder.entities(scored), shares, strict=True):
        yield Doubt(replace(record, spans=found), float(share), hashed_triples(s.tokens.ids))


def most_useful(doubts: Iterable[Doubt]) -> Iterator[Record]:
    """From the most uncertain down, without near-duplicates of earlier ones."""
    ranked = sorted(doubts, key=lambda doubt: -doubt.uncertainty)
    # Similar texts share some of their smallest hashes, so only those need an index.
    holder: dict[int, int] = {}
    for rank, doubt in enumerate(ranked):
        sketch = doubt.triples[:SKETCH_SIZE].tolist()
        rivals = {holder[triple] for triple in sketch if triple in holder}
        if not any(_are_similar(doubt.triples, ranked[rival].triples) for rival in rivals):
            holder.update(dict.fromkeys(sketch, rank))
            fields = with_findings(doubt.record.fields, {"uncertainty": doubt.uncertainty})
            yield replace(doubt.record, fields=fields)


def hashed_triples(ids: Ints) -> Triples:
    """The sorted, distinct hashes of each three tokens in a row."""
    padded = np.concatenate([[0], ids, [0]]).astype(np.uint64)
    packed = padded[:-2] << 42 | padded[1:-1] << 21 | padded[2:]
    return np.unique(packed * np.uint64(0x9E3779B97F4A7C15))  # Fibonacci hashing


def _are_similar(first: Triples, second: Triples) -> bool:
    shared = np.count_nonzero(second.take(second.searchsorted(first), mode="clip") == first)
    return bool(shared >= SIMILAR * (len(first) + len(second) - shared))
