"""Ranking labelled texts by how unlikely the model finds their labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from bert_crf.core.arrays import Floats
from bert_crf.core.chains import Chains
from bert_crf.core.decoder import Decoder
from bert_crf.core.scored import Scored
from bert_crf.core.spans import UNKNOWN, Entity, Example, Span, assign_to_chains
from bert_crf.corpus import Record
from bert_crf.evaluation.pairs import bare, judged
from bert_crf.review.fields import with_findings


@dataclass(frozen=True, slots=True)
class Suspect:
    """An example that the model would label differently."""

    example: Example
    suggested: list[Span]
    surprise: float  # minus the log of the given labels' probability
    given: Sequence[Span] | None = None  # the labels in the file, if the example's are renamed

    def record(self) -> Record:
        """The record to write. It keeps the given labels, so no reader trains on a suggestion."""
        example = self.example
        findings = {
            "file": example.file,
            "line": example.line,
            "surprise": self.surprise,
            "suggested": [_as_dict(span, example.text) for span in self.suggested],
        }
        spans = example.spans if self.given is None else self.given
        return Record(example.text, spans, with_findings(example.fields, findings))


def find_suspects(decoder: Decoder, examples: Sequence[Example]) -> Iterator[Suspect]:
    """The examples, out of one chunk, that the model would label differently."""
    all_scored = decoder.score([example.text for example in examples])
    all_found = decoder.entities(all_scored)
    disputed = []
    any_path, given_path = [], []  # each disputed text, free and held to its labels
    for example, scored, found in zip(examples, all_scored, all_found, strict=True):
        by_chain = _as_the_model_sees(example, decoder.chains)
        suggested = _suggestion(example, by_chain, found)
        agrees = {bare(span) for span in suggested} == set(example.spans)
        if agrees or not len(scored.tokens):
            continue
        disputed.append((example, sorted(suggested, key=bare)))
        is_labelled = decoder.chains.labelled_among(example.types)
        any_path.append(scored)
        given_path.append(decoder.restrict(scored, by_chain, is_labelled=is_labelled))
    if not disputed:
        return
    surprises = _log_partition(decoder, any_path) - _log_partition(decoder, given_path)
    for (example, suggested), surprise in zip(disputed, surprises, strict=True):
        yield Suspect(example, suggested, float(surprise))


def _as_the_model_sees(example: Example, chains: Chains) -> list[list[Span]]:
    """Each chain's spans, as in training. Those of types that the model lacks are unknown."""
    spans = []
    for span in example.spans:
        spans.append(span if span.label in chains.types else replace(span, label=UNKNOWN))
    return assign_to_chains(spans, chains.groups)


def _suggestion(
    example: Example, by_chain: Sequence[Sequence[Span]], found: Sequence[Entity]
) -> list[Span]:
    """The entities that the labels can judge, and the given spans that the model cannot.

    Those are unknown stretches, spans of other types, and spans for which no chain has room.
    """
    seen = set(chain.from_iterable(by_chain))
    entities = judged(replace(example, spans=tuple(sorted(seen))), found)
    within_reach = {span for span in seen if span.label != UNKNOWN}
    beyond_reach = set(example.spans) - within_reach - {bare(entity) for entity in entities}
    return [*entities, *beyond_reach]


def _log_partition(decoder: Decoder, scored: Sequence[Scored]) -> Floats:
    """For each text, the log of the summed weight of its allowed paths, over all chains."""
    return np.sum([lattice.log_partition for lattice in decoder.lattices(scored)], axis=0)


def _as_dict(span: Span, text: str) -> dict[str, Any]:
    return {
        "start": span.start,
        "end": span.end,
        "label": span.label,
        "text": text[span.start : span.end],
        "score": span.score if isinstance(span, Entity) else None,
    }
