"""Chinese named-entity recognition with BERT and a CRF."""

from importlib import import_module
from typing import TYPE_CHECKING

from bert_crf.core.errors import UserError
from bert_crf.core.spans import Entity
from bert_crf.packages import needing_packages

if TYPE_CHECKING:
    from bert_crf.tagger import Tagger
    from bert_crf.training.tasks.tagging import train

__all__ = ["Entity", "Tagger", "UserError", "train"]

# Imported on first use, so that commands which need no model start quickly.
_MODULES = {"Tagger": "bert_crf.tagger", "train": "bert_crf.training.tasks.tagging"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needing_packages():
        return getattr(import_module(_MODULES[name]), name)
