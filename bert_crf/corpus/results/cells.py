"""What the cells of a result table hold."""

from collections.abc import Sequence
from typing import Any

from bert_crf.core.spans import Entity
from bert_crf.corpus.json_text import as_json
from bert_crf.corpus.parsing.workbooks import LARGEST_EXACT, Cell

SEPARATOR = "; "  # between the entities of a cell


def by_type(entities: Sequence[Entity], types: Sequence[str]) -> list[str]:
    """Returns a cell for each type, with its entities in order of appearance and no repeats."""
    texts: dict[str, dict[str, None]] = {}  # an ordered set for each type
    for entity in entities:
        texts.setdefault(entity.label, {})[entity.text] = None
    return [SEPARATOR.join(texts.get(label, ())) for label in types]


def as_cell(value: Any) -> Cell:
    """Returns the value or, if no cell can hold it exactly, such as a long id, its JSON."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()  # as in JSON lines
    if value is None:
        return ""
    if isinstance(value, int | float):
        return value if abs(value) < LARGEST_EXACT else as_json(value)
    return value if isinstance(value, Cell) else as_json(value)
