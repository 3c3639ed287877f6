"""The passages in which one set of predictions makes an error that another does not."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from bert_crf.core.spans import Example, Span
from bert_crf.evaluation.comparison import errors_only_in
from bert_crf.evaluation.mistakes import find_mistakes
from bert_crf.evaluation.pairs import pair_of
from bert_crf.pages.highlight import highlight
from bert_crf.pages.passages import by_passage, cuts_of, place_from, remarks_on


@dataclass(frozen=True, slots=True)
class Change:
    """One passage, highlighted three times."""

    place: str
    gold_html: str
    worse_html: str
    better_html: str


def changed_passages(
    example: Example, worse: Sequence[Span], better: Sequence[Span], kind_names: Mapping[str, str]
) -> Iterator[Change]:
    """The passages of one text in which ``worse`` has an error that ``better`` lacks."""
    worse_pair, better_pair = pair_of(example, worse), pair_of(example, better)
    errors = errors_only_in(worse_pair, better_pair)
    if not errors:
        return
    worse_mistakes, better_mistakes = find_mistakes(worse_pair), find_mistakes(better_pair)
    lost = {span: kind for span, kind in worse_mistakes.gold.items() if span in errors}
    gold_remarks = remarks_on(example.spans, lost, kind_names)
    worse_remarks = remarks_on(worse, worse_mistakes.predicted, kind_names)
    better_remarks = remarks_on(better, better_mistakes.predicted, kind_names)

    text = example.text
    cuts = cuts_of(text, [*example.spans, *worse, *better])
    errors_in, gold_in = by_passage(errors, cuts), by_passage(example.spans, cuts)
    worse_in, better_in = by_passage(worse, cuts), by_passage(better, cuts)
    for passage, (first, stop) in enumerate(pairwise(cuts)):
        if not errors_in[passage]:
            continue
        yield Change(
            place=place_from(example, first),
            gold_html=highlight(text, gold_in[passage], gold_remarks, first, stop),
            worse_html=highlight(text, worse_in[passage], worse_remarks, first, stop),
            better_html=highlight(text, better_in[passage], better_remarks, first, stop),
        )
