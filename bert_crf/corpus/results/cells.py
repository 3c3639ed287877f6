"""What the cells of a result table hold."""

from collections.abc import Sequence
from typing import Any

from bert_crf.core.spans import Entity
from bert_crf.corpus.parsing.workbooks import LARGEST_EXACT, Cell
from bert_crf.corpus.writers import as_json

SEPARATOR = "; "  # between the entities of a cell


def by_type(entities: Sequence[Entity], types: Sequence[str]) -> list[str]:
    """For each type, its entities in order of appearance, without repeats."""
    texts: dict[str, dict[str, None]] = {}
    for entity in entities:
        texts.setdefault(entity.label, {})[entity.text] = None
    return [SEPARATOR.join(texts.get(label, ())) for label in types]


def as_cell(value: Any) -> Cell:
    """What no cell can hold exactly, such as a list or a 19-digit id, is written as JSON."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()  # as in JSON lines
    if value is None:
        return ""
    if isinstance(value, int | float):
        return value if abs(value) < LARGEST_EXACT else as_json(value)
    return value if isinstance(value, Cell) else as_json(value)
