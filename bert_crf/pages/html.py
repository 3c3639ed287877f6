"""Self-contained pages. Templates escape everything, so users' text stays text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any, TextIO

from jinja2 import Environment, PackageLoader, StrictUndefined

from bert_crf.core.spans import Example, Span
from bert_crf.corpus import Record
from bert_crf.evaluation.tables import percent
from bert_crf.pages.highlight import comparisons, pieces
from bert_crf.review.suspects import Suspect

# Successive hues this many degrees apart stay as far from each other as they can.
GOLDEN_ANGLE = 137.5


def write_html(records: Iterable[Record], stream: TextIO, title: str = "Entities") -> None:
    """Texts with their spans highlighted, written as they arrive."""
    _write("texts.html", stream, title=title, texts=(pieces(r.text, r.spans) for r in records))


def write_report(
    analysis: Mapping[str, Any],
    gold: Sequence[Example],
    predicted: Sequence[Sequence[Span]],
    stream: TextIO,
    *,
    title: str,
    history: Sequence[Mapping[str, float]] = (),
) -> None:
    """The result of ``analyse``, the training curves, and every mistake in its sentence."""
    rows = (row for pair in zip(gold, predicted, strict=True) for row in comparisons(*pair))
    _write("report.html", stream, title=title, scores=analysis, history=history, rows=rows)


def write_suspects(suspects: Sequence[Suspect], stream: TextIO, *, title: str) -> None:
    """Given labels above suggested ones."""
    rows = ((row, s.surprise) for s in suspects for row in comparisons(s.example, s.suggested))
    types = sorted({span.label for s in suspects for span in (*s.example.spans, *s.suggested)})
    _write("suspects.html", stream, title=title, rows=rows, types=types)


def _write(template: str, stream: TextIO, **context: object) -> None:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    turns = count()
    hues = defaultdict[str, int](lambda: round(250 + next(turns) * GOLDEN_ANGLE) % 360)
    environment.filters |= {"percent": percent, "hue": hues.__getitem__}
    stream.writelines(environment.get_template(template).generate(context))
