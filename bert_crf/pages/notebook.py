"""Entities as a notebook shows them."""

from collections.abc import Iterable

from bert_crf.core.spans import Span
from bert_crf.pages.rendering import TEMPLATES


def as_html(text: str, entities: Iterable[Span]) -> str:
    """A self-contained fragment for ``_repr_html_``. Its styles reach nothing outside it."""
    return TEMPLATES.get_template("notebook.html").render(text=text, entities=list(entities))
