"""Ranking labelled texts by how unlikely the model finds their labels."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from bert_crf.core.arrays import Floats
from bert_crf.core.chains import Chains
from bert_crf.core.decoder import Decoder
from bert_crf.core.scored import Scored
from bert_crf.core.spans import UNKNOWN, Example, Span, assign_to_chains
from bert_crf.corpus import Record
from bert_crf.evaluation.scores import bare, judged
from bert_crf.review.fields import with_findings


@dataclass(frozen=True, slots=True)
class Suspect:
    example: Example
    suggested: list[Span]
    surprise: float  # minus the log of the given labels' probability
    given: Sequence[Span] | None = None  # the labels in the file, if the example's are renamed

    def record(self) -> Record:
        """The labels stay as given, so nothing that reads this takes a suggestion for a label."""
        example = self.example
        suggested = [
            asdict(bare(span))
            | {"text": example.text[span.start : span.end], "score": getattr(span, "score", None)}
            for span in self.suggested
        ]
        place = {"file": example.file, "line": example.line}
        findings = {**place, "surprise": self.surprise, "suggested": suggested}
        spans = example.spans if self.given is None else self.given
        return Record(example.text, spans, with_findings(example.fields, findings))


def find_suspects(decoder: Decoder, examples: Sequence[Example]) -> Iterator[Suspect]:
    """The examples, out of one chunk, that the model would label differently."""
    scored = decoder.score([example.text for example in examples])
    disputed, free, restricted = [], [], []
    for example, own, found in zip(examples, scored, decoder.entities(scored), strict=True):
        assigned = _as_the_model_sees(example, decoder.chains)
        view = replace(example, spans=tuple(sorted(set().union(*assigned))))
        # What the model cannot have a view on, it does not suggest removing.
        beyond = set(example.spans) - {span for span in view.spans if span.label != UNKNOWN}
        suggested = judged(view, found)
        beyond -= set(map(bare, suggested))
        if len(own.tokens) and {*map(bare, suggested), *beyond} != set(example.spans):
            disputed.append((example, sorted([*suggested, *beyond], key=bare)))
            free.append(own)
            is_labelled = decoder.chains.labelled_among(example.types)
            restricted.append(decoder.restrict(own, assigned, is_labelled=is_labelled))
    if not disputed:
        return
    surprises = _log_partition(decoder, free) - _log_partition(decoder, restricted)
    for (example, spans), surprise in zip(disputed, surprises, strict=True):
        yield Suspect(example, spans, float(surprise))


def _as_the_model_sees(example: Example, chains: Chains) -> list[list[Span]]:
    """Each chain's spans, as in training. Those of types that the model lacks are unknown."""
    spans = (s if s.label in chains.types else replace(s, label=UNKNOWN) for s in example.spans)
    return assign_to_chains(spans, chains.groups)


def _log_partition(decoder: Decoder, scored: Sequence[Scored]) -> Floats:
    return np.sum([lattice.log_partition for lattice in decoder.lattices(scored)], axis=0)
