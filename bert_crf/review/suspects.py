"""Ranking labelled texts by how unlikely the model finds their labels."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from bert_crf.core.decoder import Decoder, Scored
from bert_crf.core.spans import UNKNOWN, Example, Span, without_overlaps
from bert_crf.core.tags import OUTSIDE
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
        view = _as_the_model_sees(example, decoder.tag_set.types)
        # What the model cannot have a view on, it does not suggest removing.
        beyond = set(example.spans) - {span for span in view.spans if span.label != UNKNOWN}
        suggested = judged(view, found)
        beyond -= set(map(bare, suggested))
        if len(own.tokens) and {*map(bare, suggested), *beyond} != set(example.spans):
            disputed.append((example, sorted([*suggested, *beyond], key=bare)))
            free.append(own)
            restricted.append(_agreeing(decoder, own, view))
    if not disputed:
        return
    surprises = decoder.chains(free).log_partition - decoder.chains(restricted).log_partition
    for (example, spans), surprise in zip(disputed, surprises, strict=True):
        yield Suspect(example, spans, float(surprise))


def _as_the_model_sees(example: Example, types: Sequence[str]) -> Example:
    """Flat, as in training, and with the spans of types that the model lacks marked unknown."""
    spans = (s if s.label in types else replace(s, label=UNKNOWN) for s in example.spans)
    return replace(example, spans=tuple(without_overlaps(spans)))


def _agreeing(decoder: Decoder, scored: Scored, example: Example) -> Scored:
    emissions = decoder.restrict(scored, example.spans).emissions
    if example.types is not None:  # the other types may lie wherever there is no label
        is_labelled = np.array([name in example.types for name in decoder.tag_set.types])
        like_outside = decoder.tag_set.allowed(np.array([OUTSIDE]), is_labelled)  # (1, tags)
        is_open = like_outside & np.isfinite(emissions[:, [OUTSIDE]])
        emissions = np.where(is_open, scored.emissions, emissions)
    return replace(scored, emissions=emissions)
