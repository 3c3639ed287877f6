"""The serving page, and the results that it shows."""

from collections.abc import Sequence
from importlib.resources import files

from bert_crf.core.spans import Entity
from bert_crf.pages.rendering import TEMPLATES


def serving_page(types: Sequence[str], max_line_length: int) -> str:
    template = TEMPLATES.get_template("serving.html")
    return template.render(types=types, max_line_length=max_line_length)


def serving_script() -> bytes:
    return (files(__package__) / "templates/tagging.js").read_bytes()


def tagged_lines(texts: Sequence[str], found: Sequence[Sequence[Entity]]) -> str:
    """A paragraph for each text, with its entities highlighted."""
    return TEMPLATES.get_template("lines.html").render(lines=zip(texts, found, strict=True))
