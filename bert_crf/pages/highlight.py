"""Cutting a text at its spans' edges, so that a page can colour the pieces."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from bert_crf.core.spans import Example, Span
from bert_crf.evaluation.mistakes import find_mistakes
from bert_crf.evaluation.scores import bare, overlap_test, paired

# About two lines on a page, up to the end of a sentence if one is near.
PASSAGE = re.compile(r".{150}[^。！？.\n]{0,150}.?", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    start: int
    opens: int  # how many spans start here and go on past this piece
    inside: Span | None  # the innermost span here
    closes: Sequence[Span]  # the spans that end here


@dataclass(frozen=True, slots=True)
class Side:
    pieces: list[Piece]
    wrong: Mapping[Span, str]  # the kind of each span that is a mistake


@dataclass(frozen=True, slots=True)
class Comparison:
    """One passage twice: as labelled and as predicted."""

    place: str
    gold: Side
    predicted: Side
    mistakes: list[tuple[str, str]]  # each kind that occurs, with its type


def pieces(
    text: str, spans: Iterable[Span], first: int = 0, stop: int | None = None
) -> list[Piece]:
    """All of ``text[first:stop]``, in order. Its spans may nest or cross."""
    opening, closing = defaultdict(list), defaultdict(list)
    for span in sorted(spans, key=lambda span: (span.start, -span.end, span.label)):
        opening[span.start].append(span)
        closing[span.end].append(span)
    result = []
    stack: list[Span] = []
    for start, end in pairwise(sorted({first, stop or len(text), *opening, *closing})):
        stack += opening[start]
        while stack and stack[-1].end <= start:
            stack.pop()
        opens = sum(span.end > end for span in opening[start])
        inside = stack[-1] if stack else None
        result.append(Piece(text[start:end], start, opens, inside, closing[end][::-1]))
    return result


def comparisons(example: Example, predicted: Sequence[Span]) -> Iterator[Comparison]:
    """The passages of a text that hold a mistake; a short text is one passage."""
    mistakes = find_mistakes(*paired([example], [predicted]))
    cuts = _cuts(example.text, [*example.spans, *predicted])
    passages = zip(
        pairwise(cuts), _share(example.spans, cuts), _share(predicted, cuts), strict=True
    )
    for (first, stop), given, found in passages:
        gold, model = (
            Side(
                pieces(example.text, spans, first, stop),
                {span: kinds[bare(span)] for span in spans if bare(span) in kinds},
            )
            for spans, kinds in ((given, mistakes.gold), (found, mistakes.predicted))
        )
        if kinds := {
            (kind, span.label) for span, kind in (*gold.wrong.items(), *model.wrong.items())
        }:
            place = f"{example.place}, from character {first:,}" if first else example.place
            yield Comparison(place, gold, model, sorted(kinds))


def _cuts(text: str, spans: Sequence[Span]) -> list[int]:
    splits_a_span = overlap_test(spans)
    ends = (match.end() for match in PASSAGE.finditer(text))
    return sorted({0, len(text), *(end for end in ends if not splits_a_span(Span(end, end, "")))})


def _share(spans: Iterable[Span], cuts: Sequence[int]) -> list[list[Span]]:
    shares: list[list[Span]] = [[] for _ in cuts[1:]]
    for span in spans:
        shares[bisect_right(cuts, span.start) - 1].append(span)
    return shares
