"""The passages in which one set of predictions makes an error that another does not."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from bert_crf.core.spans import Example, Span
from bert_crf.evaluation.comparison import errors_only_in
from bert_crf.evaluation.mistakes import find_mistakes
from bert_crf.evaluation.scores import paired
from bert_crf.pages.highlight import highlight
from bert_crf.pages.passages import by_passage, cuts_of, place_from, remarks_on


@dataclass(frozen=True, slots=True)
class Change:
    place: str
    gold_html: str
    worse_html: str
    better_html: str


def changed_passages(
    example: Example, worse: Sequence[Span], better: Sequence[Span], kind_names: Mapping[str, str]
) -> Iterator[Change]:
    """Where ``worse`` has an error that ``better`` lacks."""
    worse_pair, better_pair = paired([example, example], [worse, better])
    errors = errors_only_in(worse_pair, better_pair)
    if not errors:
        return
    mistakes = find_mistakes(worse_pair)
    lost = {span: kind for span, kind in mistakes.gold.items() if span in errors}
    sides = (example.spans, worse, better)
    remarks = (
        remarks_on(example.spans, lost, kind_names),
        remarks_on(worse, mistakes.predicted, kind_names),
        remarks_on(better, find_mistakes(better_pair).predicted, kind_names),
    )
    cuts = cuts_of(example.text, [*example.spans, *worse, *better])
    shares = [by_passage(spans, cuts) for spans in (errors, *sides)]
    for (first, stop), wrong, *spans_of in zip(pairwise(cuts), *shares, strict=True):
        if wrong:
            lines = []
            for spans, own_remarks in zip(spans_of, remarks, strict=True):
                lines.append(highlight(example.text, spans, own_remarks, first, stop))
            yield Change(place_from(example, first), *lines)
