"""The passages of a text in which its labels and a model's entities differ."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from bert_crf.core.spans import UNKNOWN, Example, Span
from bert_crf.evaluation.mistakes import Mistakes, find_mistakes
from bert_crf.evaluation.pairs import bare, overlap_test, pair_of
from bert_crf.pages.highlight import Remark, highlight
from bert_crf.pages.places import place_of

# About two lines on a page, up to the end of a sentence if one is near.
PASSAGE = re.compile(r".{150}[^。！？.\n]{0,150}.?", re.DOTALL)


class Error(NamedTuple):
    """One error, as the confusion table counts it."""

    kind: str
    type: str  # the gold type, or the predicted one if the error is spurious
    taken_for: str  # the predicted type, if the kind is "type"


@dataclass(frozen=True, slots=True)
class Passage:
    """A part of a text that has an error, highlighted once with each side's spans."""

    place: str
    is_whole_text: bool
    gold_html: str
    predicted_html: str
    errors: list[Error]
    labels: set[str]  # of all its spans, right or wrong


def differing_passages(
    example: Example, predicted: Sequence[Span], kind_names: Mapping[str, str]
) -> Iterator[Passage]:
    """A short text is one passage. ``kind_names`` has the page's word for each kind of error."""
    pair = pair_of(example, predicted)
    mistakes = find_mistakes(pair)
    errors = _errors(mistakes)
    if not errors:
        return
    gold_remarks = remarks_on(example.spans, mistakes.gold, kind_names)
    predicted_remarks = remarks_on(predicted, mistakes.predicted, kind_names)
    for span in predicted:
        if bare(span) not in pair.predicted and span.label != UNKNOWN:
            predicted_remarks[span] = Remark("unjudged")

    text = example.text
    cuts = cuts_of(text, [*example.spans, *predicted])
    errors_in = by_passage(errors, cuts)
    gold_in, predicted_in = by_passage(example.spans, cuts), by_passage(predicted, cuts)
    for passage, (first, stop) in enumerate(pairwise(cuts)):
        if not errors_in[passage]:
            continue
        given, found = gold_in[passage], predicted_in[passage]
        yield Passage(
            place=place_from(example, first),
            is_whole_text=stop - first == len(text),
            gold_html=highlight(text, given, gold_remarks, first, stop),
            predicted_html=highlight(text, found, predicted_remarks, first, stop),
            errors=sorted(errors[span] for span in errors_in[passage]),
            labels={span.label for span in (*given, *found)},
        )


def place_from(example: Example, first: int) -> str:
    """Where to find the passage of an example that starts at character ``first``."""
    place = place_of(example)
    return f"{place}, from character {first:,}" if first else place


def remarks_on(
    spans: Iterable[Span], kinds: Mapping[Span, str], kind_names: Mapping[str, str]
) -> dict[Span, Remark]:
    """A remark, in the page's words, for each of the spans that has a kind of error."""
    remarks = {}
    for span in spans:
        kind = kinds.get(bare(span))
        if kind:
            remarks[span] = Remark(kind_names[kind], is_error=True)
    return remarks


def cuts_of(text: str, spans: Sequence[Span]) -> list[int]:
    """Where passages begin and end, which is never inside a span."""
    is_in_a_span = overlap_test(spans)
    cuts = {0, len(text)}
    for match in PASSAGE.finditer(text):
        cut = match.end()
        if not is_in_a_span(Span(cut, cut, "")):  # an empty span overlaps only those around it
            cuts.add(cut)
    return sorted(cuts)


def by_passage(spans: Iterable[Span], cuts: Sequence[int]) -> list[list[Span]]:
    """For each passage between two cuts, the spans that lie in it."""
    spans_in: list[list[Span]] = [[] for _ in range(len(cuts) - 1)]
    for span in spans:
        passage = bisect_right(cuts, span.start) - 1
        spans_in[passage].append(span)
    return spans_in


def _errors(mistakes: Mistakes) -> dict[Span, Error]:
    errors = {}
    for span, kind in mistakes.counted().items():
        errors[span] = Error(kind, span.label, mistakes.taken_for.get(span, ""))
    return errors
