"""The templates, which escape everything, so that users' text stays text."""

from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from bert_crf.evaluation.tables import percent
from bert_crf.pages.colours import colour_style
from bert_crf.pages.highlight import caption, highlight


def filter_link(**choices: str) -> str:
    """The address at which ``list.js`` shows only the rows that match these choices."""
    return f"#{urlencode(choices, errors='replace')}"


TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    extensions=["jinja2.ext.do"],
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters |= {"percent": percent, "colour": colour_style, "caption": caption}
TEMPLATES.globals |= {"highlight": highlight, "filter_link": filter_link, "set": set}
