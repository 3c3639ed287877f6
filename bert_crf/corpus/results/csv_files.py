"""A result table as CSV or TSV that a spreadsheet program opens correctly."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

from bert_crf.corpus.notes import Notes
from bert_crf.corpus.parsing.workbooks import as_text
from bert_crf.corpus.results import limits
from bert_crf.corpus.results.table import Row

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel reads the file in the system's code page
QUOTED = "cells that a spreadsheet would run as formulas, written with ' before them"
TOO_LARGE = "cells or rows past Excel's limits, written whole"

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
# Signs alone, or a signed number.
_HARMLESS = re.compile(r"\s*[+-]+\s*|\s*[+-][\d.,]+([eE][+-]?\d+|%)?\s*")


def write_csv(rows: Iterable[Row], stream: TextIO, delimiter: str) -> None:
    """Writes the rows so that no cell runs as a formula, and logs which were changed for that."""
    writer = csv.writer(stream, delimiter=delimiter)
    notes = Notes()
    stream.write(BYTE_ORDER_MARK)
    for number, row in enumerate(rows, 1):
        cells = list(map(as_text, row.cells))
        for index, cell in enumerate(cells):
            if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell):
                cells[index] = f"'{cell}"
                notes.add(QUOTED, f"row {number}")
        if number > limits.ROWS or not limits.fits_a_cell(max(cells, key=len)):
            notes.add(TOO_LARGE, f"row {number}")
        writer.writerow(cells)
    notes.log()
