"""What ``Tagger.predict`` returns: lists that also turn into tables and show in a notebook."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from typing import Any

from bert_crf.core.spans import Entity
from bert_crf.corpus.results.cells import by_type
from bert_crf.packages import needing_packages

SHOWN_TEXTS = 20  # in a notebook


class Entities(list[Entity]):
    """The entities of one text, in order of their start. A notebook shows them in ``text``.

    >>> tagger.predict("去杭州").to_dicts()
    [{'start': 1, 'end': 3, 'label': 'LOC', 'text': '杭州', 'score': 0.99, 'forced': False}]
    """

    __slots__ = ("text",)

    def __init__(self, entities: Iterable[Entity] = (), text: str = "") -> None:
        super().__init__(entities)
        self.text = text

    def to_dicts(self) -> list[dict[str, Any]]:
        """A dict for each entity, ready for JSON."""
        return [asdict(entity) for entity in self]

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each entity."""
        return _data_frame(self.to_dicts())

    def _repr_html_(self) -> str:
        from bert_crf.pages.notebook import as_html

        return as_html(self.text, self)


class Results(list[Entities]):
    """The entities of several texts, in the order of the texts.

    >>> results = tagger.predict(["去杭州", "小周在北京"])
    >>> results.to_columns()
    {'LOC': ['杭州', '北京'], 'ORG': ['', ''], 'PER': ['', '小周']}
    """

    def __init__(
        self,
        results: Iterable[Entities] = (),
        types: Sequence[str] = (),
        index: Sequence[Any] | None = None,
    ) -> None:
        super().__init__(results)
        self._types = types
        self._index = index  # pandas' labels for the texts

    def to_dicts(self) -> list[dict[str, Any]]:
        """A dict for each entity. Its ``row`` is its text's position, or label in pandas' index."""
        rows = range(len(self)) if self._index is None else self._index
        dicts = []
        for row, entities in zip(rows, self, strict=True):
            dicts += [{"row": row, **asdict(entity)} for entity in entities]
        return dicts

    def to_pandas(self) -> Any:
        """``to_dicts`` as a DataFrame."""
        return _data_frame(self.to_dicts(), "row")

    def to_columns(self) -> dict[str, list[str]]:
        """For each type, a column with a cell for each text, as ``predict -o`` writes it."""
        columns: dict[str, list[str]] = {label: [] for label in self._types}
        for entities in self:
            cells = by_type(entities, self._types)
            for label, cell in zip(self._types, cells, strict=True):
                columns[label].append(cell)
        return columns

    def _repr_html_(self) -> str:
        parts = [entities._repr_html_() for entities in self[:SHOWN_TEXTS]]
        if len(self) > SHOWN_TEXTS:
            parts.append(f"<p>The first {SHOWN_TEXTS} of {len(self):,} texts.</p>")
        return "".join(parts)


def _data_frame(dicts: list[dict[str, Any]], *first_columns: str) -> Any:
    """A DataFrame of entities' dicts, which has its columns even if there are no rows."""
    with needing_packages():
        import pandas

    entity_columns = [field.name for field in fields(Entity)]
    return pandas.DataFrame(dicts, columns=[*first_columns, *entity_columns])
