"""Python's CSV reader, for cells of any length that a line may have."""

import importlib.util
from collections.abc import Iterable
from typing import Any

from bert_crf.corpus.parsing.input_file import MAX_LINE_LENGTH


def _private_csv_module() -> Any:
    """Returns a copy of the module, so that raising its limit on a cell changes no other code."""
    spec = importlib.util.find_spec("_csv")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_LINE_LENGTH)
    return module


_csv = _private_csv_module()
CsvError: type[Exception] = _csv.Error


def row_reader(lines: Iterable[str], delimiter: str, *, is_spaced: bool = False) -> Any:
    """Returns a ``csv.reader`` that raises ``CsvError`` at a misplaced quote.

    In a spaced table, the spaces after a delimiter are no part of the cell.
    """
    return _csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=is_spaced)


def cells_of(line: str, delimiter: str) -> list[str]:
    """Returns the cells of one line, however its quotes stand."""
    return next(_csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
