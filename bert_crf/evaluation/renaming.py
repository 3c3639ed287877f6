"""A labelled file in a model's own names for its types."""

import logging
from collections.abc import Sequence
from pathlib import Path

from bert_crf.core.spans import Example
from bert_crf.corpus import Notes
from bert_crf.corpus.parsing.cleaning import cleaned
from bert_crf.store.folders import read_tagger_config

logger = logging.getLogger(__name__)


def renamed_as_in_training(
    examples: list[Example], model_folder: Path, types: Sequence[str]
) -> list[Example]:
    """Applies the model's ``data.rename`` if the examples still have a name that it replaced."""
    renamed = read_tagger_config(model_folder).get("renamed") or {}
    labels: set[str] = set()
    for example in examples:
        labels.update(span.label for span in example.spans)
    old_names = labels.intersection(renamed).difference(types)
    if not old_names:
        return examples
    logger.info("Renaming as in training: %s.", ", ".join(sorted(old_names)))
    return list(cleaned(examples, renamed, Notes()))
