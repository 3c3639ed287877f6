"""What a sheet can hold. Its library would cut anything more."""

from bert_crf.core.errors import UserError
from bert_crf.corpus.texts import InputText

ROWS = 1_048_576
COLUMNS = 16_384
CELL_UNITS = 32_767  # of UTF-16, in which an emoji counts as two


def check_size(rows: int, columns: int, input_text: InputText) -> None:
    if rows > ROWS or columns > COLUMNS:
        raise UserError(
            f"{input_text.place}: a sheet holds only {ROWS:,} rows of {COLUMNS:,} columns. "
            "Split the input, or write .csv or .jsonl."
        )


def check_cell(cell: str, input_text: InputText) -> None:
    if not fits_a_cell(cell):
        raise UserError(
            f"{input_text.place}: a workbook's cell holds only {CELL_UNITS:,} characters. "
            "Split the text, or write .jsonl or .csv."
        )


def fits_a_cell(cell: str) -> bool:
    if len(cell) <= CELL_UNITS // 2:  # even if it is all emoji
        return True
    units = len(cell.encode("utf-16-le", "surrogatepass")) // 2
    return units <= CELL_UNITS
