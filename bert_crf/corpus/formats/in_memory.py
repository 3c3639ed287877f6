"""Data that a Python program already holds: dicts, a pandas table or a ``datasets.Dataset``.

Those libraries are known by their methods, so neither has to be installed.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from numbers import Real
from typing import Any

from bert_crf.core.errors import UserError
from bert_crf.core.spans import Span
from bert_crf.corpus.parsing.messages import listed, shown


class Records:
    """Labelled records, which are read as a file of JSON lines is, and as often as needed."""

    def __init__(self, given: Any) -> None:
        self.rows: list[dict[str, Any]] = []
        rows = given.to_dict("records") if is_pandas(given) else given
        for number, row in enumerate(rows, 1):
            if not isinstance(row, Mapping):
                raise UserError(
                    f'records:{number}: expected a dict with "text" and "entities": {shown(row)}'
                )
            record = {str(key): _plain(value) for key, value in row.items()}
            is_empty = all(value is None for value in record.values())
            if not is_empty:
                self.rows.append(record)

    def __repr__(self) -> str:
        return f"<{len(self.rows):,} records>"


def is_pandas(value: object) -> bool:
    return hasattr(type(value), "isna") and hasattr(type(value), "iloc")


def is_dataset(value: object) -> bool:
    return hasattr(type(value), "column_names")


def texts_of(given: Any, text_column: str | None) -> Iterator[str]:
    """Yields the strings themselves, or those of a table's column or of each dict's field."""
    is_table = is_dataset(given) or hasattr(type(given), "columns") or isinstance(given, Mapping)
    if is_table:  # looping over it would give the names of its columns
        return map(_cell_text, _column(given, text_column))
    if is_pandas(given) or hasattr(given, "column_name"):  # a column of either library
        return map(_cell_text, given)
    if text_column is not None:
        return (_cell_text(_field(record, text_column)) for record in given)
    return map(checked_text, given)


def checked_text(text: object) -> str:
    """Returns the text, or raises if it is no string."""
    if not isinstance(text, str):
        advice = " Name its field of text with text_column=." if isinstance(text, Mapping) else ""
        raise UserError(f"a text must be a str, not {type(text).__name__}: {text!r:.40}{advice}")
    return text


def _column(table: Any, name: str | None) -> Iterable[Any]:
    if isinstance(table, Mapping):
        columns = list(table)
    elif is_dataset(table):
        columns = list(table.column_names or [name])  # a streamed one may not know its columns
    else:
        columns = list(table.columns)
    if name is None or columns.count(name) != 1:
        raise UserError(
            f"Pass one column of this table, or name one with text_column=: {listed(columns)}."
        )
    column = table[name]
    return [column] if isinstance(column, str) else column


def _field(record: Any, name: str) -> Any:
    if not isinstance(record, Mapping) or name not in record:
        raise UserError(f"text_column={name!r} is not a field of {shown(record)}")
    return record[name]


def _cell_text(cell: object) -> str:
    """A table's empty cell is an empty text, and a number is its digits."""
    if isinstance(cell, str):
        return cell
    if _is_missing(cell):
        return ""
    return str(cell) if isinstance(cell, Real) else checked_text(cell)


def _is_missing(value: object) -> bool:
    is_nan = isinstance(value, Real) and value != value  # only NaN differs from itself
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def _plain(value: Any) -> Any:
    """Returns the value as JSON would hold it."""
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        value = value.tolist()
    if isinstance(value, Span):
        value = asdict(value)
    if isinstance(value, Mapping):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    return None if _is_missing(value) else value
