"""One sheet of a workbook: its cells, and the same rows as tab-separated lines."""

import datetime
import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from bert_crf.core.errors import UserError
from bert_crf.corpus.options import ReadOptions
from bert_crf.corpus.parsing import names

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
HEADER_WITHIN = 20  # rows
NOTE_ROWS = 10  # beside a table, a sheet with one column so short is a note about it
LARGEST_EXACT = 10**15  # a spreadsheet keeps fifteen digits of a number

Cell = str | int | float | datetime.date | datetime.time | datetime.timedelta  # empty is ""

logger = logging.getLogger(__name__)


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def load_sheet(file: BinaryIO, name: str, options: ReadOptions) -> CalamineSheet:
    """Returns the sheet that ``options.split`` names, or else the only one that could be meant."""
    try:
        with CalamineWorkbook.from_filelike(file) as workbook:
            if options.split is None:
                return _only_sheet(workbook, name, options.text_column)
            if options.split not in workbook.sheet_names:
                raise _ask_for_sheet(f"{name}: no sheet {options.split!r}", workbook.sheet_names)
            return workbook.get_sheet_by_name(options.split, load_merged_cells=False)
    except CalamineError as error:
        raise UserError(
            f"{name}: not a readable workbook ({error}). Save it again as .xlsx, with no password."
        ) from None


def _only_sheet(workbook: CalamineWorkbook, name: str, text_column: str | None) -> CalamineSheet:
    filled = []
    for metadata in workbook.sheets_metadata:
        if metadata.visible == SheetVisibleEnum.Visible:
            sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
            if sheet.height:
                filled.append(sheet)
    if not filled:
        raise UserError(f"{name}:1: the workbook is empty.")
    if len(filled) == 1:
        return filled[0]
    wanted = names.of_text(text_column)
    with_texts = [sheet for sheet in filled if _has_column(sheet, wanted)]
    if not with_texts:
        with_texts = [sheet for sheet in filled if sheet.width > 1 or sheet.height > NOTE_ROWS]
    if len(with_texts) != 1:
        raise _ask_for_sheet(f"{name}: several sheets have data", [sheet.name for sheet in filled])
    logger.warning("%s: only the sheet %r is read.", name, with_texts[0].name)
    return with_texts[0]


def _has_column(sheet: CalamineSheet, wanted: tuple[str, ...]) -> bool:
    for row in islice(rows_of(sheet), HEADER_WITHIN):
        if names.matching(map(as_text, row), wanted):
            return True
    return False


def _ask_for_sheet(problem: str, sheets: list[str]) -> UserError:
    return UserError(
        f"{problem}. Choose one of {', '.join(map(repr, sheets))} with --sheet NAME "
        "(`sheet` in a config's data entry), or save it as a workbook of its own."
    )


def rows_of(sheet: CalamineSheet) -> Iterator[list[Cell]]:
    """Yields every row from the first, and every column from the first that has a value."""
    for row in sheet.iter_rows(preserve_errors=True):
        yield [cell if type(cell) is str else _value(cell) for cell in row]


def _value(cell: Any) -> Cell:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < LARGEST_EXACT:
        return int(cell)  # the file stores 7 as 7.0
    return getattr(cell, "value", cell)  # an error, such as #N/A, becomes its name


def as_text(cell: Cell) -> str:
    """Returns the cell as a CSV file holds it."""
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def as_line(row: list[Cell]) -> str:
    """Returns the row as a spreadsheet would save it with tabs, so line breaks are in quotes."""
    cells = []
    for cell in map(as_text, row):
        needs_quotes = cell.startswith('"') or "\t" in cell or "\n" in cell or "\r" in cell
        if needs_quotes:
            cell = '"' + cell.replace('"', '""') + '"'
        cells.append(cell)
    return "\t".join(cells) + "\n" if any(cells) else "\n"
