"""Chinese named-entity recognition with BERT and a CRF. docs/python.md is the reference.

>>> from bert_crf import Tagger, train
>>> scores = train("configs/demo.yaml")
>>> Tagger.from_pretrained("runs/demo").predict("去杭州")
[Entity(start=1, end=3, label='LOC', text='杭州', score=0.99, forced=False)]
"""

from importlib import import_module
from typing import TYPE_CHECKING

from bert_crf.core.errors import UserError
from bert_crf.core.spans import Entity
from bert_crf.packages import needing_packages

if TYPE_CHECKING:
    from bert_crf.results import Entities, Results
    from bert_crf.tagger import Tagger
    from bert_crf.training.interface import train

__all__ = ["Entities", "Entity", "Results", "Tagger", "UserError", "train"]

# Imported on first use, so that commands which need no model start quickly.
_MODULES = {
    "Entities": "bert_crf.results",
    "Results": "bert_crf.results",
    "Tagger": "bert_crf.tagger",
    "train": "bert_crf.training.interface",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needing_packages():
        return getattr(import_module(_MODULES[name]), name)
