"""Ranking unlabelled texts by how much the model would learn from their labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from bert_crf.core.arrays import Ints, starts_of
from bert_crf.core.decoder import Decoder
from bert_crf.core.scored import Scored
from bert_crf.corpus import Record
from bert_crf.review.fields import with_findings

# Any text takes an annotator about as long as this many tokens; without it, scraps rank first.
MIN_TOKENS = 10
# Texts are near-duplicates when this share of their token triples is common to both.
SIMILAR = 0.5
# Similar texts share some of their smallest hashes, so only this many of each are looked up.
SKETCH_SIZE = 8
BITS_PER_ID = 21  # three fit in 64
FIBONACCI_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # spreads similar numbers evenly

Triples = NDArray[np.uint64]


@dataclass(frozen=True, slots=True)
class Doubt:
    """How unsure the model is of one text."""

    record: Record  # with the model's entities
    uncertainty: float  # the share of its tags that the model expects to be wrong
    triples: Triples


def measure_doubt(decoder: Decoder, records: Sequence[Record]) -> Iterator[Doubt]:
    """The model's doubt about each text of one chunk. Blank texts are left out."""
    all_scored = decoder.score([record.text for record in records])
    kept_records, kept_scored = [], []
    for record, scored in zip(records, all_scored, strict=True):
        is_visible = scored.tokens.starts < scored.tokens.ends
        if is_visible.any():
            kept_records.append(record)
            kept_scored.append(scored)
    if not kept_records:
        return

    uncertainties = _uncertainties(decoder, kept_scored)
    found = decoder.entities(kept_scored)
    for index, record in enumerate(kept_records):
        triples = hashed_triples(kept_scored[index].tokens.ids)
        yield Doubt(replace(record, spans=found[index]), uncertainties[index], triples)


def most_useful(doubts: Iterable[Doubt]) -> Iterator[Record]:
    """The records from the most uncertain down, without near-duplicates of earlier ones."""
    ranked = sorted(doubts, key=attrgetter("uncertainty"), reverse=True)
    last_rank_with: dict[int, int] = {}  # for a hash, the last chosen text whose sketch has it
    for rank, doubt in enumerate(ranked):
        sketch = doubt.triples[:SKETCH_SIZE].tolist()
        rivals = {last_rank_with[triple] for triple in sketch if triple in last_rank_with}
        if any(_are_similar(doubt.triples, ranked[rival].triples) for rival in rivals):
            continue
        for triple in sketch:
            last_rank_with[triple] = rank
        fields = with_findings(doubt.record.fields, {"uncertainty": doubt.uncertainty})
        yield replace(doubt.record, fields=fields)


def hashed_triples(ids: Ints) -> Triples:
    """The sorted, distinct hashes of each three tokens in a row."""
    padded = np.concatenate([[0], ids, [0]]).astype(np.uint64)
    first, second, third = padded[:-2], padded[1:-1], padded[2:]
    packed = (first << 2 * BITS_PER_ID) | (second << BITS_PER_ID) | third
    return np.unique(packed * FIBONACCI_MULTIPLIER)


def _uncertainties(decoder: Decoder, scored: Sequence[Scored]) -> list[float]:
    """For each text, the share of its tokens at which the best path is expected to be wrong."""
    lengths = np.array([len(text.tokens) for text in scored])
    positions = np.arange(lengths.sum())
    chance_right = np.ones(len(positions))  # of a token's tags on all chains
    for lattice in decoder.lattices(scored):
        chance_right *= lattice.stretch_probabilities(lattice.best_path, positions, positions)
    expected_wrong = np.add.reduceat(1 - chance_right, starts_of(lengths))  # (texts,)
    return (expected_wrong / np.maximum(lengths, MIN_TOKENS)).tolist()


def _are_similar(first: Triples, second: Triples) -> bool:
    # For each of the first's hashes, the second's at the place where it would be. Both are sorted.
    counterparts = second.take(second.searchsorted(first), mode="clip")
    in_both = np.count_nonzero(counterparts == first)
    in_either = len(first) + len(second) - in_both
    return bool(in_both >= SIMILAR * in_either)
