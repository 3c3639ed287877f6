"""A result table as a workbook, with a second sheet that has a row for each entity."""

import datetime
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from bert_crf.corpus.output import output_path
from bert_crf.corpus.parsing.workbooks import Cell
from bert_crf.corpus.results import limits
from bert_crf.corpus.results.numbers import Digits
from bert_crf.corpus.results.table import Row

ENTITY_COLUMNS = ("row", "start", "end", "label", "text", "score")
COLUMN_WIDTH = 20  # characters; a narrower column would show a date and time as ####
SCIENTIFIC_FROM = 10**11  # unless a format says otherwise
TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def write_workbook(rows: Iterable[Row], path: Path) -> None:
    """Writes the rows, and on a second sheet their entities."""
    with (
        output_path(path) as target,
        target.open("wb") as file,
        tempfile.TemporaryDirectory() as scratch,
    ):
        # Each row goes to a scratch file as soon as the next one starts.
        workbook = Workbook(
            file,
            {
                "constant_memory": True,
                "tmpdir": scratch,
                "use_zip64": True,
                "remove_timezone": True,
            },
        )
        try:
            _Sheets(workbook).fill(rows)
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError behind it
        finally:
            for sheet in workbook.worksheets():  # Windows cannot remove a file that is open
                sheet.row_data_fh.close()


class _Sheets:
    def __init__(self, workbook: Workbook) -> None:
        self.workbook = workbook
        self.bold = workbook.add_format({"bold": True})
        self.number_formats: dict[str, Any] = {"General": None}

    def fill(self, rows: Iterable[Row]) -> None:
        results = self.workbook.add_worksheet("results")
        entities = self._add_entity_sheet()
        entity_row = 0
        for index, row in enumerate(rows):
            self._write_row(results, index, row.cells, self.bold if row.is_header else None)
            if row.is_header:
                results.set_column(0, len(row.cells) - 1, COLUMN_WIDTH)
                results.freeze_panes(index + 1, 0)
            for entity in row.entities:
                entity_row += 1
                if entity_row == limits.ROWS:  # only tagging could show this, so go on
                    entities = self._add_entity_sheet()
                    entity_row = 1
                cells = (index + 1, entity.start, entity.end, entity.label, entity.text)
                self._write_row(entities, entity_row, (*cells, entity.score))

    def _add_entity_sheet(self) -> Any:
        number = len(self.workbook.worksheets())
        sheet = self.workbook.add_worksheet("entities" if number == 1 else f"entities {number}")
        self._write_row(sheet, 0, ENTITY_COLUMNS, self.bold)
        sheet.freeze_panes(1, 0)
        return sheet

    def _write_row(self, sheet: Any, row: int, cells: Sequence[Cell], style: Any = None) -> None:
        """Writes each cell by its type. The library's ``write`` would make formulas and links."""
        for column, cell in enumerate(cells):
            if isinstance(cell, Digits):
                sheet.write_number(row, column, float(cell), self._format(cell.number_format))
            elif isinstance(cell, str):
                if cell:
                    sheet.write_string(row, column, cell, style)
            elif isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif isinstance(cell, int) and abs(cell) >= SCIENTIFIC_FROM:
                sheet.write_number(row, column, cell, self._format("0"))
            elif isinstance(cell, int | float):
                sheet.write_number(row, column, cell, style)
            else:
                sheet.write_datetime(row, column, cell, self._format(TIME_FORMATS[type(cell)]))

    def _format(self, number_format: str) -> Any:
        if number_format not in self.number_formats:
            added = self.workbook.add_format({"num_format": number_format})
            self.number_formats[number_format] = added
        return self.number_formats[number_format]
