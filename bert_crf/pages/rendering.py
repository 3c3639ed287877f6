"""The templates, which escape everything, so that users' text stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from bert_crf.evaluation.tables import percent
from bert_crf.pages.colours import colour_style
from bert_crf.pages.marks import caption, highlight

TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters |= {"percent": percent, "colour": colour_style, "caption": caption}
TEMPLATES.globals |= {"highlight": highlight}
