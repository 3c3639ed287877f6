"""The pages that are written to a file. Each is self-contained."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TextIO

from bert_crf.core.spans import Example, Span
from bert_crf.corpus import Record
from bert_crf.evaluation.tables import difference_rows, verdict
from bert_crf.pages.changes import Change, changed_passages
from bert_crf.pages.passages import Passage, differing_passages
from bert_crf.pages.places import place_of
from bert_crf.pages.rendering import TEMPLATES
from bert_crf.review.suspects import Suspect

# Each page's words for the kinds of error.
ERROR_NAMES = {
    "boundary": "wrong boundary",
    "type": "wrong type",
    "missed": "missed",
    "spurious": "spurious",
}
SUGGESTION_NAMES = {
    "boundary": "other boundary",
    "type": "other type",
    "missed": "remove",
    "spurious": "add",
}


def write_html(records: Iterable[Record], stream: TextIO, title: str = "Entities") -> None:
    """Texts with their spans highlighted, written as they arrive."""
    rows = ((record, place_of(record), None) for record in records)
    _write("texts.html", stream, title=title, rows=rows, warnings=())


def write_chosen(
    records: Iterable[Record], stream: TextIO, *, title: str, warnings: Sequence[str] = ()
) -> None:
    """The texts to label next, each with the model's uncertainty about it."""
    rows = ((record, place_of(record), _uncertainty(record)) for record in records)
    _write("texts.html", stream, title=title, rows=rows, warnings=warnings)


def write_report(
    analysis: Mapping[str, Any],
    gold: Sequence[Example],
    predicted: Sequence[Sequence[Span]],
    stream: TextIO,
    *,
    title: str,
    baseline: Sequence[Sequence[Span]] | None = None,
    history: Sequence[Mapping[str, float]] = (),
    warnings: Sequence[str] = (),
) -> None:
    """The result of ``analyse``, the training curves, and every error in its passage."""
    compared = None
    if baseline is not None:
        compared = {
            "verdict": verdict(analysis["difference"]),
            "rows": difference_rows(analysis),
            "fixed": _changes(gold, worse=baseline, better=predicted),
            "broken": _changes(gold, worse=predicted, better=baseline),
        }
    _write(
        "report.html",
        stream,
        title=title,
        warnings=warnings,
        scores=analysis,
        compared=compared,
        history=history,
        passages=_passages(gold, predicted),
        kinds=ERROR_NAMES,
    )


def write_suspects(
    suspects: Sequence[Suspect], stream: TextIO, *, title: str, warnings: Sequence[str] = ()
) -> None:
    """The passages in which the model disagrees, with the given labels above its own."""
    texts = (
        (suspect.surprise, differing_passages(suspect.example, suspect.suggested, SUGGESTION_NAMES))
        for suspect in suspects
    )
    _write(
        "suspects.html", stream, title=title, warnings=warnings, texts=texts, kinds=SUGGESTION_NAMES
    )


def _passages(gold: Sequence[Example], predicted: Sequence[Sequence[Span]]) -> Iterator[Passage]:
    for example, spans in zip(gold, predicted, strict=True):
        yield from differing_passages(example, spans, ERROR_NAMES)


def _changes(
    gold: Sequence[Example], worse: Sequence[Sequence[Span]], better: Sequence[Sequence[Span]]
) -> Iterator[Change]:
    for example, worse_spans, better_spans in zip(gold, worse, better, strict=True):
        yield from changed_passages(example, worse_spans, better_spans, ERROR_NAMES)


def _uncertainty(record: Record) -> float:
    """The model's uncertainty: the last field so named, as the record may have had its own."""
    candidates = [name for name in record.fields if str(name).endswith("uncertainty")]
    return record.fields[candidates[-1]]


def _write(template: str, stream: TextIO, **context: object) -> None:
    """Writes each part as soon as it is rendered, so a long page is never held in memory."""
    stream.writelines(TEMPLATES.get_template(template).generate(context))
